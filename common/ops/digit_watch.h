/* Warns once when a sort meets digit strings of unequal length, where "9" comes after "100". */
#pragma once

#include <stdatomic.h>

#include "expr/expr.h"

struct digit_watch {
    const struct expr *expr;
    atomic_uint size; /* of the first digit string; 0 before that, and UINT_MAX once warned */
};

struct digit_watch *digit_watch_new(const struct expr *expr, struct arena *arena);
void digit_watch_consider(struct digit_watch *watch, struct text string);

/* Safe on any thread. */
static inline void digit_watch_see(struct digit_watch *watch, struct value value)
{
    if (value.type != VALUE_PLAIN)
        return;
    unsigned size = atomic_load_explicit(&watch->size, memory_order_relaxed);
    if (size != UINT32_MAX && size != value.size)
        digit_watch_consider(watch, value_text(value));
}
