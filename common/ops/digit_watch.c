#include "ops/digit_watch.h"

#include "base/log.h"

struct digit_watch *digit_watch_new(const struct expr *expr, struct arena *arena)
{
    struct digit_watch *watch = arena_new(arena, sizeof *watch);
    watch->expr = expr;
    return watch;
}

void digit_watch_consider(struct digit_watch *watch, struct text string)
{
    for (size_t i = 0; i < string.size; i++) {
        if (!text_is_digit(string.data[i]))
            return;
    }
    unsigned first_size = 0;
    if (!string.size ||
        atomic_compare_exchange_strong(&watch->size, &first_size, (unsigned)string.size) ||
        first_size == string.size || atomic_exchange(&watch->size, UINT32_MAX) == UINT32_MAX)
        return;
    struct excerpt name = error_excerpt(watch->expr->source);
    log_line("warning: %s holds digit strings of unequal length, which sort as text, so that \"9\" "
             "is greater than \"100\"; for the order of numbers, use cast(%s as bigint)",
             name.text, name.text);
}
