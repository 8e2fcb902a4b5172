/* From the canonical encoding back to values. */
#include "value/key.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>

#include "value/key_tags.h"
#include "value/number/decimal.h"

/* Room for a sign, a point, and the zeros or the exponent that go with the digits. */
enum {
    NUMERAL_OVERHEAD = KEY_GREATEST_EXPONENT + 8
};

static struct value read_escaped_string(const char **key, struct arena *arena)
{
    const char *start = *key;
    const char *end = start + strlen(start);
    char *decoded = arena_alloc(arena, (size_t)(end - start));
    char *to = decoded;
    for (const char *at = start; at < end; at++) {
        bool is_escaped = *at == KEY_ESCAPE;
        at += is_escaped;
        *to++ = (char)(*at - is_escaped);
    }
    *key = end + 1;
    return value_of_text(VALUE_STRING, text_between(decoded, to));
}

/* `flip` undoes the inversion of a negative number. */
static char *copy_digits(char *to, const char *from, size_t count, char flip)
{
    for (size_t i = 0; i < count; i++)
        *to++ = (char)(from[i] ^ flip);
    return to;
}

static char *put_zeros(char *to, size_t count)
{
    return (char *)memset(to, '0', count) + count;
}

static char *format_plain(char *to, struct text digits, char flip, int64_t exponent)
{
    if (exponent <= 0) {
        to = put_zeros(stpcpy(to, "0."), (size_t)-exponent);
        return copy_digits(to, digits.data, digits.size, flip);
    }
    size_t whole = (size_t)exponent;
    if (whole >= digits.size)
        return put_zeros(copy_digits(to, digits.data, digits.size, flip), whole - digits.size);
    to = copy_digits(to, digits.data, whole, flip);
    *to++ = '.';
    return copy_digits(to, digits.data + whole, digits.size - whole, flip);
}

static struct value read_number(unsigned tag, const char **key, struct arena *arena)
{
    bool is_negative = tag < KEY_ZERO;
    char flip = (char)(is_negative ? ~0 : 0);
    if (is_negative)
        tag = 2 * KEY_ZERO - tag;
    int64_t exponent = (int64_t)tag - KEY_NUMBER + KEY_LEAST_EXPONENT;
    bool is_usual = tag != KEY_TINY_NUMBER && tag != KEY_HUGE_NUMBER;
    if (!is_usual) {
        uint64_t stored = be64toh(text_load_word(*key));
        exponent = (int64_t)(is_negative ? ~stored : stored);
        *key += KEY_EXPONENT_SIZE;
    }
    /* In a sort key, other bytes than KEY_END may follow a positive number's digits. */
    struct text digits =
        text_between(*key, is_negative ? strchr(*key, ~KEY_END) : decimal_skip_digits(*key));
    *key = text_end(digits) + 1;

    char *start = arena_alloc(arena, digits.size + NUMERAL_OVERHEAD);
    *start = '-';
    char *to = format_plain(start + is_negative, digits, flip, is_usual ? exponent : 1);
    if (!is_usual)
        to += snprintf(to, NUMERAL_OVERHEAD / 2, "e%" PRId64, exponent - 1);
    return value_of_text(VALUE_NUMERAL, text_between(start, to));
}

static struct value read_container(enum value_type type, const char **key, struct arena *arena)
{
    struct buffer json = {0};
    buffer_append_byte(&json, type == VALUE_ARRAY ? '[' : '{');
    for (size_t i = 0; **key != KEY_END; i++) {
        if (i)
            buffer_append_byte(&json, type == VALUE_OBJECT && i % 2 ? ':' : ',');
        value_write(&json, key_read(key, arena));
    }
    ++*key;
    buffer_append_byte(&json, type == VALUE_ARRAY ? ']' : '}');
    struct value container = value_of_text(type, arena_copy(arena, buffer_text(&json)));
    buffer_release(&json);
    return container;
}

static NEVER_INLINE struct value read_any(const char **key, struct arena *arena)
{
    unsigned tag = (unsigned char)*(*key)++;
    switch (tag) {
    case KEY_STRING:
        return read_escaped_string(key, arena);
    case KEY_NULL:
        return value_null();
    case KEY_FALSE:
    case KEY_TRUE:
        return value_boolean(tag == KEY_TRUE);
    case KEY_ZERO:
        return value_integer(0);
    case KEY_ARRAY:
        return read_container(VALUE_ARRAY, key, arena);
    case KEY_OBJECT:
        return read_container(VALUE_OBJECT, key, arena);
    default:
        return read_number(tag, key, arena);
    }
}

/* Ids and counts, of up to eight digits with the zeros that the encoding leaves out. */
static inline struct value read_short_integer(const char **key, unsigned size, struct arena *arena)
{
    uint64_t word = text_load_word(*key + 1);
    unsigned count = decimal_leading_digits(word);
    if (UNLIKELY(count > size || text_is_digit((*key)[count + 1])))
        return read_any(key, arena);
    *key += count + 2;
    word = (word & text_word_mask(count, 0)) | 0x3030303030303030;
    char *text = memcpy(arena_alloc(arena, sizeof word + 1), &word, sizeof word);
    return value_of_text(VALUE_NUMERAL, (struct text){text, size});
}

struct value key_read(const char **key, struct arena *arena)
{
    unsigned exponent = (unsigned char)**key - (KEY_NUMBER - KEY_LEAST_EXPONENT);
    if (exponent - 1 < sizeof(uint64_t))
        return read_short_integer(key, exponent, arena);
    const char *start = *key + 1;
    const char *end = (unsigned char)**key == KEY_STRING ? value_find_special(start) : NULL;
    if (!end || *end != KEY_END)
        return read_any(key, arena);
    *key = end + 1;
    return value_of_text(VALUE_PLAIN, text_between(start, end));
}
