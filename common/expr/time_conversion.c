/* Between times, strings and counts since 1970; and the clock. */
#include <math.h>

#include "base/clock.h"
#include "expr/cast.h"
#include "expr/function.h"
#include "expr/time_pattern.h"

static bool prepare_pattern(struct node *node, struct expr_scope *scope, struct error *error)
{
    if (!node_has_constant(node, 1) || !value_is_string(node->operands[1].constant))
        return true;
    struct text text = value_string(node->operands[1].constant, &scope->arena);
    node->prepared = time_pattern_compile(text, &scope->arena, error);
    return node->prepared != NULL;
}

/* The second argument's pattern; or NULL, with the error. */
static const struct time_pattern *pattern_of(const struct call *call)
{
    if (call->node->prepared)
        return call->node->prepared;
    const struct time_pattern *pattern = time_pattern_compile(
        value_string(call->arguments[1], call->arena), call->arena, call->error);
    if (!pattern)
        call_fail(call, "%s", call->error->text);
    return pattern;
}

/* Prints by the pattern or, where the call has none, to the second. */
static struct value print(const struct call *call, struct value time, bool has_pattern)
{
    if (!has_pattern) {
        time =
            temporal_value(VALUE_TIMESTAMP, calendar_floor(temporal_wall_us(time), US_PER_SECOND));
        char *start = arena_alloc(call->arena, TEMPORAL_MAX_TEXT_SIZE);
        return value_of_text(VALUE_PLAIN, text_between(start, temporal_print(start, time)));
    }
    const struct time_pattern *pattern = pattern_of(call);
    if (!pattern)
        return value_error();
    char *start = arena_alloc(call->arena, pattern->longest_text);
    return value_of_text(pattern->is_plain ? VALUE_PLAIN : VALUE_STRING,
                         text_between(start, time_pattern_print(pattern, start, time)));
}

/* As in Flink, a string that spells no time gives NULL. A number is a mistake worth a message. */
static struct value read_standard(const struct call *call)
{
    struct value value = call->arguments[0];
    if (value_is_string(value)) {
        struct text text = value_string(value, call->arena);
        struct value time = temporal_parse(text);
        if (time.type != VALUE_ERROR)
            return time;
        if (decimal_parse(text).type == VALUE_ERROR)
            return value_null();
    }
    struct value time = temporal_from(value, call->arena, call->error);
    return time.type == VALUE_ERROR ? call_blame(call, 0) : time;
}

/*
 * As in Flink, TO_TIMESTAMP differs from the others: it ignores an offset, takes February 30 for
 * the month's last day, wants the whole text read, and tries the standard form if that fails.
 */
static struct value read_by_pattern(const struct call *call, bool is_to_timestamp)
{
    const struct time_pattern *pattern = pattern_of(call);
    if (!pattern)
        return value_error();
    struct text text = value_text(cast_to_string(call->arguments[0], call->arena));
    struct time_reading reading;
    if (!time_pattern_read(pattern, text, &reading) ||
        (is_to_timestamp ? !reading.is_whole : reading.is_short_month)) {
        struct value time = is_to_timestamp ? temporal_parse(text) : value_error();
        return time.type == VALUE_ERROR ? value_null() : time;
    }
    if (reading.has_offset && !is_to_timestamp)
        return temporal_value(VALUE_INSTANT, reading.wall_us - reading.offset_us);
    return temporal_value(VALUE_TIMESTAMP, reading.wall_us);
}

static struct value read_time(const struct call *call, bool is_to_timestamp)
{
    return call->count > 1 ? read_by_pattern(call, is_to_timestamp) : read_standard(call);
}

static struct value apply_to_timestamp(const struct call *call)
{
    struct value time = read_time(call, true);
    if (time.type == VALUE_NULL && call->count == 1)
        time = read_by_pattern(call, true);
    if (is_null_or_error(time))
        return time;
    return temporal_value(VALUE_TIMESTAMP, calendar_floor(temporal_wall_us(time), US_PER_MS));
}

static bool prepare_to_timestamp(struct node *node, struct expr_scope *scope, struct error *error)
{
    if (node->count > 1)
        return prepare_pattern(node, scope, error);
    struct text standard = arena_copy(&scope->arena, TEXT("yyyy-MM-dd HH:mm:ss"));
    node->prepared = time_pattern_compile(standard, &scope->arena, error);
    return true;
}

static struct value apply_to_date(const struct call *call)
{
    struct value time = read_time(call, false);
    if (is_null_or_error(time))
        return time;
    return temporal_value(VALUE_DATE, calendar_floor(temporal_wall_us(time), US_PER_DAY));
}

static struct value now(void)
{
    return temporal_value(VALUE_INSTANT, calendar_floor(clock_wall_us(), US_PER_MS));
}

static struct value apply_unix_timestamp(const struct call *call)
{
    struct value time = call->count ? read_time(call, false) : now();
    if (is_null_or_error(time))
        return time;
    return value_integer(calendar_floor_divide(temporal_instant_us(time), US_PER_SECOND));
}

static bool prepare_unix_timestamp(struct node *node, struct expr_scope *scope, struct error *error)
{
    static const struct function clock = {"unix_timestamp", "", apply_unix_timestamp,
                                          .is_volatile = true};
    if (node->count == 0)
        node->function = &clock;
    return prepare_pattern(node, scope, error);
}

static struct value apply_date_format(const struct call *call)
{
    struct value time = read_standard(call);
    return is_null_or_error(time) ? time : print(call, time, true);
}

/* The instant `count` units of 10^-digits seconds after 1970; NULL outside the calendar. */
static struct value instant_from_count(struct value count, int64_t digits, struct arena *arena)
{
    if (count.type == VALUE_DOUBLE) {
        if (!isfinite(count.real))
            return value_null();
        count = number_from_double(count.real, arena);
    }
    struct value us_per_unit = digits <= US_DIGITS
                                   ? value_integer(decimal_powers_of_ten[US_DIGITS - digits])
                                   : value_decimal(1, (uint32_t)(digits - US_DIGITS));
    struct value us =
        number_round(number_multiply(count, us_per_unit, arena), 0, ROUND_FLOOR, arena);
    if (us.type != VALUE_DECIMAL || !calendar_holds(us.integer))
        return value_null();
    return temporal_value(VALUE_INSTANT, us.integer);
}

static struct value apply_from_unixtime(const struct call *call)
{
    struct value time = instant_from_count(call->arguments[0], 0, call->arena);
    if (time.type == VALUE_NULL)
        return call_refuse(call, 0,
                           "seconds since 1970 within the years 0 to 9999: divide milliseconds "
                           "by 1000");
    return print(call, time, call->count > 1);
}

static bool find_zone(const struct call *call, size_t index, struct zone *zone)
{
    if (zone_find(call_text(call, index), zone))
        return true;
    call_refuse(call, index, "a time zone such as Asia/Shanghai or +08:00");
    return false;
}

static struct value instant_from_text(const struct call *call)
{
    struct zone zone = temporal_zone();
    if (call->count > 2 && !find_zone(call, 2, &zone))
        return value_error();
    struct value time = read_time(call, false);
    if (is_null_or_error(time) || time.type == VALUE_INSTANT)
        return time;
    return temporal_value(VALUE_INSTANT, zone_instant_us(zone, time.integer));
}

static struct value apply_to_timestamp_ltz(const struct call *call)
{
    bool has_pattern = call->count > 1 && value_is_string(call->arguments[1]);
    if (has_pattern || (call->count == 1 && !value_is_number(call->arguments[0])))
        return instant_from_text(call);

    struct value count = number_from(call->arguments[0], call->arena, call->error);
    if (count.type == VALUE_ERROR)
        return call_blame(call, 0);
    struct value digits = call->count > 1
                              ? call_convert(call->arguments[1], 'i', call->arena, call->error)
                              : value_integer(MS_DIGITS);
    if (digits.type == VALUE_ERROR || digits.integer < 0 || digits.integer > NS_DIGITS)
        return call_refuse(call, 1, "a precision: 0 for seconds, 3 for milliseconds, up to 9");
    struct value time = instant_from_count(count, digits.integer, call->arena);
    if (time.type != VALUE_NULL && digits.integer <= MS_DIGITS)
        time.integer = calendar_floor(time.integer, US_PER_MS);
    return time;
}

/* Event time is most often a whole count of seconds or milliseconds, which takes one product. */
static struct value run_whole_count_to_instant(const struct expr *expr, const struct eval *eval)
{
    const struct node *node = node_of(expr);
    struct value count = operand_eval(&node->operands[0], eval);
    struct value digits = node->operands[1].constant;
    struct value number = quick_number(count);
    int64_t us_per_unit = decimal_powers_of_ten[US_DIGITS - digits.integer];
    int64_t us;
    if (LIKELY(number.type == VALUE_DECIMAL && number.scale == 0 &&
               !__builtin_mul_overflow(number.integer, us_per_unit, &us) && calendar_holds(us)))
        return temporal_value(VALUE_INSTANT, us);
    if (is_null_or_error(count))
        return count;
    struct value arguments[] = {count, digits};
    return apply_to_timestamp_ltz(&(struct call){arguments, 2, node, eval->arena, eval->error});
}

static bool prepare_to_timestamp_ltz(struct node *node, struct expr_scope *scope,
                                     struct error *error)
{
    struct value digits = node_has_constant(node, 1) ? node->operands[1].constant : value_null();
    if (node->count == 2 && digits.type == VALUE_DECIMAL && digits.scale == 0 &&
        digits.integer >= 0 && digits.integer <= US_DIGITS)
        node->expr.run = run_whole_count_to_instant;
    return prepare_pattern(node, scope, error);
}

static struct value apply_convert_tz(const struct call *call)
{
    struct zone from;
    struct zone to;
    if (!find_zone(call, 1, &from) || !find_zone(call, 2, &to))
        return value_error();
    struct value time = read_standard(call);
    if (is_null_or_error(time))
        return time;
    int64_t us = time.type == VALUE_INSTANT ? time.integer : zone_instant_us(from, time.integer);
    return print(call, temporal_value(VALUE_TIMESTAMP, us + zone_offset_us(to, us)), false);
}

static struct value apply_clock(const struct call *call)
{
    enum value_type type = (enum value_type)call_variant(call);
    if (type == VALUE_INSTANT)
        return now();
    int64_t wall_us = temporal_wall_us(now());
    if (type == VALUE_TIME)
        return temporal_value(type, calendar_floor(wall_us % US_PER_DAY, US_PER_SECOND));
    return temporal_value(type, type == VALUE_DATE ? calendar_floor(wall_us, US_PER_DAY) : wall_us);
}

const struct function time_conversion_functions[] = {
    {"to_timestamp", "v|s", apply_to_timestamp, .prepare = prepare_to_timestamp},
    {"to_timestamp_ltz", "v|vs", apply_to_timestamp_ltz, .prepare = prepare_to_timestamp_ltz},
    {"to_date", "v|s", apply_to_date, .prepare = prepare_pattern},
    {"unix_timestamp", "|vs", apply_unix_timestamp, .prepare = prepare_unix_timestamp},
    {"from_unixtime", "n|s", apply_from_unixtime, .prepare = prepare_pattern},
    {"date_format", "vs", apply_date_format, .prepare = prepare_pattern},
    {"convert_tz", "vss", .apply = apply_convert_tz},
    {"proctime", "", apply_clock, .variant = VALUE_INSTANT, .is_volatile = true},
    {"now", "", apply_clock, .variant = VALUE_INSTANT, .is_volatile = true},
    {"current_timestamp", "", apply_clock, .variant = VALUE_INSTANT, .is_volatile = true},
    {"current_row_timestamp", "", apply_clock, .variant = VALUE_INSTANT, .is_volatile = true},
    {"localtimestamp", "", apply_clock, .variant = VALUE_TIMESTAMP, .is_volatile = true},
    {"current_date", "", apply_clock, .variant = VALUE_DATE, .is_volatile = true},
    {"current_time", "", apply_clock, .variant = VALUE_TIME, .is_volatile = true},
    {"localtime", "", apply_clock, .variant = VALUE_TIME, .is_volatile = true},
    {0},
};
