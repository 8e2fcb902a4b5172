/* CAST and TRY_CAST. */
#include "expr/functions/cast.h"

#include <float.h>
#include <math.h>
#include <strings.h>

#include "expr/compile/call.h"
#include "expr/functions/bytes.h"
#include "expr/functions/characters.h"
#include "value/time/temporal.h"

enum {
    MAX_DECIMAL_PRECISION = 38,
    SCALAR_TEXT_SIZE = 64
};

/* A failure gives VALUE_ERROR, with an error that the caller prefixes with the value's source. */
typedef struct value converter(const struct call *call, struct value value);

struct type {
    const char *name;
    converter *convert;
    int64_t size; /* bits, length or precision, where the cast names none */
    int64_t largest_size;
    enum value_type result;
};

struct target {
    const struct type *type;
    int64_t size;
    int64_t scale;
    struct value bound;  /* what a DECIMAL's magnitude stays below */
    int64_t sure_digits; /* so many whole digits always fit an exact type */
};

static const struct target *target_of(const struct call *call)
{
    return call->node->prepared;
}

static struct value refuse(const struct call *call, struct value value, const char *reason)
{
    error_set(call->error, "is %s, %s", value_excerpt(value).text, reason);
    return value_error();
}

/* Ends printed digits with exactly that many decimals, where they have no more. */
static char *pad_decimals(const char *start, char *end, int64_t decimals)
{
    const char *point = memchr(start, '.', (size_t)(end - start));
    if (!point && decimals > 0)
        *end++ = '.';
    for (int64_t count = point ? end - point - 1 : 0; count < decimals; count++)
        *end++ = '0';
    return end;
}

static char *print_scalar(char *to, struct value value)
{
    if (value.type == VALUE_BOOLEAN)
        return stpcpy(to, value.integer ? "TRUE" : "FALSE");
    if (value.type == VALUE_DECIMAL)
        return decimal_print(to, value);
    if (value.type == VALUE_INSTANT) /* as in Flink, never with an offset */
        return temporal_print(to, temporal_value(VALUE_TIMESTAMP, temporal_wall_us(value)));
    if (value.type != VALUE_DOUBLE)
        return temporal_print(to, value);
    if (isfinite(value.real))
        return number_print_java_double(to, value.real);
    if (isnan(value.real))
        return stpcpy(to, "NaN");
    return stpcpy(to, value.real > 0 ? "Infinity" : "-Infinity");
}

struct value cast_to_string_with_decimals(struct value value, int decimals, struct arena *arena)
{
    bool is_wide = value.type == VALUE_NUMERAL;
    char *start = arena_alloc(arena, (is_wide ? value.size : 0) + SCALAR_TEXT_SIZE + decimals);
    char *end = is_wide ? mempcpy(start, value.text, value.size) : print_scalar(start, value);
    if (decimals > 0)
        end = pad_decimals(start, end, decimals);
    return value_of_text(VALUE_PLAIN, text_between(start, end));
}

struct value cast_to_string(struct value value, struct arena *arena)
{
    if (value.type == VALUE_PLAIN || value.type == VALUE_NUMERAL)
        return value_of_text(VALUE_PLAIN, value_text(value));
    if (value_is_string(value) || value_is_nested(value))
        return value_of_text(VALUE_STRING, value_string(value, arena));
    bool is_timestamp = value.type == VALUE_TIMESTAMP || value.type == VALUE_INSTANT;
    return cast_to_string_with_decimals(value, is_timestamp ? MS_DIGITS : 0, arena);
}

static struct value to_varchar(const struct call *call, struct value value)
{
    const struct node *source = call->node->operands[0].node;
    value = source->has_precision
                ? cast_to_string_with_decimals(value, source->precision, call->arena)
                : cast_to_string(value, call->arena);
    struct text kept = characters_take(value_text(value), (uint64_t)target_of(call)->size);
    return value_of_text(value.type, kept);
}

static struct value to_char(const struct call *call, struct value value)
{
    value = to_varchar(call, value);
    size_t spaces = (size_t)target_of(call)->size - characters_count(value_text(value));
    char *padded = arena_alloc(call->arena, value.size + spaces);
    memset(mempcpy(padded, value.text, value.size), ' ', spaces);
    return value_of_text(value.type, (struct text){padded, value.size + spaces});
}

struct value cast_parse_boolean(struct text text)
{
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strlen(words[i]) == text.size && strncasecmp(words[i], text.data, text.size) == 0)
            return value_boolean(i % 2);
    }
    return value_error();
}

static ALWAYS_INLINE struct value to_number(const struct call *call, struct value value)
{
    if (value.type == VALUE_BOOLEAN)
        return value_integer(value.integer);
    return number_from(value, call->arena, call->error);
}

static struct value to_boolean(const struct call *call, struct value value)
{
    if (value.type == VALUE_BOOLEAN || value_is_number(value)) {
        struct value number = to_number(call, value);
        if (number.type == VALUE_ERROR)
            return number;
        return value_boolean(number_compare(number, value_integer(0)) != 0);
    }
    struct value truth = cast_parse_boolean(value_text(cast_to_string(value, call->arena)));
    return truth.type == VALUE_ERROR ? refuse(call, value, "not a boolean") : truth;
}

static ALWAYS_INLINE struct value to_exact(const struct call *call, struct value value)
{
    struct value number = to_number(call, value);
    if (number.type != VALUE_DOUBLE)
        return number;
    if (!isfinite(number.real))
        return refuse(call, value, "not a finite number");
    return number_from_double(number.real, call->arena);
}

static struct value to_integer(const struct call *call, struct value value)
{
    struct value whole = to_exact(call, value);
    if (whole.type == VALUE_ERROR)
        return whole;
    whole = number_round(whole, 0, ROUND_TOWARD_ZERO, call->arena);
    int64_t most = INT64_MAX >> (64 - target_of(call)->size);
    if (whole.type == VALUE_DECIMAL ? whole.integer <= most && whole.integer >= -most - 1
                                    : number_compare(whole, value_integer(-most - 1)) == 0)
        return whole.type == VALUE_DECIMAL ? whole : value_integer(INT64_MIN);
    error_set(call->error, "is %s, out of range for %s", value_excerpt(value).text,
              target_of(call)->type->name);
    return value_error();
}

static struct value to_decimal(const struct call *call, struct value value)
{
    const struct target *target = target_of(call);
    struct value number = to_exact(call, value);
    if (number.type == VALUE_ERROR)
        return number;
    number = number_round(number, target->scale, ROUND_HALF_UP, call->arena);
    if (number.type == VALUE_DECIMAL && target->bound.type != VALUE_DECIMAL)
        return number;
    bool fits = number_compare(number, target->bound) < 0 &&
                number_compare(number_negate(number, call->arena), target->bound) < 0;
    return fits ? number : value_null();
}

struct value cast_to_double(const struct call *call, struct value value)
{
    struct value number = to_number(call, value);
    if (number.type != VALUE_ERROR)
        return value_double(number_to_double(number));
    struct text text = value_text(cast_to_string(value, call->arena));
    if (text_equal(text, TEXT("NaN")))
        return value_double(NAN);
    if (text_equal(text, TEXT("Infinity")) || text_equal(text, TEXT("-Infinity")))
        return value_double(text.data[0] == '-' ? -INFINITY : INFINITY);
    return number;
}

/* The double that has the float's shortest digits, so that it prints as the float would. */
static struct value to_float(const struct call *call, struct value value)
{
    value = cast_to_double(call, value);
    if (value.type == VALUE_ERROR)
        return value;
    float narrow = (float)value.real;
    if (!isfinite(narrow))
        return value_double(narrow);
    struct value exact = number_from_double(narrow, call->arena);
    int magnitude = narrow == 0 ? 0 : (int)floor(log10(fabs((double)narrow)));
    for (int digits = FLT_DIG;; digits++) {
        double real = number_to_double(
            number_round(exact, digits - 1 - magnitude, ROUND_HALF_UP, call->arena));
        if ((float)real == narrow)
            return value_double(real);
    }
}

static struct value to_bytes(const struct call *call, struct value value)
{
    struct text bytes = value_text(cast_to_string(value, call->arena));
    return bytes_resized(call, bytes, (size_t)target_of(call)->size, false);
}

static struct value to_binary(const struct call *call, struct value value)
{
    struct text bytes = value_text(cast_to_string(value, call->arena));
    return bytes_resized(call, bytes, (size_t)target_of(call)->size, true);
}

static int64_t cut_to_precision(int64_t us, int64_t precision)
{
    if (precision >= US_DIGITS)
        return us;
    if (precision == MS_DIGITS) /* the usual one, which then needs no division */
        return calendar_floor(us, US_PER_MS);
    return calendar_floor(us, decimal_powers_of_ten[US_DIGITS - precision]);
}

struct value cast_to_time_of_day(const struct call *call, struct value value)
{
    struct value time = value;
    if (value_is_string(value))
        time = temporal_parse_time_of_day(value_string(value, call->arena));
    if (time.type == VALUE_TIME)
        return time;
    time = temporal_from(value, call->arena, call->error);
    if (time.type == VALUE_ERROR)
        return time;
    return temporal_value(VALUE_TIME, calendar_floor_remainder(temporal_wall_us(time), US_PER_DAY));
}

static struct value to_time(const struct call *call, struct value value)
{
    const struct target *target = target_of(call);
    enum value_type type = target->type->result;
    struct value time = type == VALUE_TIME ? cast_to_time_of_day(call, value)
                                           : temporal_from(value, call->arena, call->error);
    if (time.type == VALUE_ERROR)
        return time;

    int64_t us = type == VALUE_INSTANT ? temporal_instant_us(time) : temporal_wall_us(time);
    if (type == VALUE_DATE)
        return temporal_value(type, calendar_day_of(us) * US_PER_DAY);
    return temporal_value(type, cut_to_precision(us, target->size));
}

static const struct type types[] = {
    {"STRING", to_varchar, .size = INT32_MAX},
    {"VARCHAR", to_varchar, .size = INT32_MAX, .largest_size = INT32_MAX},
    {"CHAR", to_char, .size = 1, .largest_size = VALUE_MAX_TEXT_SIZE / UTF8_MAX_SIZE},
    {"BYTES", to_bytes, .size = INT32_MAX},
    {"VARBINARY", to_bytes, .size = INT32_MAX, .largest_size = INT32_MAX},
    {"BINARY", to_binary, .size = 1, .largest_size = VALUE_MAX_TEXT_SIZE},
    {"BOOLEAN", to_boolean, .size = 0},
    {"TINYINT", to_integer, .size = 8},
    {"SMALLINT", to_integer, .size = 16},
    {"INT", to_integer, .size = 32},
    {"INTEGER", to_integer, .size = 32},
    {"BIGINT", to_integer, .size = 64},
    {"DECIMAL", to_decimal, .size = 10, .largest_size = MAX_DECIMAL_PRECISION},
    {"DEC", to_decimal, .size = 10, .largest_size = MAX_DECIMAL_PRECISION},
    {"NUMERIC", to_decimal, .size = 10, .largest_size = MAX_DECIMAL_PRECISION},
    {"FLOAT", to_float, .size = 0},
    {"REAL", to_float, .size = 0},
    {"DOUBLE", cast_to_double, .size = 0},
    {"DATE", to_time, .result = VALUE_DATE},
    {"TIME", to_time, 0, NS_DIGITS, VALUE_TIME},
    {"TIMESTAMP", to_time, US_DIGITS, NS_DIGITS, VALUE_TIMESTAMP},
    {"TIMESTAMP_LTZ", to_time, US_DIGITS, NS_DIGITS, VALUE_INSTANT},
};

static const struct type *find_type(struct text name, struct error *error)
{
    const struct type *nearest = types;
    for (size_t i = 1; i < COUNT_OF(types); i++) {
        if (text_edit_distance(name, text_of(types[i].name)) <
            text_edit_distance(name, text_of(nearest->name)))
            nearest = &types[i];
    }
    if (text_edit_distance(name, text_of(nearest->name)) == 0)
        return nearest;
    error_set(error, "there is no type %s; the nearest is %s", error_excerpt(name).text,
              nearest->name);
    return NULL;
}

static bool read_sizes(const struct node *node, struct target *target, struct error *error)
{
    const struct type *type = target->type;
    size_t given = node->count - 2;
    size_t most = (type->largest_size > 0) + (type->convert == to_decimal);
    if (given > most || (given && !node_has_constant(node, 2)) ||
        (given > 1 && !node_has_constant(node, 3)))
        return error_set(error, "%s cannot take these sizes", type->name);

    target->size = given ? node->operands[2].constant.integer : type->size;
    target->scale = given > 1 ? node->operands[3].constant.integer : 0;
    int least = type->convert != to_time;
    if (given && (target->size < least || target->size > type->largest_size))
        return error_set(error, "the size of %s runs from %d to %lld", type->name, least,
                         (long long)type->largest_size);
    if (target->scale < 0 || target->scale > target->size)
        return error_set(error, "the scale of %s runs from 0 to its precision", type->name);
    return true;
}

static struct value run_any_cast(const struct node *node, struct value value,
                                 const struct eval *eval)
{
    if (is_null_or_error(value))
        return value;
    return node->function->apply(&(struct call){&value, 1, node, eval->arena, eval->error});
}

/* Most values that are cast to an exact type fit it as they stand. */
static struct value run_exact_cast(const struct expr *expr, const struct eval *eval)
{
    const struct node *node = node_of(expr);
    const struct target *target = node->prepared;
    struct value value = operand_eval(&node->operands[0], eval);
    struct value number = quick_number(value);
    if (LIKELY(number.type == VALUE_DECIMAL && number.scale <= target->scale)) {
        int64_t digits = target->sure_digits + number.scale;
        int64_t limit =
            decimal_powers_of_ten[digits < DECIMAL_WORD_DIGITS ? digits : DECIMAL_WORD_DIGITS];
        if (LIKELY(number.integer < limit && number.integer > -limit))
            return number;
    }
    return run_any_cast(node, value, eval);
}

/* A short integer of the input prints as it stands. */
static struct value run_integer_cast_to_print(const struct expr *expr, const struct eval *eval)
{
    const struct node *node = node_of(expr);
    const struct target *target = node->prepared;
    struct value value = eval->slots[node->operands[0].node->expr.slot];
    bool is_as_printed = value.type == VALUE_NUMERAL && value.size <= target->sure_digits &&
                         decimal_is_digits(value_text(value));
    return LIKELY(is_as_printed) ? value : expr->run(expr, eval);
}

static struct value run_timestamp_cast(const struct expr *expr, const struct eval *eval)
{
    const struct node *node = node_of(expr);
    const struct target *target = node->prepared;
    struct value value = operand_eval(&node->operands[0], eval);
    int64_t wall_us;
    if (LIKELY(value.type == VALUE_PLAIN &&
               temporal_parse_timestamp(value_text(value), (unsigned)target->size, &wall_us)))
        return temporal_value(VALUE_TIMESTAMP, wall_us);
    if (value.type == VALUE_TIMESTAMP)
        return temporal_value(VALUE_TIMESTAMP, cut_to_precision(value.integer, target->size));
    return run_any_cast(node, value, eval);
}

static struct value run_timestamp_cast_to_print(const struct expr *expr, const struct eval *eval)
{
    const struct node *node = node_of(expr);
    const struct target *target = node->prepared;
    struct value value = eval->slots[node->operands[0].node->expr.slot];
    size_t size = 0;
    if (LIKELY(value.type == VALUE_PLAIN))
        size = temporal_printed_prefix(value_text(value), (unsigned)target->size);
    return size ? value_of_text(VALUE_PLAIN, (struct text){value.text, size})
                : expr->run(expr, eval);
}

/* cl-sql casts each declared column where it is read, so these are its commonest calls. */
static void choose_field_runners(struct node *node, const struct target *target)
{
    if (target->type->convert == to_integer) {
        node->expr.run_to_print = run_integer_cast_to_print;
        node->kept_size = (uint32_t)target->sure_digits;
    }
    if (target->type->result == VALUE_TIMESTAMP)
        node->expr.run_to_print = run_timestamp_cast_to_print;
}

/* The node becomes a call of another function. */
static bool prepare_nested(struct node *node, struct expr_scope *scope, struct error *error)
{
    bool is_try = strcmp(node->function->name, "try_cast") == 0;
    node->function = function_named(is_try ? TEXT("try_cast_nested") : TEXT("cast_nested"));
    return node->function->prepare(node, scope, error);
}

static bool prepare_cast(struct node *node, struct expr_scope *scope, struct error *error)
{
    struct text name = value_text(node->operands[1].constant);
    if (memchr(name.data, '<', name.size))
        return prepare_nested(node, scope, error);
    struct target *target = arena_new(&scope->arena, sizeof *target);
    node->prepared = target;
    target->type = find_type(name, error);
    if (!target->type || !read_sizes(node, target, error))
        return false;

    bool is_decimal = target->type->convert == to_decimal;
    node->has_precision = is_decimal || target->type->convert == to_time;
    node->precision = (int)(is_decimal ? target->scale : target->size);
    if (is_decimal || target->type->convert == to_integer) {
        target->sure_digits = is_decimal ? target->size - target->scale
                                         : (int64_t)((double)(target->size - 1) * log10(2));
        node->expr.run = run_exact_cast;
    }
    if (target->type->result == VALUE_TIMESTAMP)
        node->expr.run = run_timestamp_cast;
    if (node->operands[0].node->expr.slot != EXPR_NO_SLOT)
        choose_field_runners(node, target);
    if (is_decimal) {
        target->bound = value_integer(1);
        for (int64_t digit = target->scale; digit < target->size; digit++)
            target->bound = number_multiply(target->bound, value_integer(10), &scope->arena);
    }
    return true;
}

static struct value apply_cast(const struct call *call)
{
    struct value value = target_of(call)->type->convert(call, call->arguments[0]);
    return value.type == VALUE_ERROR ? call_prefix_error(call, 0) : value;
}

static struct value apply_try_cast(const struct call *call)
{
    struct value value = target_of(call)->type->convert(call, call->arguments[0]);
    return value.type == VALUE_ERROR ? value_null() : value;
}

const struct function cast_functions[] = {
    {"cast", "vs|i*", RETURNS_CAST, .apply = apply_cast, .prepare = prepare_cast,
     .notation = "cast(0 as $)"},
    {"try_cast", "vs|i*", RETURNS_CAST, .apply = apply_try_cast, .prepare = prepare_cast,
     .notation = "try_cast(0 as $)"},
    {"display_string", "vs", NOT_IN_SQL, .apply = cast_apply_display_string,
     .prepare = cast_prepare_display_string},
    {0},
};
