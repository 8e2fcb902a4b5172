#include "state/store.h"

#include <limits.h>
#include <stdlib.h>

#include "state/hash_index.h"

enum {
    CAPACITY_STEP = 64 << 10,
    MOST_UNPACKING = 16, /* how much larger than its snapshots a full slab usually is at most */
    DOUBLING_LIMIT = 4 << 20,
    PREFAULT_ROOM = 2 << 20,
    LEAST_PREFAULTED_SIZE = 4 << 20,
    LEAST_PREFAULTED_LIMIT = 256 << 20, /* the memory limit does not count such pages */
};

/* In the undo log. The old bytes of a slot come just before its entry. */
struct undo {
    struct slab *slab; /* NULL for a change to an index */
    struct slab_counts counts;
    bool was_free;
    struct hash_index *index;
    uint32_t hash;
    uint32_t id;
    bool was_added;
};

struct store *store_new(void)
{
    return memory_new(sizeof(struct store));
}

void store_free(struct store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < store->slab_count; i++) {
        region_release(&store->slabs[i]->region);
        region_release(&store->slabs[i]->changed);
        region_release(&store->slabs[i]->changed_since_base);
        paged_array_free(store->slabs[i]->paged);
        id_set_release(&store->slabs[i]->free_ids);
        free(store->slabs[i]);
    }
    for (size_t i = 0; i < store->index_count; i++) {
        region_release(&store->indexes[i]->region);
        disk_index_free(store->indexes[i]->disk);
        free(store->indexes[i]);
    }
    page_cache_release(&store->cache);
    free(store->slabs);
    free(store->indexes);
    buffer_release(&store->undo_log);
    buffer_release(&store->scratch);
    arena_release(&store->arena);
    arena_release(&store->descriptions);
    free(store);
}

size_t store_size(const struct store *store)
{
    size_t size = 0;
    for (size_t i = 0; i < store->slab_count; i++)
        size += slab_live_count(store->slabs[i]) * store->slabs[i]->slot_size;
    for (size_t i = 0; i < store->index_count; i++)
        size += store->indexes[i]->region.size;
    return size;
}

/* Rounds up to one of a fixed series of sizes, so that a restart maps no more than the run did. */
static size_t room_for(size_t size)
{
    size_t step = (size_t)1 << (63 - __builtin_clzll(size));
    if (step > DOUBLING_LIMIT)
        step /= 8;
    return (size / step + 1) * step;
}

/* The few slots that a burst left behind lie far apart, and each would get a huge page. */
static void grow_region(struct slab *slab, size_t size)
{
    size_t loading_size = slab->store->loading_size;
    region_grow(&slab->region, size);
    if (loading_size && size / MOST_UNPACKING > loading_size)
        region_avoid_huge_pages(&slab->region);
}

static void make_room(struct slab *slab, size_t size)
{
    const struct store *store = slab->store;
    bool prefaults = size >= LEAST_PREFAULTED_SIZE && !store->loading_size &&
                     (!store->memory_limit || store->memory_limit >= LEAST_PREFAULTED_LIMIT);
    size_t wanted_size = prefaults ? size + PREFAULT_ROOM : size;
    if (wanted_size > slab->region.size)
        grow_region(slab, room_for(wanted_size));
    if (prefaults)
        region_prefault(&slab->region, size);
}

/* The capacity grows in short steps, since each is a reason to check the memory limit. */
NEVER_INLINE void slab_reserve(struct slab *slab, size_t id)
{
    if (id >= UINT32_MAX)
        memory_exhausted();
    if (id >= slab->capacity) {
        size_t most = UINT32_MAX;
        if (!slab->paged) {
            make_room(slab, (id + 1) * slab->slot_size + TEXT_PADDING);
            size_t fitting = (slab->region.size - TEXT_PADDING) / slab->slot_size;
            most = fitting < most ? fitting : most;
        }
        size_t capacity = id + 1 + CAPACITY_STEP / slab->slot_size;
        slab->capacity = capacity < most ? capacity : most;
        slab->store->needs_settling = true;
    }
    id_set_reserve(&slab->free_ids, slab->capacity);
    if (slab->store->tracks_changes) {
        region_grow(&slab->changed, slab->capacity / CHAR_BIT + sizeof(uint64_t));
        region_grow(&slab->changed_since_base, slab->changed.size);
    }
}

NEVER_INLINE struct slab *store_add_slab(struct store *store, size_t slot_size)
{
    struct slab *slab = memory_new(sizeof *slab);
    *slab = (struct slab){.slot_size = slot_size, .store = store};
    slab_reserve(slab, 1);
    store->slabs = memory_grow_array(store->slabs, store->slab_count, sizeof(struct slab *));
    store->slabs[store->slab_count++] = slab;
    return slab;
}

struct slab *store_add_side_slab(struct store *store, size_t slot_size)
{
    struct slab *slab = store_add_slab(store, slot_size);
    slab->is_side = true;
    return slab;
}

struct slab *store_add_single(struct store *store, size_t slot_size)
{
    struct slab *slab = store_add_slab(store, slot_size);
    slab_add(slab);
    return slab;
}

struct hash_index *store_add_index(struct slab *slab)
{
    struct store *store = slab->store;
    struct hash_index *index = memory_new(sizeof *index);
    hash_index_init(index, slab);
    store->indexes =
        memory_grow_array(store->indexes, store->index_count, sizeof(struct hash_index *));
    store->indexes[store->index_count++] = index;
    return index;
}

static void log_undo(struct store *store, struct undo undo)
{
    buffer_append(&store->undo_log, (struct text){(const char *)&undo, sizeof undo});
}

NEVER_INLINE void store_log_slot(struct slab *slab, uint32_t id)
{
    buffer_append(&slab->store->undo_log, (struct text){slab_at(slab, id), slab->slot_size});
    bool was_free = id_set_has(&slab->free_ids, id);
    log_undo(slab->store,
             (struct undo){.slab = slab, .counts = slab->counts, .was_free = was_free, .id = id});
}

NEVER_INLINE void store_log_index(struct hash_index *index, uint32_t hash, uint32_t id,
                                  bool was_added)
{
    log_undo(index->slab->store,
             (struct undo){.index = index, .hash = hash, .id = id, .was_added = was_added});
}

static void pop_log(struct buffer *log, void *to, size_t size)
{
    log->size -= size;
    memcpy(to, log->data + log->size, size);
}

static void set_free(struct slab *slab, uint32_t id, bool is_free)
{
    if (id_set_has(&slab->free_ids, id) == is_free)
        return;
    if (is_free)
        id_set_add(&slab->free_ids, id);
    else
        id_set_remove(&slab->free_ids, id);
}

void store_begin_undo_scope(struct store *store)
{
    store->is_in_undo_scope = true;
    store->undo_log.size = 0;
}

void store_end_undo_scope(struct store *store, bool keep_changes)
{
    store->is_in_undo_scope = false;
    while (!keep_changes && store->undo_log.size) {
        struct undo undo;
        pop_log(&store->undo_log, &undo, sizeof undo);
        if (undo.slab) {
            pop_log(&store->undo_log, slab_edit(undo.slab, undo.id), undo.slab->slot_size);
            undo.slab->counts = undo.counts;
            set_free(undo.slab, undo.id, undo.was_free);
        } else if (undo.was_added) {
            hash_index_remove(undo.index, undo.hash, undo.id);
        } else {
            hash_index_add(undo.index, undo.hash, undo.id);
        }
    }
}

uint32_t slab_add_unzeroed(struct slab *slab)
{
    if (slab->free_ids.count) {
        uint32_t id = id_set_lowest(&slab->free_ids);
        slab_edit(slab, id);
        id_set_remove(&slab->free_ids, id);
        return id;
    }
    size_t next = (size_t)slab->counts.last_id + 1;
    if (UNLIKELY(next >= slab->capacity))
        slab_reserve(slab, next);
    slab_edit(slab, (uint32_t)next);
    return ++slab->counts.last_id;
}

/* memset() may use a masked store, and reading that back waits for every store before it. */
static void zero_slot(void *slot, size_t size)
{
    if (size % sizeof(uint64_t)) {
        memset(slot, 0, size);
        return;
    }
    volatile uint64_t *words = slot;
    for (size_t i = 0; i < size / sizeof *words; i++)
        words[i] = 0;
}

uint32_t slab_add(struct slab *slab)
{
    /* A slot that was never handed out is still zero from mmap(). */
    bool is_reused = slab->free_ids.count;
    uint32_t id = slab_add_unzeroed(slab);
    if (is_reused)
        zero_slot(slab_edit(slab, id), slab->slot_size);
    return id;
}

void slab_remove(struct slab *slab, uint32_t id)
{
    slab_edit(slab, id);
    id_set_add(&slab->free_ids, id);
}

void slab_extend_to(struct slab *slab, uint32_t id)
{
    if (LIKELY(id <= slab->counts.last_id))
        return;
    if (UNLIKELY(id >= slab->capacity))
        slab_reserve(slab, id);
    slab_edit(slab, id);
    slab->counts.last_id = id;
}

void *slab_load(struct slab *slab, uint32_t id)
{
    if (id >= slab->capacity)
        slab_reserve(slab, id);
    for (uint32_t gap = slab->counts.last_id + 1; !slab->is_side && gap < id; gap++)
        id_set_add(&slab->free_ids, gap);
    if (id > slab->counts.last_id)
        slab->counts.last_id = id;
    set_free(slab, id, false);
    return slab_edit_unsaved(slab, id);
}

void slab_unload(struct slab *slab, uint32_t id)
{
    if (!slab_is_live(slab, id))
        return;
    memset(slab_load(slab, id), 0, slab->slot_size);
    set_free(slab, id, !slab->is_side);
}

uint64_t slab_live_word(const struct slab *slab, size_t word)
{
    size_t last_word = slab->counts.last_id / ID_SET_WORD_BITS;
    if (word > last_word)
        return 0;
    uint64_t live = ~id_set_words(&slab->free_ids, 0)[word];
    if (word == 0)
        live &= ~id_set_bit(NO_ID);
    if (word == last_word)
        live &= id_set_bit(slab->counts.last_id) * 2 - 1;
    return live;
}
