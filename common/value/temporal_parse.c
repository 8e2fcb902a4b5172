/* Times as SQL and ISO 8601 spell them. */
#include "value/decimal.h"
#include "value/temporal.h"

enum {
    WORD_SIZE = sizeof(uint64_t),
    DATE_SIZE = sizeof "2020-07-31" - 1
};

struct cursor {
    const char *at;
    const char *end;
};

static inline bool take(struct cursor *cursor, char wanted)
{
    if (cursor->at == cursor->end || *cursor->at != wanted)
        return false;
    cursor->at++;
    return true;
}

static inline bool at_digit(const struct cursor *cursor)
{
    return cursor->at < cursor->end && text_is_digit(*cursor->at);
}

static inline bool take_number(struct cursor *cursor, int fewest, int most, int32_t *number)
{
    int count = 0;
    for (*number = 0; count < most && at_digit(cursor); count++)
        *number = *number * 10 + (*cursor->at++ - '0');
    return count >= fewest;
}

/* Reads `12:34:56`, with the given separator, in one step: nearly all times are made of two. */
static inline bool read_three_pairs(const char *at, char separator, int32_t pairs[3])
{
    const uint64_t separators = 0x0000FF0000FF0000;
    uint64_t expected = (0x3030303030303030 & ~separators) |
                        ((uint64_t)separator * 0x0101010101010101 & separators);
    uint64_t digits = text_load_word(at) ^ expected;
    if (((digits + 0x7676767676767676) | digits) & 0x8080808080808080 || digits & separators)
        return false;
    digits = digits * 10 + (digits >> 8);
    for (int i = 0; i < 3; i++)
        pairs[i] = (uint8_t)(digits >> (24 * i));
    return true;
}

static inline bool take_date(struct cursor *cursor, struct date *date)
{
    const char *at = cursor->at;
    int32_t pairs[3];
    if (cursor->end - at >= DATE_SIZE && text_is_digit(at[0]) && text_is_digit(at[1]) &&
        read_three_pairs(at + 2, '-', pairs)) {
        int32_t century = (at[0] - '0') * 10 + (at[1] - '0');
        *date = (struct date){century * 100 + pairs[0], pairs[1], pairs[2]};
        cursor->at += DATE_SIZE;
        return true;
    }
    return take_number(cursor, 4, 4, &date->year) && take(cursor, '-') &&
           take_number(cursor, 1, 2, &date->month) && take(cursor, '-') &&
           take_number(cursor, 1, 2, &date->day);
}

/* Digits past microseconds are dropped. */
static inline bool take_fraction(struct cursor *cursor, int64_t *us)
{
    const char *start = cursor->at;
    int32_t digits;
    if (!take_number(cursor, 1, US_DIGITS, &digits))
        return false;
    *us += digits * decimal_powers_of_ten[US_DIGITS - (cursor->at - start)];
    while (at_digit(cursor))
        cursor->at++;
    return true;
}

static ALWAYS_INLINE bool take_time_of_day(struct cursor *cursor, int64_t *us)
{
    int32_t parts[3] = {0};
    bool has_seconds = true;
    if (cursor->end - cursor->at >= WORD_SIZE && read_three_pairs(cursor->at, ':', parts)) {
        cursor->at += WORD_SIZE;
    } else {
        if (!take_number(cursor, 1, 2, &parts[0]) || !take(cursor, ':') ||
            !take_number(cursor, 1, 2, &parts[1]))
            return false;
        has_seconds = take(cursor, ':');
        if (has_seconds && !take_number(cursor, 1, 2, &parts[2]))
            return false;
    }
    *us = parts[0] * US_PER_HOUR + parts[1] * US_PER_MINUTE + parts[2] * US_PER_SECOND;
    if (has_seconds && (take(cursor, '.') || take(cursor, ',')) && !take_fraction(cursor, us))
        return false;
    return parts[0] < 24 && parts[1] < 60 && parts[2] < 60;
}

struct value temporal_parse(struct text text)
{
    if (text.size && (text_is_space(text.data[0]) || text_is_space(text.data[text.size - 1])))
        text = text_trim(text);
    struct cursor cursor = {text.data, text_end(text)};
    struct date date;
    if (!take_date(&cursor, &date) || !calendar_is_valid(date))
        return value_error();
    int64_t midnight_us = calendar_days(date) * US_PER_DAY;
    if (cursor.at == cursor.end)
        return temporal_value(VALUE_DATE, midnight_us);

    int64_t time_us;
    if (!(take(&cursor, ' ') || take(&cursor, 'T') || take(&cursor, 't')) ||
        !take_time_of_day(&cursor, &time_us))
        return value_error();
    if (cursor.at == cursor.end)
        return temporal_value(VALUE_TIMESTAMP, midnight_us + time_us);

    take(&cursor, ' ');
    struct text suffix = text_between(cursor.at, cursor.end);
    int64_t offset_us;
    if (!zone_parse_offset(suffix, &offset_us) && !text_equal(suffix, TEXT("UTC")))
        return value_error();
    return temporal_value(VALUE_INSTANT, midnight_us + time_us - offset_us);
}

struct value temporal_parse_time_of_day(struct text text)
{
    text = text_trim(text);
    struct cursor cursor = {text.data, text_end(text)};
    int64_t us;
    if (!take_time_of_day(&cursor, &us) || cursor.at != cursor.end)
        return value_error();
    return temporal_value(VALUE_TIME, us);
}
