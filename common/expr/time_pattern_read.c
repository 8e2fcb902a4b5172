/* Reading times by Java's date patterns. */
#include <strings.h>

#include "expr/time_pattern.h"
#include "value/decimal.h"

enum {
    MOST_DIGITS = 9
};

struct reader {
    const char *at;
    const char *end;
    struct date date;
    int32_t day_of_year;
    int32_t hour;
    int32_t minute;
    int32_t second;
    int32_t ns;
    int32_t half_of_day;
    bool has_short_hour;
    struct time_reading reading;
};

static bool take_text(struct reader *reader, const char *text, size_t size)
{
    if ((size_t)(reader->end - reader->at) < size ||
        (size == 1 ? *reader->at != *text : strncasecmp(reader->at, text, size) != 0))
        return false;
    reader->at += size;
    return true;
}

static bool take_name(struct reader *reader, const char *const *names, int32_t count,
                      int32_t *index)
{
    for (*index = 0; *index < count; ++*index) {
        const char *name = names[*index];
        if (take_text(reader, name, strlen(name)) ||
            take_text(reader, name, strnlen(name, TIME_PATTERN_SHORT_NAME_SIZE)))
            return true;
    }
    return false;
}

static inline bool take_number(struct reader *reader, uint32_t most_digits, int32_t *number)
{
    const char *at = reader->at;
    int32_t read = 0;
    for (; most_digits && at < reader->end && text_is_digit(*at); most_digits--)
        read = read * 10 + (*at++ - '0');
    bool has_digits = at > reader->at;
    reader->at = at;
    *number = read;
    return has_digits;
}

static bool take_fraction(struct reader *reader, uint32_t most_digits)
{
    const char *start = reader->at;
    if (!take_number(reader, most_digits, &reader->ns))
        return false;
    reader->ns *= (int32_t)decimal_powers_of_ten[MOST_DIGITS - (reader->at - start)];
    return true;
}

static bool take_year(struct reader *reader, uint32_t most_digits, uint32_t width)
{
    const char *start = reader->at;
    if (!take_number(reader, most_digits, &reader->date.year))
        return false;
    if (width == 2 && reader->at - start == 2)
        reader->date.year += 2000;
    return true;
}

static bool take_offset(struct reader *reader)
{
    reader->reading.has_offset = true;
    bool is_named =
        take_text(reader, "UTC", strlen("UTC")) || take_text(reader, "GMT", strlen("GMT"));
    size_t rest = (size_t)(reader->end - reader->at);
    for (size_t size = rest < strlen("+00:00") ? rest : strlen("+00:00"); size > 0; size--) {
        if (zone_parse_offset((struct text){reader->at, size}, &reader->reading.offset_us)) {
            reader->at += size;
            return true;
        }
    }
    return is_named;
}

static bool take_month(struct reader *reader, uint32_t most_digits, uint32_t width)
{
    if (width < TIME_PATTERN_SHORT_NAME_SIZE)
        return take_number(reader, most_digits, &reader->date.month);
    bool is_found = take_name(reader, time_pattern_months, 12, &reader->date.month);
    reader->date.month++;
    return is_found;
}

static bool take_step(struct reader *reader, struct time_step step, uint32_t most_digits)
{
    static const char *const halves[] = {"AM", "PM"};
    int32_t ignored;
    switch (step.letter) {
    case 0:
        return take_text(reader, step.text, step.width);
    case 'y':
    case 'u':
    case 'Y':
        return take_year(reader, most_digits, step.width);
    case 'M':
    case 'L':
        return take_month(reader, most_digits, step.width);
    case 'd':
        return take_number(reader, most_digits, &reader->date.day);
    case 'D':
        return take_number(reader, most_digits, &reader->day_of_year) && reader->day_of_year > 0;
    case 'h':
    case 'K':
        reader->has_short_hour = true;
        return take_number(reader, most_digits, &reader->hour) && reader->hour <= 12;
    case 'H':
        return take_number(reader, most_digits, &reader->hour) && reader->hour < 24;
    case 'k':
        return take_number(reader, most_digits, &reader->hour) && reader->hour <= 24;
    case 'm':
        return take_number(reader, most_digits, &reader->minute) && reader->minute < 60;
    case 's':
        return take_number(reader, most_digits, &reader->second) && reader->second < 60;
    case 'S':
        return take_fraction(reader, most_digits);
    case 'a':
        return take_name(reader, halves, COUNT_OF(halves), &reader->half_of_day);
    case 'E':
        return take_name(reader, time_pattern_weekdays, 7, &ignored);
    case 'X':
    case 'x':
    case 'Z':
    case 'z':
        return take_offset(reader);
    default:
        return take_number(reader, most_digits, &ignored);
    }
}

static bool resolve(struct reader *reader)
{
    struct date date = reader->date;
    if (!calendar_is_valid((struct date){date.year, date.month, 1}) || date.day < 1 ||
        date.day > 31)
        return false;
    int length = calendar_month_length(date.year, date.month);
    reader->reading.is_short_month = date.day > length;
    date.day = date.day < length ? date.day : length;
    int64_t days = calendar_days(date);
    if (reader->day_of_year) {
        days = calendar_days((struct date){date.year, 1, 1}) + reader->day_of_year - 1;
        if (days > calendar_days((struct date){date.year, 12, 31}))
            return false;
    }
    int hour =
        reader->has_short_hour ? reader->hour % 12 + 12 * reader->half_of_day : reader->hour % 24;
    reader->reading.wall_us = days * US_PER_DAY + hour * US_PER_HOUR +
                              reader->minute * US_PER_MINUTE + reader->second * US_PER_SECOND +
                              reader->ns / 1000;
    return true;
}

bool time_pattern_read(const struct time_pattern *pattern, struct text text,
                       struct time_reading *reading)
{
    struct reader reader = {.at = text.data, .end = text_end(text), .date = {1970, 1, 1}};
    for (size_t i = 0; i < pattern->count; i++) {
        struct time_step step = pattern->steps[i];
        if (!take_step(&reader, step,
                       step.is_packed && step.width < MOST_DIGITS ? step.width : MOST_DIGITS))
            return false;
    }
    reader.reading.is_whole = reader.at == reader.end;
    bool is_real = resolve(&reader);
    *reading = reader.reading;
    return is_real;
}
