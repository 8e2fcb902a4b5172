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

/* Judges 32 bytes, each by the three before it. */
static inline AVX2 byte_vector utf8_faults(const char *at)
{
    byte_vector byte = load_vector(at);
    byte_vector previous = load_vector(at - 1);
    byte_vector must_continue = (byte_vector)((previous >= 0xC0) | (load_vector(at - 2) >= 0xE0) |
                                              (load_vector(at - 3) >= 0xF0));
    byte_vector continues = (byte_vector)((byte & 0xC0) == 0x80);
    byte_vector is_never_used = (byte_vector)(((byte & 0xFE) == 0xC0) | (byte >= 0xF5));
    byte_vector is_overlong = (byte_vector)(((previous == 0xE0) & (byte <= 0x9F)) |
                                            ((previous == 0xF0) & (byte <= 0x8F)));
    byte_vector is_no_character = (byte_vector)(((previous == 0xED) & (byte >= 0xA0)) |
                                                ((previous == 0xF4) & (byte >= 0x90)));
    return (must_continue ^ continues) | is_never_used | is_overlong | is_no_character;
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
    return !top_bits(faults);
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
    uint64_t *stops = (void *)buffer_reserve(&index->stops, (strides + 2) * sizeof *stops);
    char tail[STRIDE] = {0};
    if (block.size % STRIDE)
        memcpy(tail, block.data + strides * STRIDE, block.size % STRIDE);

    bool has_wide_characters = kernel->mark_stops(block.data, strides, stops);
    has_wide_characters |= kernel->mark_stops(tail, 1, stops + strides);
    stops[strides + 1] = UINT64_MAX;
    index->is_utf8 = !has_wide_characters || kernel->is_utf8(text);
}
