#include "value/number/decimal.h"

static const uint64_t ascii_zeros = 0x3030303030303030;
static const uint64_t eight_digit_limit = 100000000;

const int64_t decimal_powers_of_ten[] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
    100000000000000000,
    1000000000000000000,
};

/* clang-format off */
#define ONES(a, b, c) \
    {a, b, c, 0}, {a, b, c, 1}, {a, b, c, 2}, {a, b, c, 3}, {a, b, c, 4}, \
    {a, b, c, 5}, {a, b, c, 6}, {a, b, c, 7}, {a, b, c, 8}, {a, b, c, 9}
#define TENS(a, b) \
    ONES(a, b, 0), ONES(a, b, 1), ONES(a, b, 2), ONES(a, b, 3), ONES(a, b, 4), \
    ONES(a, b, 5), ONES(a, b, 6), ONES(a, b, 7), ONES(a, b, 8), ONES(a, b, 9)
#define HUNDREDS(a) \
    TENS(a, 0), TENS(a, 1), TENS(a, 2), TENS(a, 3), TENS(a, 4), \
    TENS(a, 5), TENS(a, 6), TENS(a, 7), TENS(a, 8), TENS(a, 9)

const unsigned char decimal_digits_by_number[10000][4] = {
    HUNDREDS(0), HUNDREDS(1), HUNDREDS(2), HUNDREDS(3), HUNDREDS(4),
    HUNDREDS(5), HUNDREDS(6), HUNDREDS(7), HUNDREDS(8), HUNDREDS(9),
};
/* clang-format on */

/* Adds a run of digits to the right of `magnitude`. Returns its end, or NULL on overflow. */
static const char *read_digits(const char *at, const char *end, int64_t *magnitude)
{
    while (at < end) {
        uint64_t word = text_load_word(at);
        unsigned count = decimal_leading_digits(word);
        if (count > end - at)
            count = (unsigned)(end - at);
        if (count == 0)
            break;
        if (__builtin_mul_overflow(*magnitude, decimal_powers_of_ten[count], magnitude) ||
            __builtin_add_overflow(*magnitude, decimal_from_digits(word, count), magnitude))
            return NULL;
        at += count;
        if (count < 8)
            break;
    }
    return at;
}

static NEVER_INLINE struct value parse_any(struct text text)
{
    const char *end = text_end(text);
    bool is_negative = text.size && text.data[0] == '-';
    const char *start = text.data + is_negative;
    int64_t magnitude = 0;
    const char *point = read_digits(start, end, &magnitude);
    if (!point || point == start)
        return value_error();

    ptrdiff_t scale = 0;
    if (point < end) {
        scale = end - point - 1;
        if (*point != '.' || scale == 0 || scale > DECIMAL_MAX_SCALE ||
            read_digits(point + 1, end, &magnitude) != end)
            return value_error();
    }
    return value_decimal(is_negative ? -magnitude : magnitude, (uint32_t)scale);
}

/* Most long numbers are ids and Unix timestamps, which two overlapping words cover. */
struct value decimal_parse_long(struct text text)
{
    const size_t word_size = sizeof(uint64_t);
    if (text.size <= word_size || text.size > 2 * word_size)
        return parse_any(text);
    uint64_t head = text_load_word(text.data);
    uint64_t tail = text_load_word(text_end(text) - word_size);
    if (decimal_non_digits(head) | decimal_non_digits(tail))
        return parse_any(text);
    int64_t high = decimal_from_digits(head, (unsigned)(text.size - word_size));
    return value_integer(high * (int64_t)eight_digit_limit + decimal_from_digits(tail, word_size));
}

static inline char *put_digits(char *to, uint64_t digits, unsigned count)
{
    digits += ascii_zeros;
    memcpy(to, &digits, sizeof digits);
    return to + count;
}

static inline char *print_short(char *to, uint64_t number)
{
    uint64_t digits = decimal_spread_digits(number);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    return put_digits(to, digits >> (8 * zeros), 8 - zeros);
}

static NEVER_INLINE char *print_long(char *to, uint64_t number)
{
    uint64_t high = number / eight_digit_limit;
    if (high < eight_digit_limit) {
        to = print_short(to, high);
    } else {
        to = print_short(to, high / eight_digit_limit);
        to = put_digits(to, decimal_spread_digits(high % eight_digit_limit), 8);
    }
    return put_digits(to, decimal_spread_digits(number % eight_digit_limit), 8);
}

static ALWAYS_INLINE char *print_whole(char *to, uint64_t number)
{
    return number < eight_digit_limit ? print_short(to, number) : print_long(to, number);
}

/* With a scale below 8 the point falls among the last eight digits, so nothing need be divided. */
static inline char *print_small_scale(char *to, uint64_t magnitude, uint32_t scale)
{
    uint64_t digits = decimal_spread_digits(magnitude % eight_digit_limit);
    unsigned whole_count = 8 - scale;
    unsigned zeros = 0;
    if (magnitude >= eight_digit_limit)
        to = print_whole(to, magnitude / eight_digit_limit);
    else
        zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 8 * (whole_count - 1)) / 8;
    to = put_digits(to, digits >> 8 * zeros, whole_count - zeros);

    uint64_t fraction = digits >> 8 * whole_count;
    unsigned count = 8 - (unsigned)__builtin_clzll(fraction << 8 | 1) / 8; /* with the point */
    *to = '.';
    put_digits(to + 1, fraction, 0);
    return to + (fraction ? count : 0);
}

/* The digits of a word of decimal_spread_digits() that is not zero, less the trailing zeros. */
static inline char *put_last_digits(char *to, uint64_t digits)
{
    return put_digits(to, digits, 8 - (unsigned)__builtin_clzll(digits) / 8);
}

/* A fraction that is not zero, as `scale` digits less the trailing zeros. */
static char *print_fraction(char *to, uint64_t fraction, uint32_t scale)
{
    const uint32_t two_words = 16;
    if (scale <= two_words) {
        fraction *= (uint64_t)decimal_powers_of_ten[two_words - scale];
    } else {
        /* At most three digits come before the last sixteen, and zeros before those. */
        uint64_t head = decimal_spread_digits(fraction / (eight_digit_limit * eight_digit_limit));
        fraction %= eight_digit_limit * eight_digit_limit;
        uint32_t count = scale - two_words;
        for (; count > 8; count--)
            *to++ = '0';
        head >>= 8 * (8 - count);
        if (!fraction)
            return put_last_digits(to, head);
        to = put_digits(to, head, count);
    }
    uint64_t high = decimal_spread_digits(fraction / eight_digit_limit);
    uint64_t low = decimal_spread_digits(fraction % eight_digit_limit);
    return low ? put_last_digits(put_digits(to, high, 8), low) : put_last_digits(to, high);
}

char *decimal_print(char *to, struct value decimal)
{
    uint64_t magnitude = (uint64_t)decimal.integer;
    if (decimal.integer < 0) {
        *to++ = '-';
        magnitude = -magnitude;
    }
    if (decimal.scale == 0)
        return print_whole(to, magnitude);
    if (decimal.scale < 8)
        return print_small_scale(to, magnitude, decimal.scale);

    uint64_t whole = 0;
    uint64_t fraction = magnitude;
    if (decimal.scale <= DECIMAL_WORD_DIGITS) {
        whole = magnitude / (uint64_t)decimal_powers_of_ten[decimal.scale];
        fraction = magnitude % (uint64_t)decimal_powers_of_ten[decimal.scale];
    }
    to = print_whole(to, whole);
    if (fraction == 0)
        return to;
    *to++ = '.';
    return print_fraction(to, fraction, decimal.scale);
}
