/*
 * The scanner's first pass, and its only vector code: over a whole block it marks each byte that
 * stops a string (a quote, a backslash or a control character) and checks the UTF-8.
 */
#pragma once

#include "base/buffer.h"

struct json_index {
    struct text block;
    struct buffer stops; /* a bit for each byte, from the multiple of 8 at or before the block */
    bool is_utf8;
};

/* Picks the fastest code that the processor runs, or the portable code. Call before threads start.
 */
void json_index_choose(bool portable);
const char *json_index_chosen(void);

void json_index_build(struct json_index *index, struct text text);

/* The bitmap, shifted so that a byte's address finds its bit with no need for the block's. */
struct json_stops {
    uintptr_t origin;
};

static inline struct json_stops json_index_stops(const struct json_index *index)
{
    return (struct json_stops){(uintptr_t)index->stops.data - (uintptr_t)index->block.data / 8};
}

/* The first stop at or after `at`. The block must have one there. */
static ALWAYS_INLINE const char *json_next_stop(struct json_stops stops, const char *at)
{
    for (;;) {
        uintptr_t address = (uintptr_t)at;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the sum is back inside the bitmap
        uint64_t bits = text_load_word((const char *)(stops.origin + address / 8)) >> (address % 8);
        if (LIKELY(bits))
            return at + (unsigned)__builtin_ctzll(bits);
        at += 56; /* what is left of a word after any shift */
    }
}
