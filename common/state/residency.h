/*
 * How much of a store is in memory.
 *
 * A store that passes its limit spills: its large slabs move to files behind a cache
 * (page_cache.h), and its large indexes keep only their recent pairs in memory (disk_index.h). It
 * stays that way until the process ends. Slabs spill, and the cache shrinks, only in
 * store_settle().
 */
#pragma once

#include "base/error.h"
#include "state/hash_index.h"

/* The limit, in bytes, of all the state of a stage or a job that is given none. */
size_t residency_default_limit(void);

/* Reads CL_MEMORY into `limit`, if it is set. */
bool residency_read_environment(int64_t *limit, struct error *error);
void residency_write_environment(int64_t limit);

/* Whether the index's table in memory may be this large. */
bool residency_allows_index(const struct hash_index *index, size_t size);

/* The most memory for the filter of an index on disk. */
size_t residency_share_of_a_filter(const struct store *store);
