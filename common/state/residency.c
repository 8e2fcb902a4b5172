#include "state/residency.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "base/memory_limit.h"

enum {
    NEVER_SPILLED_BY_DEFAULT = 4 << 20, /* below this, the default is not even looked up */
    SMALL_SLAB_SIZE = 64 << 10,
    SMALL_INDEX_COUNT = 4096,
    WRITE_SIZE = 64 << 10,

    /* Parts of the limit */
    RESERVE_PART = 8, /* for growth between two calls of store_settle() */
    INDEXES_PART = 3, /* once the store has spilled */
    SLABS_PART = 16,  /* for those that stay whole in memory then */
};

/* The other half is for buffers, and for the system's cache of the files. */
size_t residency_default_limit(void)
{
    return (size_t)memory_limit_of_system() / 2;
}

bool residency_read_environment(int64_t *limit, struct error *error)
{
    const char *setting = getenv("CL_MEMORY");
    return !setting || !*setting || memory_parse_size(setting, limit, error) ||
           error_prefix(error, "CL_MEMORY ");
}

void residency_write_environment(int64_t limit)
{
    char *setting = memory_format("%" PRId64, limit);
    setenv("CL_MEMORY", setting, true);
    free(setting);
}

static size_t slots_size(const struct slab *slab)
{
    return ((size_t)slab->counts.last_id + 1) * slab->slot_size;
}

static size_t size_of_slabs(const struct store *store)
{
    size_t size = 0;
    for (size_t i = 0; i < store->slab_count; i++)
        size += region_size_of_prefix(&store->slabs[i]->region, slots_size(store->slabs[i]));
    return size;
}

/* In whole pages, since a large bitmap has huge ones. */
static size_t size_of_bitmaps(const struct slab *slab)
{
    size_t used = slab->counts.last_id / CHAR_BIT;
    size_t size = region_size_of_prefix(&slab->changed, used) +
                  region_size_of_prefix(&slab->changed_since_base, used);
    if (slab->free_ids.count)
        size += region_size_of_prefix(&slab->free_ids.levels[0], used);
    return size;
}

/* All but the cache. */
static size_t resident_size(const struct store *store)
{
    size_t size = size_of_slabs(store);
    for (size_t i = 0; i < store->slab_count; i++)
        size += size_of_bitmaps(store->slabs[i]);
    for (size_t i = 0; i < store->index_count; i++)
        size += store->indexes[i]->region.size + disk_index_resident_size(store->indexes[i]->disk);
    return size;
}

static size_t usable_size(const struct store *store)
{
    return store->memory_limit - store->memory_limit / RESERVE_PART;
}

static bool fits_whole(struct store *store, size_t extra_size)
{
    size_t size = resident_size(store) + extra_size;
    if (store->is_shared || (!store->memory_limit && size <= NEVER_SPILLED_BY_DEFAULT))
        return true;
    if (!store->memory_limit)
        store->memory_limit = residency_default_limit();
    store->has_spilled |= size > usable_size(store);
    return !store->has_spilled;
}

static size_t share_of_an_index(const struct store *store)
{
    size_t large_count = 0;
    for (size_t i = 0; i < store->index_count; i++)
        large_count += slab_live_count(store->indexes[i]->slab) > SMALL_INDEX_COUNT;
    return usable_size(store) / INDEXES_PART / (large_count ? large_count : 1);
}

size_t residency_share_of_a_filter(const struct store *store)
{
    return share_of_an_index(store) / 2;
}

bool residency_allows_index(const struct hash_index *index, size_t size)
{
    struct store *store = index->slab->store;
    store->needs_settling = true;
    return fits_whole(store, size - index->region.size) || size <= share_of_an_index(store);
}

static void spill_slab(struct slab *slab)
{
    struct store *store = slab->store;
    slab->paged = paged_array_new(&store->cache, slab->slot_size, store->spill_folder);
    size_t size = slots_size(slab);
    for (size_t offset = 0; offset < size; offset += WRITE_SIZE) {
        size_t part = size - offset < WRITE_SIZE ? size - offset : WRITE_SIZE;
        spill_file_write(&slab->paged->pages.file, offset, slab->region.data + offset, part);
        region_discard(&slab->region, offset, offset + part);
    }
    region_release(&slab->region);
}

/* A single slot stays, since other threads may read it and operators keep pointers to it. */
static struct slab *next_to_spill(const struct store *store)
{
    struct slab *largest = NULL;
    for (size_t i = 0; i < store->slab_count; i++) {
        struct slab *slab = store->slabs[i];
        if (!slab->paged && slab->counts.last_id > SINGLE_ID &&
            (!largest || slots_size(slab) > slots_size(largest)))
            largest = slab;
    }
    bool is_limit_small = usable_size(store) / SLABS_PART < SMALL_SLAB_SIZE;
    return largest && (slots_size(largest) >= SMALL_SLAB_SIZE || is_limit_small) ? largest : NULL;
}

NEVER_INLINE void store_fit_in_memory(struct store *store)
{
    store->needs_settling = false;
    if (fits_whole(store, 0))
        return;
    size_t index_size = share_of_an_index(store);
    for (size_t i = 0; i < store->index_count; i++)
        hash_index_limit(store->indexes[i], index_size);
    for (struct slab *slab;
         size_of_slabs(store) > usable_size(store) / SLABS_PART && (slab = next_to_spill(store));)
        spill_slab(slab);

    size_t taken = resident_size(store) + store->cache.chains.size;
    size_t least = usable_size(store) / 4;
    store->cache.is_full = &store->needs_settling;
    store->cache.size_limit =
        taken + least < usable_size(store) ? usable_size(store) - taken : least;
    page_cache_shrink(&store->cache, store->cache.size_limit);
    store->needs_settling = false;
}
