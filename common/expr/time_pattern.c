#include "expr/time_pattern.h"

#include <ctype.h>
#include <stdlib.h>

#include "expr/characters.h"
#include "value/decimal.h"

enum {
    LONGEST_PATTERN = 1024,
    LONGEST_FIELD = 16, /* beyond the width that the pattern asks for */
};

static const char letters[] = "yuYQMLwWdDEeaHkKhmsSXxZz";

const char *const time_pattern_months[] = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December",
};
const char *const time_pattern_weekdays[] = {
    "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday",
};

static void add_literal(struct time_pattern *pattern, const char *at)
{
    struct time_step *next = &pattern->steps[pattern->count];
    if (pattern->count && !next[-1].letter && next[-1].text + next[-1].width == at)
        next[-1].width++;
    else
        pattern->steps[pattern->count++] = (struct time_step){.width = 1, .text = at};
}

static const char *add_field(struct time_pattern *pattern, const char *at, const char *end)
{
    struct time_step step = {.letter = *at, .width = 1, .text = at};
    while (at + step.width < end && at[step.width] == *at)
        step.width++;
    bool is_month_name = strchr("ML", step.letter) && step.width >= TIME_PATTERN_SHORT_NAME_SIZE;
    if (pattern->count && !is_month_name && !strchr("aEXxZz", step.letter))
        pattern->steps[pattern->count - 1].is_packed = true;
    pattern->steps[pattern->count++] = step;
    pattern->longest_text += LONGEST_FIELD;
    return at + step.width;
}

const struct time_pattern *time_pattern_compile(struct text text, struct arena *arena,
                                                struct error *error)
{
    if (text.size > LONGEST_PATTERN) {
        error_set(error, "the date pattern is past the limit of %d bytes", LONGEST_PATTERN);
        return NULL;
    }
    struct time_pattern *pattern = arena_alloc(arena, sizeof *pattern);
    *pattern = (struct time_pattern){
        .steps = arena_alloc(arena, text.size * sizeof *pattern->steps),
        .longest_text = text.size,
        .is_plain = characters_value(text).type == VALUE_PLAIN,
    };
    bool is_quoted = false;
    const char *end = text_end(text);
    for (const char *at = text.data; at < end;) {
        if (*at == '\'' && at + 1 < end && at[1] == '\'') {
            add_literal(pattern, at);
            at += 2;
        } else if (*at == '\'') {
            is_quoted = !is_quoted;
            at++;
        } else if (!is_quoted && *at == '%' && at + 1 < end && isalpha((unsigned char)at[1])) {
            error_set(error, "write the date pattern as Java does, such as yyyy-MM-dd HH:mm:ss");
            return NULL;
        } else if (is_quoted || !isalpha((unsigned char)*at)) {
            add_literal(pattern, at++);
        } else if (strchr(letters, *at)) {
            at = add_field(pattern, at, end);
        } else {
            error_set(error, "%c has no meaning in a date pattern; for the letter, write ''%c''",
                      *at, *at);
            return NULL;
        }
    }
    if (is_quoted)
        error_set(error, "a quote in the date pattern is never closed");
    return is_quoted ? NULL : pattern;
}

struct moment {
    struct value time;
    int64_t days;
    struct date date;
    uint32_t seconds; /* of the day */
    uint32_t us;      /* of the second */
};

static ALWAYS_INLINE char *put_number(char *to, uint32_t number, uint32_t width)
{
    if (width == 2 && number < 100)
        return temporal_print_pair(to, number);
    if (width == 4 && number < 10000)
        return temporal_print_pair(temporal_print_pair(to, number / 100), number % 100);
    for (uint32_t digits = width; digits > 1; digits--) {
        if (digits <= DECIMAL_WORD_DIGITS && number >= decimal_powers_of_ten[digits - 1])
            break;
        *to++ = '0';
    }
    return decimal_print(to, value_integer(number));
}

static char *put_name(char *to, const char *name, uint32_t width)
{
    if (width == 4)
        return stpcpy(to, name);
    return mempcpy(to, name, width > 4 ? 1 : TIME_PATTERN_SHORT_NAME_SIZE);
}

static char *put_year(char *to, int32_t year, uint32_t width)
{
    return put_number(to, (uint32_t)abs(width == 2 ? year % 100 : year), width);
}

static char *put_fraction(char *to, uint32_t us, uint32_t width)
{
    memset(put_number(to, us, US_DIGITS), '0', width > US_DIGITS ? width - US_DIGITS : 0);
    return to + width;
}

static char *put_offset(char *to, struct value time, struct time_step step)
{
    int64_t minutes = (temporal_wall_us(time) - temporal_instant_us(time)) / US_PER_MINUTE;
    if (step.letter == 'z')
        to = stpcpy(to, minutes ? "GMT" : "UTC");
    if (minutes == 0 && (step.letter == 'X' || step.letter == 'z'))
        return step.letter == 'X' ? stpcpy(to, "Z") : to;
    *to++ = minutes < 0 ? '-' : '+';
    to = put_number(to, (uint32_t)llabs(minutes / 60), 2);
    bool is_iso = step.letter == 'X' || step.letter == 'x';
    if (is_iso && step.width == 1 && minutes % 60 == 0)
        return to;
    if (step.letter == 'z' || step.width >= (is_iso ? 3 : 5))
        *to++ = ':';
    return put_number(to, (uint32_t)llabs(minutes % 60), 2);
}

/* A week runs from Sunday, and belongs to the year of its Saturday. */
static char *put_week_field(char *to, const struct moment *moment, struct time_step step)
{
    uint32_t since_sunday = (uint32_t)calendar_weekday(moment->days + 1);
    int64_t saturday = moment->days + 6 - since_sunday;
    switch (step.letter) {
    case 'Y':
        return put_year(to, calendar_date(saturday).year, step.width);
    case 'w':
        return put_number(to, (uint32_t)calendar_days_into_year(saturday) / 7 + 1, step.width);
    case 'W':
        return put_number(to, ((uint32_t)moment->date.day + 12 - since_sunday) / 7, step.width);
    default:
        if (step.letter == 'e' && step.width < TIME_PATTERN_SHORT_NAME_SIZE)
            return put_number(to, since_sunday + 1, step.width);
        return put_name(to, time_pattern_weekdays[calendar_weekday(moment->days)], step.width);
    }
}

static NEVER_INLINE char *put_rare_field(char *to, const struct moment *moment,
                                         struct time_step step)
{
    uint32_t hour = moment->seconds / 3600;
    switch (step.letter) {
    case 'Q':
        if (step.width >= TIME_PATTERN_SHORT_NAME_SIZE)
            return put_number(stpcpy(to, "Q"), ((uint32_t)moment->date.month + 2) / 3, 1);
        return put_number(to, ((uint32_t)moment->date.month + 2) / 3, step.width);
    case 'D':
        return put_number(to, (uint32_t)calendar_days_into_year(moment->days) + 1, step.width);
    case 'a':
        return stpcpy(to, hour < 12 ? "AM" : "PM");
    case 'h':
        return put_number(to, (hour + 11) % 12 + 1, step.width);
    case 'K':
        return put_number(to, hour % 12, step.width);
    case 'k':
        return put_number(to, hour ? hour : 24, step.width);
    case 'X':
    case 'x':
    case 'Z':
    case 'z':
        return put_offset(to, moment->time, step);
    default:
        return put_week_field(to, moment, step);
    }
}

static ALWAYS_INLINE char *put_step(char *to, const struct moment *moment, struct time_step step)
{
    switch (step.letter) {
    case 0:
        return text_copy_padded(to, (struct text){step.text, step.width});
    case 'y':
    case 'u':
        return put_year(to, moment->date.year, step.width);
    case 'M':
    case 'L':
        if (step.width >= TIME_PATTERN_SHORT_NAME_SIZE)
            return put_name(to, time_pattern_months[moment->date.month - 1], step.width);
        return put_number(to, (uint32_t)moment->date.month, step.width);
    case 'd':
        return put_number(to, (uint32_t)moment->date.day, step.width);
    case 'H':
        return put_number(to, moment->seconds / 3600, step.width);
    case 'm':
        return put_number(to, moment->seconds / 60 % 60, step.width);
    case 's':
        return put_number(to, moment->seconds % 60, step.width);
    case 'S':
        return put_fraction(to, moment->us, step.width);
    default:
        return put_rare_field(to, moment, step);
    }
}

char *time_pattern_print(const struct time_pattern *pattern, char *to, struct value time)
{
    int64_t wall_us = temporal_wall_us(time);
    int64_t days = calendar_day_of(wall_us);
    uint64_t us = (uint64_t)(wall_us - days * US_PER_DAY);
    struct moment moment = {time, days, calendar_date(days), (uint32_t)(us / US_PER_SECOND),
                            (uint32_t)(us % US_PER_SECOND)};
    for (size_t i = 0; i < pattern->count; i++)
        to = put_step(to, &moment, pattern->steps[i]);
    return to;
}
