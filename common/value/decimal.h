/* Decimals that fit a machine word: reading and printing them, which most records need. */
#pragma once

#include "value/value.h"

enum {
    DECIMAL_MAX_SCALE = 38,
    DECIMAL_MAX_TEXT_SIZE = 48,
    DECIMAL_WORD_DIGITS = 18, /* any number of this many digits fits an int64_t */
};

extern const int64_t decimal_powers_of_ten[DECIMAL_WORD_DIGITS + 1];

/* How many of the word's eight bytes, from the first, are digits. */
static inline unsigned decimal_leading_digits(uint64_t word)
{
    uint64_t offsets = word ^ 0x3030303030303030;
    uint64_t others = ((offsets + 0x7676767676767676) | offsets) & 0x8080808080808080;
    return others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
}

/* The number that the first 1 to 8 bytes of the word spell, by three multiplications. */
static inline int64_t decimal_from_digits(uint64_t word, unsigned count)
{
    word = (word << (64 - 8 * count)) & 0x0F0F0F0F0F0F0F0F;
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    return (int64_t)((word * 10000 + (word >> 32)) & 0xFFFFFFFF);
}

/* The word without its byte at `position`, which is below 8: how a decimal point is taken out. */
static inline uint64_t decimal_drop_byte(uint64_t word, unsigned position)
{
    uint64_t before = (UINT64_C(1) << (8 * position)) - 1;
    return (word & before) | ((word >> 8) & ~before);
}

struct value decimal_parse_long(struct text text);

/*
 * Reads padded text of the form [-]digits[.digits] as a VALUE_DECIMAL. Gives VALUE_ERROR for any
 * other text, and for a number that does not fit; number_from() handles those.
 */
static ALWAYS_INLINE struct value decimal_parse(struct text text)
{
    /* Up to eight bytes take no branch on their length, which real data makes unpredictable. */
    if (text.size - 1 >= 8)
        return decimal_parse_long(text);
    unsigned size = (unsigned)text.size;
    uint64_t word = text_load_word(text.data);
    unsigned whole = decimal_leading_digits(word);
    if (whole >= size)
        return value_integer(decimal_from_digits(word, size));

    uint64_t digits = decimal_drop_byte(word, whole);
    if (text.data[whole] != '.' || whole == 0 || whole + 1 == size ||
        decimal_leading_digits(digits) < size - 1)
        return decimal_parse_long(text);
    return value_decimal(decimal_from_digits(digits, size - 1), size - 1 - whole);
}

/*
 * Prints a VALUE_DECIMAL plainly, without trailing zeros, and returns the end. `to` is padded and
 * has room for DECIMAL_MAX_TEXT_SIZE bytes.
 */
char *decimal_print(char *to, struct value decimal);
