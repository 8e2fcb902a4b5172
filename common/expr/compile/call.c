/* Evaluating a call: its arguments, their conversion, and the messages when that fails. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "expr/compile/call.h"
#include "expr/functions/cast.h"
#include "value/time/temporal.h"

enum {
    STACKED_ARGUMENTS = 8
};

static struct value refuse(struct value value, const char *wanted, struct error *error)
{
    error_set(error, "is %s, not %s", value_excerpt(value).text, wanted);
    return value_error();
}

static NEVER_INLINE struct value whole_number(struct value number, struct arena *arena,
                                              struct error *error)
{
    struct value exact = number;
    if (number.type == VALUE_DOUBLE && isfinite(number.real))
        exact = number_from_double(number.real, arena);
    struct value whole = number_round(exact, 0, ROUND_TOWARD_ZERO, arena);
    if (whole.type != VALUE_DECIMAL || number_compare(whole, exact) != 0)
        return refuse(number, "a 64-bit integer", error);
    return whole;
}

static ALWAYS_INLINE struct value convert(struct value value, char kind, struct arena *arena,
                                          struct error *error)
{
    if (kind == 's')
        return value.type == VALUE_PLAIN ? value : cast_to_string(value, arena);
    if (kind == 'v')
        return value;
    if (kind == 't')
        return temporal_from(value, arena, error);
    if (kind == 'b')
        return value.type == VALUE_BOOLEAN ? value : refuse(value, "a boolean", error);
    if (kind == 'a')
        return value.type == VALUE_ARRAY ? value : refuse(value, "an array", error);

    struct value number = number_from(value, arena, error);
    if (kind == 'n' || number.type == VALUE_ERROR)
        return number;
    if (kind == 'd')
        return value_double(number_to_double(number));
    bool is_integer = number.type == VALUE_DECIMAL && number.scale == 0;
    return is_integer ? number : whole_number(number, arena, error);
}

struct value call_convert(struct value value, char kind, struct arena *arena, struct error *error)
{
    return convert(value, kind, arena, error);
}

struct value expr_prefix_error(const struct expr *expr, const struct eval *eval)
{
    error_prefix(eval->error, "%s ", error_excerpt(expr->source).text);
    return value_error();
}

static ALWAYS_INLINE struct value convert_result(const struct expr *expr, struct value value,
                                                 char kind, const struct eval *eval)
{
    if (is_null_or_error(value))
        return value;
    value = convert(value, kind, eval->arena, eval->error);
    return value.type == VALUE_ERROR ? expr_prefix_error(expr, eval) : value;
}

static ALWAYS_INLINE struct value eval_as(const struct expr *expr, char kind,
                                          const struct eval *eval)
{
    return convert_result(expr, expr_eval(expr, eval), kind, eval);
}

NEVER_INLINE struct value expr_check_condition(const struct expr *expr, struct value value,
                                               const struct eval *eval)
{
    return convert_result(expr, value, 'b', eval);
}

struct value expr_eval_time(const struct expr *expr, const struct eval *eval)
{
    return eval_as(expr, 't', eval);
}

struct value expr_eval_string(const struct expr *expr, const struct eval *eval)
{
    return eval_as(expr, 's', eval);
}

struct value call_run(const struct expr *expr, const struct eval *eval)
{
    const struct node *node = node_of(expr);
    size_t count = node->count;
    struct value stacked[STACKED_ARGUMENTS];
    struct value *arguments =
        count <= STACKED_ARGUMENTS ? stacked : arena_alloc(eval->arena, count * sizeof *arguments);
    for (size_t i = 0; i < count; i++) {
        const struct node_operand *operand = &node->operands[i];
        struct value value = operand->is_constant
                                 ? operand->constant
                                 : eval_as(&operand->node->expr, operand->kind, eval);
        if (UNLIKELY(is_null_or_error(value)) &&
            (value.type == VALUE_ERROR || !operand->takes_null))
            return value;
        arguments[i] = value;
    }
    return node->function->apply(&(struct call){arguments, count, node, eval->arena, eval->error});
}

struct value call_fail(const struct call *call, const char *format, ...)
{
    struct error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    error_set(call->error, "%s: %s", error_excerpt(call->node->expr.source).text, cause.text);
    return value_error();
}

struct value call_prefix_error(const struct call *call, size_t index)
{
    return expr_prefix_error(&call->node->operands[index].node->expr,
                             &(struct eval){.error = call->error});
}

struct value call_refuse(const struct call *call, size_t index, const char *wanted)
{
    refuse(call->arguments[index], wanted, call->error);
    return call_prefix_error(call, index);
}

char *call_allocate(const struct call *call, size_t size)
{
    if (LIKELY(size <= VALUE_MAX_TEXT_SIZE))
        return arena_alloc(call->arena, size);
    call_fail(call, "the result is past the limit of %d MiB", VALUE_MAX_TEXT_SIZE >> 20);
    return NULL;
}
