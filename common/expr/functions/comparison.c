/* The comparison operators and BETWEEN. */
#include "expr/functions/comparison.h"

#include "expr/functions/cast.h"
#include "expr/functions/characters.h"
#include "expr/functions/digit_bounds.h"
#include "expr/functions/in_operator.h"
#include "value/key.h"
#include "value/spelled.h"
#include "value/time/temporal.h"

static inline enum order order_of_sign(int sign)
{
    return (enum order)(1 << ((sign > 0) + (sign >= 0)));
}

static bool is_dated(struct value value)
{
    return value.type == VALUE_DATE || value.type == VALUE_TIMESTAMP || value.type == VALUE_INSTANT;
}

/* Makes the value comparable with the other. The caller prefixes the error with its source. */
static struct value convert_for(struct value value, struct value other, const struct eval *eval)
{
    if (is_dated(value) || is_dated(other))
        return temporal_from(value, eval->arena, eval->error);
    if (value_is_number(other) || (value_is_number(value) && value_is_string(other)))
        return number_from(value, eval->arena, eval->error);

    struct value converted = value;
    if (value_is_string(value) && other.type == VALUE_BOOLEAN)
        converted = cast_parse_boolean(value_string(value, eval->arena));
    else if (value_is_string(value) && other.type == VALUE_TIME)
        converted = temporal_parse_time_of_day(value_string(value, eval->arena));
    if (converted.type == other.type || value_is_string(other))
        return converted;
    error_set(eval->error, "is %s, which cannot be compared with %s", value_excerpt(value).text,
              value_excerpt(other).text);
    return value_error();
}

static enum order order_of_converted(struct value a, struct value b)
{
    if (value_is_number(a))
        return order_of_sign(number_compare(a, b));
    if (value_is_nested(a))
        return order_of_sign(key_compare_values(a, b));
    if (is_dated(a))
        return order_of_sign(spelled_compare_times(a, b));
    return order_of_integers(a.integer, b.integer);
}

/* The message names the side that is not constant, as the likelier cause. */
static enum order prefix_error(struct value value, const struct node *node, struct value other,
                               const struct node *other_node, const struct eval *eval)
{
    if (node->is_constant && !other_node->is_constant) {
        error_set(eval->error, "is %s, which cannot be compared with %s", value_excerpt(other).text,
                  value_excerpt(value).text);
        if (is_dated(other) && value_is_number(value))
            error_suffix(eval->error, ": make that a time with to_timestamp_ltz()");
        node = other_node;
    }
    expr_prefix_error(&node->expr, eval);
    return ORDER_FAILED;
}

/* Two numbers are equal only if their bytes are, since "007" and "7" are two ids. */
static inline enum order order_of_strings(struct text a, const struct node *left, struct text b,
                                          const struct node *right, bool is_equality)
{
    int sign;
    if (left->expr.compares_bytes || right->expr.compares_bytes)
        return order_of_sign(text_compare(a, b));
    if (!is_equality && spelled_compare_as_numbers(a, b, &sign))
        return order_of_sign(sign);
    if (spelled_may_be_time(a) && spelled_compare_to_time(a, spelled_time(b), &sign))
        return order_of_sign(sign);
    return order_of_sign(text_compare(a, b));
}

static NEVER_INLINE enum order order_of_any(struct value a, const struct node *left, struct value b,
                                            const struct node *right, bool is_equality,
                                            const struct eval *eval)
{
    if (a.type == VALUE_ERROR || b.type == VALUE_ERROR)
        return ORDER_FAILED;
    if (a.type == VALUE_NULL || b.type == VALUE_NULL)
        return ORDER_UNKNOWN;
    if (value_is_string(a) && value_is_string(b))
        return order_of_strings(value_string(a, eval->arena), left, value_string(b, eval->arena),
                                right, is_equality);

    struct value first = convert_for(a, b, eval);
    if (first.type == VALUE_ERROR)
        return prefix_error(a, left, b, right, eval);
    struct value second = convert_for(b, a, eval);
    if (second.type == VALUE_ERROR)
        return prefix_error(b, right, a, left, eval);
    return order_of_converted(first, second);
}

static ALWAYS_INLINE struct value parsed_if_numeral(struct value value)
{
    return value.type == VALUE_NUMERAL ? decimal_parse(value_text(value)) : value;
}

enum order comparison_order(struct value a, const struct node *left, struct value b,
                            const struct node *right, bool is_equality, const struct eval *eval)
{
    if (a.type == VALUE_PLAIN && b.type == VALUE_PLAIN)
        return order_of_strings(value_text(a), left, value_text(b), right, is_equality);
    if (a.type == VALUE_TIMESTAMP && b.type == VALUE_TIMESTAMP)
        return order_of_sign(spelled_compare_times(a, b));
    struct value first = parsed_if_numeral(a);
    struct value second = parsed_if_numeral(b);
    if (is_quick_decimal(first) && is_quick_decimal(second))
        return order_of_decimals(first, second);
    return order_of_any(a, left, b, right, is_equality, eval);
}

static inline struct value result_of_order(enum order order, int true_for)
{
    if (order == ORDER_FAILED || order == ORDER_UNKNOWN)
        return order == ORDER_FAILED ? value_error() : value_null();
    return value_boolean(order & true_for);
}

static inline bool tests_equality(const struct node *node)
{
    int true_for = node->function->variant;
    return true_for == ORDER_EQUAL || true_for == (ORDER_LESS | ORDER_GREATER);
}

/* A constant string, parsed once at compile time. */
struct bound {
    bool is_read;             /* it is a VALUE_PLAIN that is not to be compared as a number */
    struct spelled_time time; /* VALUE_ERROR if it is compared by bytes */
    const struct digit_bounds *digits; /* in the subject's place, which needs no bound; or NULL */
};

/* Gives the node a bound for each operand. */
static bool prepare_bounds(struct node *node, struct expr_scope *scope, struct error *error)
{
    (void)error;
    struct bound *bounds = arena_new(&scope->arena, node->count * sizeof *bounds);
    node->prepared = bounds;
    bounds->digits = digit_bounds_new(node, &scope->arena);
    for (size_t i = 1; i < node->count; i++) {
        const struct node_operand *operand = &node->operands[i];
        if (!operand->is_constant || operand->constant.type != VALUE_PLAIN)
            continue;
        struct text text = value_text(operand->constant);
        if (node->operands[0].node->expr.compares_bytes || operand->node->expr.compares_bytes)
            bounds[i] = (struct bound){.is_read = true, .time.value = value_error()};
        else
            bounds[i] = (struct bound){.is_read = !number_as_numeral(text).data,
                                       .time = spelled_time(text)};
    }
    return true;
}

/* Compares the first operand's value with another operand. */
static inline enum order order_against(const struct node *node, struct value subject, size_t index,
                                       const struct eval *eval)
{
    if (subject.type == VALUE_ERROR)
        return ORDER_FAILED;
    const struct node_operand *other = &node->operands[index];
    const struct bound *bound = (const struct bound *)node->prepared + index;
    if (subject.type == VALUE_PLAIN && bound->is_read) {
        int sign;
        if (!spelled_compare_to_time(value_text(subject), bound->time, &sign))
            sign = text_compare(value_text(subject), value_text(other->constant));
        return order_of_sign(sign);
    }
    return comparison_order(subject, node->operands[0].node, operand_eval(other, eval), other->node,
                            tests_equality(node), eval);
}

static NEVER_INLINE struct value compare_subject(const struct node *node, struct value subject,
                                                 const struct eval *eval)
{
    return result_of_order(order_against(node, subject, 1, eval), node->function->variant);
}

static struct value run_comparison(const struct expr *expr, const struct eval *eval)
{
    const struct node *node = node_of(expr);
    return compare_subject(node, operand_eval(&node->operands[0], eval), eval);
}

static struct value run_against_decimal(const struct expr *expr, const struct eval *eval)
{
    const struct node *node = node_of(expr);
    struct value subject = expr_eval(&node->operands[0].node->expr, eval);
    bool has_digits = subject.type == VALUE_NUMERAL || subject.type == VALUE_PLAIN;
    struct value number = has_digits ? decimal_parse(value_text(subject)) : subject;
    if (!is_quick_decimal(number))
        return compare_subject(node, subject, eval);
    enum order order = order_of_decimals(number, node->operands[1].constant);
    return value_boolean(order & node->function->variant);
}

static struct value run_digits_against_decimal(const struct expr *expr, const struct eval *eval)
{
    const struct digit_bounds *bounds = ((const struct bound *)node_of(expr)->prepared)->digits;
    struct short_number number = digit_bounds_read(bounds, eval->slots);
    if (UNLIKELY(!number.count))
        return run_against_decimal(expr, eval);
    return value_boolean(digit_bounds_order(bounds, 0, number) & bounds->true_for);
}

static struct value run_against_string(const struct expr *expr, const struct eval *eval)
{
    const struct node *node = node_of(expr);
    struct value subject = expr_eval(&node->operands[0].node->expr, eval);
    if (subject.type != VALUE_PLAIN)
        return compare_subject(node, subject, eval);
    bool is_equal = characters_equal(value_text(node->operands[1].constant), value_text(subject));
    return value_boolean(is_equal == (node->function->variant == ORDER_EQUAL));
}

bool comparison_equals_by_bytes(const struct node *subject, const struct node_operand *string)
{
    return subject->expr.compares_bytes || string->node->expr.compares_bytes ||
           spelled_time(value_text(string->constant)).value.type == VALUE_ERROR;
}

static bool prepare_comparison(struct node *node, struct expr_scope *scope, struct error *error)
{
    prepare_bounds(node, scope, error);
    if (!node_has_constant(node, 1))
        return true;
    if (((const struct bound *)node->prepared)->digits)
        node->expr.run = run_digits_against_decimal;
    else if (is_quick_decimal(node->operands[1].constant))
        node->expr.run = run_against_decimal;
    else if (tests_equality(node) && node->operands[1].constant.type == VALUE_PLAIN &&
             comparison_equals_by_bytes(node->operands[0].node, &node->operands[1]))
        node->expr.run = run_against_string;
    return true;
}

static struct value run_is_distinct(const struct expr *expr, const struct eval *eval)
{
    const struct node_operand *operands = node_of(expr)->operands;
    struct value a = operand_eval(&operands[0], eval);
    struct value b = a.type == VALUE_ERROR ? a : operand_eval(&operands[1], eval);
    enum order order = comparison_order(a, operands[0].node, b, operands[1].node, true, eval);
    if (order == ORDER_UNKNOWN)
        return value_boolean(a.type != b.type);
    return result_of_order(order, ORDER_LESS | ORDER_GREATER);
}

static struct value run_between(const struct expr *expr, const struct eval *eval)
{
    const struct node *node = node_of(expr);
    struct value subject = operand_eval(&node->operands[0], eval);
    enum order low = order_against(node, subject, 1, eval);
    enum order high = low == ORDER_FAILED ? low : order_against(node, subject, 2, eval);
    if (high == ORDER_FAILED)
        return value_error();
    bool is_symmetric = node->function->variant;
    bool is_outside = is_symmetric ? low == high && (low & (ORDER_LESS | ORDER_GREATER))
                                   : (low == ORDER_LESS) | (high == ORDER_GREATER);
    if (((low | high) & ORDER_UNKNOWN) && !is_outside)
        return value_null();
    return value_boolean(!is_outside);
}

static struct value run_digits_between(const struct expr *expr, const struct eval *eval)
{
    const struct digit_bounds *bounds = ((const struct bound *)node_of(expr)->prepared)->digits;
    struct short_number number = digit_bounds_read(bounds, eval->slots);
    if (UNLIKELY(!number.count))
        return run_between(expr, eval);
    /* Without a branch, since rows fall on either side at random. */
    unsigned outside = (digit_bounds_order(bounds, 0, number) & ORDER_LESS) |
                       (digit_bounds_order(bounds, 1, number) & ORDER_GREATER);
    return value_boolean(!outside);
}

static bool prepare_between(struct node *node, struct expr_scope *scope, struct error *error)
{
    prepare_bounds(node, scope, error);
    if (((const struct bound *)node->prepared)->digits)
        node->expr.run = run_digits_between;
    return true;
}

const struct function comparison_functions[] = {
    {"=", "vv", RETURNS_EQUALITY, .run = run_comparison, prepare_comparison, ORDER_EQUAL,
     .precedence = PRECEDENCE_COMPARISON},
    {"<>", "vv", RETURNS_EQUALITY, .run = run_comparison, prepare_comparison,
     ORDER_LESS | ORDER_GREATER, .precedence = PRECEDENCE_COMPARISON},
    {"<", "vv", RETURNS_COMPARISON, .run = run_comparison, prepare_comparison, ORDER_LESS,
     .precedence = PRECEDENCE_COMPARISON},
    {"<=", "vv", RETURNS_COMPARISON, .run = run_comparison, prepare_comparison,
     ORDER_LESS | ORDER_EQUAL, .precedence = PRECEDENCE_COMPARISON},
    {">", "vv", RETURNS_COMPARISON, .run = run_comparison, prepare_comparison, ORDER_GREATER,
     .precedence = PRECEDENCE_COMPARISON},
    {">=", "vv", RETURNS_COMPARISON, .run = run_comparison, prepare_comparison,
     ORDER_GREATER | ORDER_EQUAL, .precedence = PRECEDENCE_COMPARISON},
    {"is distinct from", "VV", RETURNS_COMPARISON, .run = run_is_distinct,
     .precedence = PRECEDENCE_COMPARISON, .notation = "0 is !distinct from 1"},
    {"between", "vvv", RETURNS_COMPARISON, .run = run_between, prepare_between,
     .precedence = PRECEDENCE_COMPARISON, .notation = "0 !between 1 and 2"},
    {"between symmetric", "vvv", RETURNS_COMPARISON, .run = run_between, prepare_bounds,
     .variant = true, .precedence = PRECEDENCE_COMPARISON,
     .notation = "0 !between symmetric 1 and 2"},
    {"in", "vv*", RETURNS_COMPARISON, .run = in_operator_run, .prepare = in_operator_prepare,
     .precedence = PRECEDENCE_COMPARISON, .notation = "0 !in (@)"},
    {0},
};
