/* Java's date patterns, such as `yyyy-MM-dd HH:mm:ss.SSS`, with English names and US weeks. */
#pragma once

#include "value/temporal.h"

enum {
    TIME_PATTERN_SHORT_NAME_SIZE = 3
};

struct time_step {
    char letter;    /* or 0 for literal text */
    bool is_packed; /* a number follows at once, as in yyyyMMdd, so only its width ends it */
    uint32_t width;
    const char *text;
};

struct time_pattern {
    struct time_step *steps;
    size_t count;
    size_t longest_text;
    bool is_plain; /* what it prints needs no escapes in JSON */
};

extern const char *const time_pattern_months[12];
extern const char *const time_pattern_weekdays[7]; /* from Monday */

/* It borrows the padded text. Returns NULL with an error. */
const struct time_pattern *time_pattern_compile(struct text text, struct arena *arena,
                                                struct error *error);

/* `to` is padded and has room for the pattern's longest text. Returns the end. */
char *time_pattern_print(const struct time_pattern *pattern, char *to, struct value time);

struct time_reading {
    int64_t wall_us;
    int64_t offset_us;
    bool has_offset;
    bool is_whole;       /* no text was left over */
    bool is_short_month; /* it lacks the day, 29 to 31, so its last day was taken */
};

/* Reads the start of the text. What the pattern leaves out is taken from 1970-01-01 00:00:00. */
bool time_pattern_read(const struct time_pattern *pattern, struct text text,
                       struct time_reading *reading);
