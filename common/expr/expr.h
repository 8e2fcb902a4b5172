/* Expressions: compiled once, then evaluated for each row on any thread. */
#pragma once

#include "expr/parse/syntax.h"
#include "value/number/number.h"
#include "json/fields.h"

enum {
    EXPR_NO_SLOT = -1,
    EXPR_REFUSED = -2
};

/* What expressions are compiled against. It owns them. Zero it, then set `fields` or `bind`. */
struct expr_scope {
    struct fields *fields; /* gets a slot for each field, and each `a.b`, that is named */

    /*
     * If set, it sees each node before the compiler does. It returns the slot that will hold the
     * node's value, EXPR_NO_SLOT to have it compiled as usual, or EXPR_REFUSED with an error.
     */
    int (*bind)(void *context, const struct syntax *node, struct error *error);
    void *context;

    struct repeats *repeats; /* for scopes that share `fields`, without `bind`; may be NULL */

    /* The first non-deterministic function compiled, such as now(); or NULL. */
    const char *volatile_function;

    struct arena arena;
    struct expr_cleanup *cleanups;
};

/* What one evaluation reads and writes. */
struct eval {
    const struct value *slots;
    struct arena *arena; /* holds computed text */
    struct error *error;
    struct memo *memo; /* of the row whose slots these are, or NULL */
};

struct expr;
typedef struct value expr_runner(const struct expr *expr, const struct eval *eval);

struct expr {
    expr_runner *run;
    expr_runner *run_to_print; /* see expr_eval_to_print(); NULL if `run` serves */
    int slot;                  /* where the expression is just a slot; otherwise EXPR_NO_SLOT */
    int plain_slot;            /* the same, as long as that slot holds a VALUE_PLAIN */
    struct text source;
    bool compares_bytes; /* its strings are not taken as numbers or times; see byte_order.h */
};

/* Returns NULL with an error that names the column. */
const struct expr *expr_compile(struct expr_scope *scope, const struct syntax *tree,
                                struct error *error);
/* Parses, then compiles. It borrows the text. */
const struct expr *expr_compile_text(struct expr_scope *scope, const char *text,
                                     struct error *error);
void expr_scope_release(struct expr_scope *scope);

/* Gives VALUE_ERROR, with the reason, for a bad record. */
static inline struct value expr_eval(const struct expr *expr, const struct eval *eval)
{
    return expr->slot != EXPR_NO_SLOT ? eval->slots[expr->slot] : expr->run(expr, eval);
}

/*
 * For a value that will only be printed or used as a key. It has the same JSON and the same key as
 * expr_eval() gives, but may still be the input's text, which saves parsing and printing it.
 */
static inline struct value expr_eval_to_print(const struct expr *expr, const struct eval *eval)
{
    if (expr->slot != EXPR_NO_SLOT)
        return eval->slots[expr->slot];
    return (expr->run_to_print ? expr->run_to_print : expr->run)(expr, eval);
}

/* Puts the expression's text before an error such as `is "abc", not a number`. */
struct value expr_prefix_error(const struct expr *expr, const struct eval *eval);

/* Gives NULL, a number to compute with, or VALUE_ERROR. */
static ALWAYS_INLINE struct value expr_eval_number(const struct expr *expr, const struct eval *eval)
{
    struct value value = expr_eval(expr, eval);
    if (value.type == VALUE_NULL || value.type == VALUE_ERROR)
        return value;
    value = number_from(value, eval->arena, eval->error);
    return value.type == VALUE_ERROR ? expr_prefix_error(expr, eval) : value;
}

/* For a value of the expression that is no boolean. Gives NULL, or else VALUE_ERROR. */
struct value expr_check_condition(const struct expr *expr, struct value value,
                                  const struct eval *eval);

/* Gives NULL, a boolean or VALUE_ERROR. */
static ALWAYS_INLINE struct value expr_eval_condition(const struct expr *expr,
                                                      const struct eval *eval)
{
    struct value value = expr_eval(expr, eval);
    return LIKELY(value.type == VALUE_BOOLEAN) ? value : expr_check_condition(expr, value, eval);
}

/* Each gives NULL, VALUE_ERROR or: a result of temporal_from(); a string. */
struct value expr_eval_time(const struct expr *expr, const struct eval *eval);
struct value expr_eval_string(const struct expr *expr, const struct eval *eval);
