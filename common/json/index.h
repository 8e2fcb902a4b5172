/*
 * The scanner's first pass, and its only vector code: over a whole block it marks each byte that
 * stops a string (a quote, a backslash or a control character) and checks the UTF-8.
 */
#pragma once

#include "base/buffer.h"

struct json_index {
    struct text block;
    struct buffer stops; /* a bit for each byte of the block */
    bool is_utf8;
};

/* Picks the fastest code that the processor runs, or the portable code. Call before threads start.
 */
void json_index_choose(bool portable);
const char *json_index_chosen(void);

void json_index_build(struct json_index *index, struct text block);

/* The first stop at or after `at`. The block must have one there. */
static inline const char *json_index_next_stop(const char *block, const char *stops, const char *at)
{
    for (;;) {
        size_t offset = (size_t)(at - block);
        uint64_t bits = text_load_word(stops + offset / 8) >> (offset % 8);
        if (LIKELY(bits))
            return at + __builtin_ctzll(bits);
        at += 56; /* what is left of a word after any shift */
    }
}
