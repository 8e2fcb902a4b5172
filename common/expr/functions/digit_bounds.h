/*
 * Comparing a field with constant numbers by its digits, which saves working out its value.
 *
 * The digits of a short number, a byte each with the first on top, are in the order of the numbers
 * that have the same scale. So each constant is spelled that way beforehand, at every scale.
 */
#pragma once

#include "expr/functions/comparison.h"

enum {
    DIGIT_BOUNDS_MOST = 2,
    DIGIT_BOUNDS_SCALES = 8
};

struct digit_bounds {
    int slot;
    int true_for;       /* the variant of the comparison */
    uint32_t most_size; /* a number past either of these is left to the general path */
    uint32_t most_scale;
    bool takes_strings;
    /* Twice the digits, plus 1 if the constant has more decimals than the scale. */
    int64_t doubled[DIGIT_BOUNDS_MOST][DIGIT_BOUNDS_SCALES];
};

/* NULL unless the first operand is a field, or passes one on, and the others are such constants. */
const struct digit_bounds *digit_bounds_new(const struct node *comparison, struct arena *arena);

/* The field's digits, or a count of 0. */
static ALWAYS_INLINE struct short_number digit_bounds_read(const struct digit_bounds *bounds,
                                                           const struct value *slots)
{
    struct value field = slots[bounds->slot];
    bool has_digits =
        field.type == VALUE_NUMERAL || (field.type == VALUE_PLAIN && bounds->takes_strings);
    if (!has_digits || field.size > bounds->most_size)
        return (struct short_number){0};
    struct short_number number = decimal_read_short(value_text(field));
    return number.scale > bounds->most_scale ? (struct short_number){0} : number;
}

static ALWAYS_INLINE enum order digit_bounds_order(const struct digit_bounds *bounds, size_t index,
                                                   struct short_number number)
{
    int64_t digits = 2 * (int64_t)__builtin_bswap64(number.digits);
    int64_t bound = bounds->doubled[index][number.scale];
    return (enum order)(1 << ((digits > bound) + (digits >= bound)));
}
