/* Decimals that fit a machine word: reading and printing them, which most records need. */
#pragma once

#include "value/value.h"

enum {
    DECIMAL_MAX_SCALE = 38,
    DECIMAL_MAX_TEXT_SIZE = 48,
    DECIMAL_WORD_DIGITS = 18, /* any number of this many digits fits an int64_t */
};

extern const int64_t decimal_powers_of_ten[DECIMAL_WORD_DIGITS + 1];

/* Sets the top bit of each byte that is no digit, and may set it after a byte that is not ASCII. */
static inline uint64_t decimal_non_digits(uint64_t word)
{
    uint64_t offsets = word ^ 0x3030303030303030;
    return ((offsets + 0x7676767676767676) | offsets) & 0x8080808080808080;
}

/* How many of the word's eight bytes, from the first, are digits. */
static inline unsigned decimal_leading_digits(uint64_t word)
{
    uint64_t others = decimal_non_digits(word);
    return others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
}

/* The text is padded. */
static ALWAYS_INLINE const char *decimal_skip_digits(const char *at)
{
    unsigned count;
    while (UNLIKELY((count = decimal_leading_digits(text_load_word(at))) == 8))
        at += 8;
    return at + count;
}

/* Whether padded text has only digits. The byte after it need not be another kind. */
static ALWAYS_INLINE bool decimal_is_digits(struct text text)
{
    for (size_t at = 0; at < text.size; at += sizeof(uint64_t)) {
        size_t count = decimal_leading_digits(text_load_word(text.data + at));
        if (count < sizeof(uint64_t))
            return at + count >= text.size;
    }
    return true;
}

/* The number that eight digit values spell, by three multiplications. */
static inline int64_t decimal_from_values(uint64_t word)
{
    word = ((word * (1 + (10 << 8))) >> 8) & 0x00FF00FF00FF00FF;
    word = ((word * (1 + (100 << 16))) >> 16) & 0x0000FFFF0000FFFF;
    return (int64_t)((word * (1 + (UINT64_C(10000) << 32))) >> 32);
}

/* The number that the first 1 to 8 bytes of the word spell. */
static inline int64_t decimal_from_digits(uint64_t word, unsigned count)
{
    return decimal_from_values((word << (64 - 8 * count)) & 0x0F0F0F0F0F0F0F0F);
}

/* By number: its four digits' values. */
extern const unsigned char decimal_digits_by_number[10000][4];

/* The digits of a number below 10^8, a byte each. */
static inline uint64_t decimal_spread_digits(uint64_t number)
{
    uint32_t high;
    uint32_t low;
    memcpy(&high, decimal_digits_by_number[(uint32_t)number / 10000], sizeof high);
    memcpy(&low, decimal_digits_by_number[(uint32_t)number % 10000], sizeof low);
    return high | (uint64_t)low << 32;
}

/* A number of up to eight bytes, as digits[.digits]: what most numbers are. */
struct short_number {
    uint64_t digits; /* their values, a byte each, with the last in the top byte */
    unsigned count;  /* 0 if the text is not of that form */
    unsigned scale;
};

/* It takes no branch on the lengths, which real data makes unpredictable. The text is padded. */
static ALWAYS_INLINE struct short_number decimal_read_short(struct text text)
{
    if (text.size - 1 >= sizeof(uint64_t))
        return (struct short_number){0};
    unsigned size = (unsigned)text.size;
    uint64_t word = text_load_word(text.data) << (64 - 8 * size);
    uint64_t others = decimal_non_digits(word) & (UINT64_MAX << (64 - 8 * size));
    if (!others)
        return (struct short_number){word & 0x0F0F0F0F0F0F0F0F, size, 0};

    unsigned scale = 7 - (unsigned)__builtin_ctzll(others) / 8;
    if ((others & (others - 1)) || text.data[size - 1 - scale] != '.' || scale - 1 >= size - 2 ||
        size < 3)
        return (struct short_number){0};
    uint64_t fraction_bytes = -(others << 1);
    uint64_t digits = (word & fraction_bytes) | ((word << 8) & ~fraction_bytes);
    return (struct short_number){digits & 0x0F0F0F0F0F0F0F0F, size - 1, scale};
}

struct value decimal_parse_long(struct text text);

/*
 * Reads padded text of the form [-]digits[.digits] as a VALUE_DECIMAL. Gives VALUE_ERROR for any
 * other text, and for a number that does not fit; number_from() handles those.
 */
static ALWAYS_INLINE struct value decimal_parse(struct text text)
{
    struct short_number number = decimal_read_short(text);
    if (UNLIKELY(!number.count))
        return decimal_parse_long(text);
    return value_decimal(decimal_from_values(number.digits), number.scale);
}

/*
 * Prints a VALUE_DECIMAL plainly, without trailing zeros, and returns the end. `to` is padded and
 * has room for DECIMAL_MAX_TEXT_SIZE bytes.
 */
char *decimal_print(char *to, struct value decimal);
