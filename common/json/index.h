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

/* A bit for each byte from `start` on: 56 of them, or a few more. */
struct json_window {
    const char *start;
    uint64_t bits;
};

static ALWAYS_INLINE struct json_window json_window_at(struct json_stops stops, const char *at)
{
    uintptr_t address = (uintptr_t)at;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the sum is back inside the bitmap
    const char *word = (const char *)(stops.origin + address / 8);
    return (struct json_window){at, text_load_word(word) >> (address % 8)};
}

/* The first stop at or after `at`. The block must have one there. */
static ALWAYS_INLINE const char *json_next_stop(struct json_stops stops, const char *at)
{
    for (;;) {
        uint64_t bits = json_window_at(stops, at).bits;
        if (LIKELY(bits))
            return at + (unsigned)__builtin_ctzll(bits);
        at += 56; /* what is left of a word after any shift */
    }
}

/* The same for a string of middling length, on which the loop's end could not be predicted. */
static ALWAYS_INLINE const char *json_next_far_stop(struct json_stops stops, const char *at)
{
    const unsigned step = 56;
    uint64_t near = json_window_at(stops, at).bits;
    uint64_t far = json_window_at(stops, at + step).bits;
    if (UNLIKELY(!(near | far)))
        return json_next_stop(stops, at + 2 * step);
    const uint64_t last_bit = UINT64_C(1) << 63;
    unsigned beyond = (step + (unsigned)__builtin_ctzll(far | last_bit)) & -(unsigned)!near;
    return at + (((unsigned)__builtin_ctzll(near | last_bit) & -(unsigned)!!near) | beyond);
}

/*
 * The same for one string after another. It looks first in the window of the string before, which
 * has been loaded meanwhile, and so the search for each string's end waits less for the last one's.
 */
static ALWAYS_INLINE const char *json_next_stop_in(struct json_window *window,
                                                   struct json_stops stops, const char *at)
{
    size_t distance = (size_t)(at - window->start);
    uint64_t bits = window->bits >> (distance % 64);
    *window = json_window_at(stops, at);
    if (LIKELY(distance < 64 && bits))
        return at + (unsigned)__builtin_ctzll(bits);
    return json_next_stop(stops, at);
}
