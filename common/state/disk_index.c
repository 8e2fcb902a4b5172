#include "state/disk_index.h"

#include <stdlib.h>

#include "base/memory.h"

enum {
    HASH_BITS = 32,
    SMALL_BLOCK = 64,   /* buckets, for one pair */
    LARGE_BLOCK = 8192, /* for a pass in order */
    FIRST_BITS = 13,    /* one large block */
    LEAST_PAIRS_PER_LARGE_BLOCK = 16,
    HOMES_PER_FILTER_WORD = 16,
};

struct disk_index {
    struct spill_file file;
    unsigned bits;
    size_t count;
    struct region filter; /* no data if it would be too large */
    size_t most_filter_size;

    uint32_t block_size; /* of the next window */
    uint32_t window_start;
    uint32_t window_size;
    bool is_window_dirty;
    struct bucket window[LARGE_BLOCK];
};

static uint32_t mask_of(const struct disk_index *index)
{
    return UINT32_MAX >> (HASH_BITS - index->bits);
}

static uint32_t home_of(const struct disk_index *index, uint32_t hash)
{
    return hash >> (HASH_BITS - index->bits);
}

static uint64_t *filter_word(const struct disk_index *index, uint32_t hash)
{
    return (uint64_t *)(void *)index->filter.data + home_of(index, hash) / HOMES_PER_FILTER_WORD;
}

/* The top of the hash has chosen the word, so the product brings in the rest of it. */
static uint64_t filter_bits(uint32_t hash)
{
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    uint64_t mixed = hash * golden_ratio;
    uint64_t bits = 0;
    for (int i = 0; i < 4; i++, mixed <<= 6)
        bits |= UINT64_C(1) << (mixed >> 58);
    return bits;
}

static NEVER_INLINE void move_window(struct disk_index *index, uint32_t position)
{
    const size_t unit = sizeof(struct bucket);
    if (index->is_window_dirty)
        spill_file_write(&index->file, index->window_start * unit, index->window,
                         index->window_size * unit);
    index->is_window_dirty = false;
    index->window_size = index->block_size;
    index->window_start = position & ~(index->block_size - 1);
    spill_file_read(&index->file, index->window_start * unit, index->window,
                    index->window_size * unit);
}

static inline struct bucket *bucket_at(struct disk_index *index, uint32_t position)
{
    position &= mask_of(index);
    if (position - index->window_start >= index->window_size)
        move_window(index, position);
    return &index->window[position - index->window_start];
}

static void put(struct disk_index *index, uint32_t position, struct bucket pair)
{
    *bucket_at(index, position) = pair;
    index->is_window_dirty = true;
}

/* The position of the pair, or of the empty bucket where it belongs. */
static uint32_t find(struct disk_index *index, struct bucket pair)
{
    for (uint32_t position = home_of(index, pair.hash);; position++) {
        struct bucket bucket = *bucket_at(index, position);
        if (!bucket.hash || (bucket.hash == pair.hash && bucket.id == pair.id))
            return position;
    }
}

static void add(struct disk_index *index, struct bucket pair)
{
    uint32_t position = find(index, pair);
    if (bucket_at(index, position)->hash)
        return;
    put(index, position, pair);
    index->count++;
    if (index->filter.data)
        *filter_word(index, pair.hash) |= filter_bits(pair.hash);
}

/* After a removal. The pairs of a word lie from its first home to the end of its last one's run. */
static void refill_filter_word(struct disk_index *index, uint32_t hash)
{
    uint64_t *word = filter_word(index, hash);
    uint32_t first = home_of(index, hash) / HOMES_PER_FILTER_WORD * HOMES_PER_FILTER_WORD;
    *word = 0;
    for (uint32_t offset = 0;; offset++) {
        uint32_t other = bucket_at(index, first + offset)->hash;
        if (!other && offset >= HOMES_PER_FILTER_WORD - 1)
            return;
        if (other && filter_word(index, other) == word)
            *word |= filter_bits(other);
    }
}

static struct disk_index *new_of_size(const char *folder, size_t most_filter_size, unsigned bits)
{
    struct disk_index *index = memory_new(sizeof *index);
    spill_file_open(&index->file, folder);
    index->bits = bits;
    index->block_size = SMALL_BLOCK;
    index->most_filter_size = most_filter_size;
    size_t filter_size = (sizeof(uint64_t) << bits) / HOMES_PER_FILTER_WORD;
    if (filter_size <= most_filter_size)
        region_grow(&index->filter, filter_size);
    return index;
}

struct disk_index *disk_index_new(const char *folder, size_t most_filter_size)
{
    return new_of_size(folder, most_filter_size, FIRST_BITS);
}

void disk_index_free(struct disk_index *index)
{
    if (!index)
        return;
    spill_file_close(&index->file);
    region_release(&index->filter);
    free(index);
}

size_t disk_index_resident_size(const struct disk_index *index)
{
    return index ? index->filter.size : 0;
}

size_t disk_index_count(const struct disk_index *index)
{
    return index->count;
}

void disk_index_reserve(struct disk_index *index, size_t count)
{
    unsigned bits = index->bits;
    while (bits < HASH_BITS && index->count + count > ((size_t)1 << bits) / 8 * 5)
        bits++;
    if (bits == HASH_BITS)
        memory_exhausted();
    if (bits == index->bits)
        return;
    region_release(&index->filter);
    struct disk_index *grown = new_of_size(index->file.folder, index->most_filter_size, bits);
    grown->block_size = index->block_size = LARGE_BLOCK;
    for (uint32_t position = 0; position <= mask_of(index); position++) {
        struct bucket pair = *bucket_at(index, position);
        if (pair.hash)
            add(grown, pair);
    }
    spill_file_close(&index->file);
    *index = *grown;
    index->block_size = SMALL_BLOCK;
    free(grown);
}

void disk_index_merge(struct disk_index *index, const struct bucket *buckets, size_t bucket_count,
                      size_t pair_count)
{
    disk_index_reserve(index, pair_count);
    if (pair_count / LEAST_PAIRS_PER_LARGE_BLOCK > mask_of(index) / LARGE_BLOCK)
        index->block_size = LARGE_BLOCK;
    for (size_t i = 0; i < bucket_count; i++) {
        if (buckets[i].hash)
            add(index, buckets[i]);
    }
    index->block_size = SMALL_BLOCK;
}

void disk_index_remove(struct disk_index *index, struct bucket pair)
{
    if (!disk_index_may_have(index, pair.hash))
        return;
    uint32_t hole = find(index, pair);
    if (!bucket_at(index, hole)->hash)
        return;
    for (uint32_t at = hole + 1; bucket_at(index, at)->hash; at++) {
        struct bucket later = *bucket_at(index, at);
        if (bucket_may_move_back(at, home_of(index, later.hash), hole, mask_of(index))) {
            put(index, hole, later);
            hole = at;
        }
    }
    put(index, hole, (struct bucket){0});
    index->count--;
    if (index->filter.data)
        refill_filter_word(index, pair.hash);
}

bool disk_index_may_have(const struct disk_index *index, uint32_t hash)
{
    uint64_t bits = filter_bits(hash);
    return !index->filter.data || (*filter_word(index, hash) & bits) == bits;
}

void disk_index_prefetch(const struct disk_index *index, uint32_t hash)
{
    if (index->filter.data)
        prefetch_line(filter_word(index, hash));
}

uint32_t disk_index_next(struct disk_index *index, uint32_t hash, uint32_t *distance)
{
    for (;;) {
        struct bucket bucket = *bucket_at(index, home_of(index, hash) + (*distance)++);
        if (bucket.hash == hash || !bucket.hash)
            return bucket.id;
    }
}
