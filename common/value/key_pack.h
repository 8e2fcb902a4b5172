/*
 * The canonical encoding of short, common values, made in registers. Writing it to memory a piece
 * at a time and reading it back as words would stall the processor for longer than all the rest.
 */
#pragma once

#include "value/decimal.h"
#include "value/key_tags.h"

enum {
    KEY_PACKED_SIZE = 15
};

/* The first byte is the lowest. A size of 0 means that the value needs key_append(). */
struct packed_key {
    unsigned __int128 bytes;
    unsigned size;
    bool is_canonical; /* as key_append() would say */
};

static ALWAYS_INLINE unsigned __int128 key_low_bytes(unsigned size)
{
    return (unsigned __int128)text_word_mask(size, 1) << 64 | text_word_mask(size, 0);
}

static ALWAYS_INLINE struct packed_key key_pack_string(struct text plain)
{
    if (plain.size > KEY_PACKED_SIZE - 2)
        return (struct packed_key){0};
    unsigned __int128 bytes =
        (unsigned __int128)text_load_word(plain.data + 8) << 64 | text_load_word(plain.data);
    bytes &= key_low_bytes((unsigned)plain.size);
    return (struct packed_key){bytes << 8 | KEY_STRING, (unsigned)plain.size + 2, true};
}

/* Ids, counts and prices: from 1 up, without an exponent, in eight bytes at most. */
static ALWAYS_INLINE struct packed_key key_pack_numeral(struct text numeral)
{
    if (numeral.size > sizeof(uint64_t) || numeral.data[0] < '1')
        return (struct packed_key){0};
    unsigned count = (unsigned)numeral.size;
    uint64_t digits = text_load_word(numeral.data);
    unsigned whole = decimal_leading_digits(digits);
    bool has_fraction = whole < count;
    if (has_fraction) {
        digits = decimal_drop_byte(digits, whole);
        if (numeral.data[whole] != '.' || decimal_leading_digits(digits) < --count)
            return (struct packed_key){0};
    } else {
        whole = count;
    }
    uint64_t values = (digits & 0x0F0F0F0F0F0F0F0F) << (64 - 8 * count);
    unsigned significant = count - (unsigned)__builtin_clzll(values) / 8;
    unsigned __int128 bytes = digits & text_word_mask(significant, 0);
    return (struct packed_key){bytes << 8 | (KEY_NUMBER - KEY_LEAST_EXPONENT + whole),
                               significant + 2, !has_fraction || significant == count};
}

static ALWAYS_INLINE struct packed_key key_pack(struct value value)
{
    if (value.type == VALUE_PLAIN)
        return key_pack_string(value_text(value));
    if (value.type == VALUE_NUMERAL)
        return key_pack_numeral(value_text(value));
    return (struct packed_key){0};
}

static ALWAYS_INLINE void key_append_packed(struct buffer *key, struct packed_key packed)
{
    memcpy(buffer_reserve(key, sizeof packed.bytes), &packed.bytes, sizeof packed.bytes);
    key->size += packed.size;
}
