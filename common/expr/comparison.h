/* Comparing values as SQL's operators do: a string counts as what the other side is. */
#pragma once

#include "expr/function.h"

/* One bit each, so that an operator is the set of orders for which it is true. */
enum order {
    ORDER_FAILED = 0, /* with an error */
    ORDER_LESS = 1,
    ORDER_EQUAL = 2,
    ORDER_GREATER = 4,
    ORDER_UNKNOWN = 8, /* one side is NULL */
};

/* The nodes name the values in an error. A value may be VALUE_ERROR, which fails. */
enum order comparison_order(struct value a, const struct node *left, struct value b,
                            const struct node *right, const struct eval *eval);

/* The result of `subject IN (choices)`. */
struct value comparison_is_among(struct value subject, const struct node *node,
                                 const struct operand *choices, size_t count,
                                 const struct eval *eval);
