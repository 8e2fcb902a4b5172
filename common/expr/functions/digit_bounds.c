#include "expr/functions/digit_bounds.h"

static int64_t spell_at_scale(struct value constant, unsigned scale)
{
    const int64_t eight_digit_limit = 100000000;
    if (constant.integer < 0)
        return -1;
    __int128 scaled = (__int128)constant.integer * decimal_powers_of_ten[scale];
    int64_t unit = decimal_powers_of_ten[constant.scale];
    if (scaled / unit >= eight_digit_limit)
        return INT64_MAX;
    uint64_t digits = __builtin_bswap64(decimal_spread_digits((uint64_t)(scaled / unit)));
    return 2 * (int64_t)digits + (scaled % unit != 0);
}

const struct digit_bounds *digit_bounds_new(const struct node *comparison, struct arena *arena)
{
    const struct node *subject = comparison->operands[0].node;
    bool is_bare = subject->expr.slot != EXPR_NO_SLOT;
    if (!is_bare && !subject->kept_size)
        return NULL;
    struct digit_bounds bounds = {
        .slot = is_bare ? subject->expr.slot : subject->operands[0].node->expr.slot,
        .true_for = comparison->function->variant,
        .most_size = is_bare ? UINT32_MAX : subject->kept_size,
        .most_scale = is_bare ? UINT32_MAX : subject->kept_scale,
        .takes_strings = is_bare,
    };
    for (size_t i = 1; i < comparison->count; i++) {
        struct value constant = comparison->operands[i].constant;
        if (!node_has_constant(comparison, i) || !is_quick_decimal(constant))
            return NULL;
        for (unsigned scale = 0; scale < DIGIT_BOUNDS_SCALES; scale++)
            bounds.doubled[i - 1][scale] = spell_at_scale(constant, scale);
    }
    return memcpy(arena_alloc(arena, sizeof bounds), &bounds, sizeof bounds);
}
