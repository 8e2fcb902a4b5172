/*
 * The part of a hash index that does not fit in memory: the same kind of table, in a file.
 *
 * The file is reached through a window of one block. Buckets lie in order of their hashes, so pairs
 * that are added in that order cost one pass over the file. A Bloom filter in memory, of about a
 * byte for each pair, answers most searches for a new key without the file.
 */
#pragma once

#include <stdbool.h>

#include "state/spill_file.h"

struct bucket {
    uint32_t hash; /* 0 if it is empty */
    uint32_t id;
};

/* After a removal, later buckets of the run move back where they may, so no tombstones build up. */
static inline bool bucket_may_move_back(uint32_t at, uint32_t home, uint32_t hole, uint32_t mask)
{
    return ((at - home) & mask) >= ((at - hole) & mask);
}

struct disk_index;

/* It does without the filter once that would be larger than this. */
struct disk_index *disk_index_new(const char *folder, size_t most_filter_size);
void disk_index_free(struct disk_index *index);
size_t disk_index_count(const struct disk_index *index);
/* Takes NULL too. */
size_t disk_index_resident_size(const struct disk_index *index);

/* Makes room for this many more pairs. */
void disk_index_reserve(struct disk_index *index, size_t count);

/* Adds the pairs of a table in memory, but for those that are here already. */
void disk_index_merge(struct disk_index *index, const struct bucket *buckets, size_t bucket_count,
                      size_t pair_count);

/* The pair need not be there. */
void disk_index_remove(struct disk_index *index, struct bucket pair);

/* False only if no pair has this hash. */
bool disk_index_may_have(const struct disk_index *index, uint32_t hash);
/* For disk_index_may_have(). */
void disk_index_prefetch(const struct disk_index *index, uint32_t hash);

/* The next id with this hash, or 0. `distance` starts at 0. */
uint32_t disk_index_next(struct disk_index *index, uint32_t hash, uint32_t *distance);
