#include "json/index.h"

#include "base/utf8.h"
#include "value/value.h"

enum {
    STRIDE = 64
};

struct kernel {
    const char *name;
    /* Fills a word of `stops` for each stride. Returns whether any byte was not ASCII. */
    bool (*mark_stops)(const char *text, size_t strides, uint64_t *stops);
    bool (*is_utf8)(struct text text);
};

static bool mark_stops_portable(const char *text, size_t strides, uint64_t *stops)
{
    const uint64_t gather_top_bits = 0x0002040810204081;
    uint64_t all_bytes = 0;
    for (size_t i = 0; i < strides; i++) {
        uint64_t bits = 0;
        for (size_t offset = 0; offset < STRIDE; offset += 8) {
            uint64_t word = text_load_word(text + i * STRIDE + offset);
            bits |= (value_special_bytes(word) * gather_top_bits >> 56) << offset;
            all_bytes |= word;
        }
        stops[i] = bits;
    }
    return all_bytes & 0x8080808080808080;
}

static bool is_utf8_portable(struct text text)
{
    return utf8_valid_size(text) == text.size;
}

static const struct kernel portable_kernel = {"portable", mark_stops_portable, is_utf8_portable};
static const struct kernel *kernel = &portable_kernel;

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

typedef unsigned char byte_vector __attribute__((vector_size(32)));

static inline AVX2 byte_vector load_vector(const char *at)
{
    return (byte_vector)_mm256_loadu_si256((const void *)at);
}

static inline AVX2 uint64_t top_bits(byte_vector bytes)
{
    return (uint32_t)_mm256_movemask_epi8((__m256i)bytes);
}

static inline AVX2 uint64_t stop_bits(byte_vector bytes)
{
    /* Flipping one bit moves the quote next to the controls, so one test finds both. */
    return top_bits((byte_vector)(((bytes ^ 2) <= 0x20) | (bytes == '\\')));
}

static AVX2 bool mark_stops_avx2(const char *text, size_t strides, uint64_t *stops)
{
    byte_vector all_bytes = {0};
    for (size_t i = 0; i < strides; i++) {
        byte_vector low = load_vector(text + i * STRIDE);
        byte_vector high = load_vector(text + i * STRIDE + sizeof low);
        stops[i] = stop_bits(low) | stop_bits(high) << 32;
        all_bytes |= low | high;
    }
    return top_bits(all_bytes);
}

enum {
    LOOK_BACK = UTF8_MAX_SIZE - 1
};

/* Sequences of the right shape that are still wrong, told by their first byte and a half. */
enum {
    BAD_C0 = 1,  /* and C1: always overlong */
    BAD_E0 = 2,  /* overlong */
    BAD_ED = 4,  /* a surrogate */
    BAD_F0 = 8,  /* overlong */
    BAD_F4 = 16, /* past U+10FFFF */
    BAD_F5 = 32, /* to FF: never used */
};

/* A sequence is wrong if all three tables agree on a reason. */
static const unsigned char by_lead_high[16] = {
    [0xC] = BAD_C0, [0xE] = BAD_E0 | BAD_ED, [0xF] = BAD_F0 | BAD_F4 | BAD_F5};
static const unsigned char by_lead_low[16] = {BAD_C0 | BAD_E0 | BAD_F0,
                                              BAD_C0,
                                              0,
                                              0,
                                              BAD_F4,
                                              BAD_F5,
                                              BAD_F5,
                                              BAD_F5,
                                              BAD_F5,
                                              BAD_F5,
                                              BAD_F5,
                                              BAD_F5,
                                              BAD_F5,
                                              BAD_F5 | BAD_ED,
                                              BAD_F5,
                                              BAD_F5};
static const unsigned char by_next_high[16] = {
    [0x8] = BAD_C0 | BAD_F5 | BAD_E0 | BAD_F0,
    [0x9] = BAD_C0 | BAD_F5 | BAD_E0 | BAD_F4,
    [0xA] = BAD_C0 | BAD_F5 | BAD_ED | BAD_F4,
    [0xB] = BAD_C0 | BAD_F5 | BAD_ED | BAD_F4,
};

static inline AVX2 byte_vector look_up(const unsigned char *table, byte_vector nibbles)
{
    __m256i twice = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table));
    return (byte_vector)_mm256_shuffle_epi8(twice, (__m256i)nibbles);
}

/* The top bit is set in each byte that is `least` or more. */
static inline AVX2 byte_vector at_least(const char *at, unsigned char least)
{
    return (byte_vector)_mm256_subs_epu8((__m256i)load_vector(at),
                                         _mm256_set1_epi8((char)(least - 0x80)));
}

/* Checks 32 bytes, each by the three before it. A non-zero byte marks an error. */
static inline AVX2 byte_vector utf8_faults(const char *at)
{
    byte_vector byte = load_vector(at);
    byte_vector lead = load_vector(at - 1);
    byte_vector must_continue =
        at_least(at - 1, 0xC0) | at_least(at - 2, 0xE0) | at_least(at - 3, 0xF0);
    byte_vector continues = byte & ~(byte + byte);
    return ((must_continue ^ continues) & 0x80) |
           (look_up(by_lead_high, lead >> 4) & look_up(by_lead_low, lead & 0xF) &
            look_up(by_next_high, byte >> 4));
}

/* The same near either end of the text, with zeros in place of what lies outside it. */
static AVX2 byte_vector utf8_faults_at_edge(struct text text, size_t offset)
{
    char copy[LOOK_BACK + sizeof(byte_vector)] = {0};
    size_t before = offset ? LOOK_BACK : 0;
    size_t after =
        text.size - offset < sizeof(byte_vector) ? text.size - offset : sizeof(byte_vector);
    memcpy(copy + LOOK_BACK - before, text.data + offset - before, before + after);
    return utf8_faults(copy + LOOK_BACK);
}

static AVX2 bool is_utf8_avx2(struct text text)
{
    byte_vector faults = utf8_faults_at_edge(text, 0);
    size_t offset = sizeof faults;
    for (; offset + sizeof faults <= text.size; offset += sizeof faults)
        faults |= utf8_faults(text.data + offset);
    if (offset <= text.size)
        faults |= utf8_faults_at_edge(text, offset);
    return _mm256_testz_si256((__m256i)faults, (__m256i)faults);
}

static const struct kernel *best_kernel(void)
{
    static const struct kernel avx2_kernel = {"avx2", mark_stops_avx2, is_utf8_avx2};
    return __builtin_cpu_supports("avx2") ? &avx2_kernel : &portable_kernel;
}
#else
static const struct kernel *best_kernel(void)
{
    return &portable_kernel;
}
#endif

void json_index_choose(bool portable)
{
    kernel = portable ? &portable_kernel : best_kernel();
}

const char *json_index_chosen(void)
{
    return kernel->name;
}

void json_index_build(struct json_index *index, struct text text)
{
    index->block = text;
    struct text block = text_between(text.data - (uintptr_t)text.data % 8, text_end(text));
    size_t strides = block.size / STRIDE;
    uint64_t *stops = (void *)buffer_reserve(&index->stops, (strides + 3) * sizeof *stops);
    char tail[STRIDE] = {0};
    if (block.size % STRIDE)
        memcpy(tail, block.data + strides * STRIDE, block.size % STRIDE);

    bool has_wide_characters = kernel->mark_stops(block.data, strides, stops);
    has_wide_characters |= kernel->mark_stops(tail, 1, stops + strides);
    stops[strides + 1] = stops[strides + 2] = UINT64_MAX;
    index->is_utf8 = !has_wide_characters || kernel->is_utf8(text);
}
