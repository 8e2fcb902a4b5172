/*
 * One SQL value, small enough to travel in two registers.
 *
 * Values from the input stay as the bytes they came in until something computes with them. Their
 * text is borrowed, and always padded (see base/text.h): never point a value at a C literal.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/text_vector.h"

enum {
    VALUE_MAX_TEXT_SIZE = 64 << 20,
    VALUE_MAX_DEPTH = 256
};

enum value_type {
    VALUE_NULL,
    VALUE_BOOLEAN, /* integer: 0 or 1 */

    VALUE_NUMERAL, /* text: a JSON number, from the input or too wide for a decimal */
    VALUE_DECIMAL, /* integer / 10^scale */
    VALUE_DOUBLE,  /* real */

    VALUE_PLAIN,   /* text: a string that JSON spells without escapes */
    VALUE_ESCAPED, /* text: what stood between a string's quotes, escapes included */
    VALUE_STRING,  /* text: any UTF-8 */

    VALUE_DATE,      /* integer: midnight of that day, counted as a timestamp */
    VALUE_TIME,      /* integer: microseconds since midnight */
    VALUE_TIMESTAMP, /* integer: local time with no zone, in microseconds since 1970 */
    VALUE_INSTANT,   /* integer: microseconds since 1970 in UTC */
    VALUE_INTERVAL,  /* integer: microseconds */
    VALUE_MONTHS,    /* integer: an interval of calendar months */

    VALUE_ARRAY,  /* text: valid JSON */
    VALUE_OBJECT, /* text: valid JSON */

    VALUE_ERROR, /* no value: the call failed and filled in its error */
};

struct value {
    union {
        const char *text;
        int64_t integer;
        double real;
    };
    union {
        uint32_t size;
        uint32_t scale;
    };
    enum value_type type;
};

static inline struct value value_null(void)
{
    return (struct value){.type = VALUE_NULL};
}

static inline struct value value_error(void)
{
    return (struct value){.type = VALUE_ERROR};
}

static inline struct value value_boolean(bool truth)
{
    return (struct value){.integer = truth, .type = VALUE_BOOLEAN};
}

static inline struct value value_decimal(int64_t coefficient, uint32_t scale)
{
    return (struct value){.integer = coefficient, .scale = scale, .type = VALUE_DECIMAL};
}

static inline struct value value_integer(int64_t integer)
{
    return value_decimal(integer, 0);
}

static inline struct value value_double(double real)
{
    return (struct value){.real = real, .type = VALUE_DOUBLE};
}

static inline struct value value_of_text(enum value_type type, struct text text)
{
    return (struct value){.text = text.data, .size = (uint32_t)text.size, .type = type};
}

static inline struct text value_text(struct value value)
{
    return (struct text){value.text, value.size};
}

static inline bool value_is_number(struct value value)
{
    return value.type >= VALUE_NUMERAL && value.type <= VALUE_DOUBLE;
}

static inline bool value_is_string(struct value value)
{
    return value.type >= VALUE_PLAIN && value.type <= VALUE_STRING;
}

static inline bool value_is_temporal(struct value value)
{
    return value.type >= VALUE_DATE && value.type <= VALUE_MONTHS;
}

static inline bool value_is_nested(struct value value)
{
    return value.type == VALUE_ARRAY || value.type == VALUE_OBJECT;
}

/* Sets the top bit of each byte that JSON would escape: a quote, a backslash or a control. */
static inline uint64_t value_special_bytes(uint64_t word)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t low = word & (0x7F * ones);
    uint64_t not_control = low + 0x60 * ones;
    uint64_t not_quote = (low ^ ('"' * ones)) + 0x7F * ones;
    uint64_t not_backslash = (low ^ ('\\' * ones)) + 0x7F * ones;
    return ~((not_control & not_quote & not_backslash) | word) & (0x80 * ones);
}

/* The first such byte of padded text that is sure to have one. */
static inline const char *value_find_special(const char *at)
{
    for (;; at += sizeof(text_vector)) {
        text_vector bytes = text_load_vector(at);
        uint64_t special =
            text_match_bits(((bytes & ~0x1F) == 0) | (bytes == '"') | (bytes == '\\'));
        if (special)
            return at + __builtin_ctzll(special);
    }
}

/* Decodes a valid JSON string's body, which never makes it longer. Returns the end. */
char *value_unescape(char *to, struct text escaped);

/* The characters of a string value of any of the three kinds. */
static inline struct text value_string(struct value string, struct arena *arena)
{
    if (string.type != VALUE_ESCAPED)
        return value_text(string);
    char *decoded = arena_alloc(arena, string.size);
    return text_between(decoded, value_unescape(decoded, value_text(string)));
}

/* Appends the value as JSON. What came from the input keeps its bytes. */
void value_write(struct buffer *out, struct value value);

/* Appends any bytes as a JSON string; those that are not UTF-8 become U+FFFD. */
void value_write_string(struct buffer *out, struct text text);

/* The start of the value as JSON, for a message. */
struct excerpt value_excerpt(struct value value);
