/* Comparing sixteen bytes of padded text at once, on any processor. */
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/compiler.h"
#include "base/text.h"

enum {
    TEXT_BLOCK_SIZE = 64 /* the bytes whose bits fill a word */
};

/* The bytes are signed, so those past ASCII are negative. */
typedef signed char text_vector __attribute__((vector_size(16)));

static ALWAYS_INLINE text_vector text_load_vector(const char *at)
{
    text_vector bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* A bit for each byte for which a comparison held. */
static ALWAYS_INLINE uint64_t text_match_bits(text_vector matches)
{
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)matches);
#else
    /* The product gathers the top bits of a word's bytes in its last byte. */
    const uint64_t tops = 0x8080808080808080;
    const uint64_t gather = 0x0002040810204081;
    uint64_t words[2];
    memcpy(words, &matches, sizeof words);
    return (words[0] & tops) * gather >> 56 | (words[1] & tops) * gather >> 56 << 8;
#endif
}
