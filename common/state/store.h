/*
 * The state of one operator: slabs (arrays) of fixed-size slots that refer to each other by id.
 *
 * A slot holds plain bytes and no pointers, and every write goes through slab_edit(). So the store
 * can track and undo changes without knowing what the slots mean. They are saved by their
 * descriptions (description.h).
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "state/id_set.h"
#include "state/page_cache.h"

/* Ids start at 1, so zeroed state refers to nothing. Slot 0 may be read, and is all zeros. */
enum {
    NO_ID = 0
};

/* The version of job folders and snapshots that this release writes. It reads all earlier ones. */
enum {
    STORE_FORMAT = 2
};

struct slab_counts {
    uint32_t last_id; /* no live slot is past it; after a resume it may be lower than it was */
};

/* The most slots that were live at once; see trim.h. */
struct slab_peaks {
    uint32_t recent;
    uint32_t since_trim;
};

struct slab {
    struct paged_array *paged; /* once it has spilled, in place of the region; see residency.h */
    struct region region;
    size_t slot_size;
    struct slab_counts counts;
    size_t capacity; /* the ids below this have room */
    struct store *store;
    struct id_set free_ids; /* those up to `last_id` */
    struct slab_peaks peaks;
    bool is_side;                         /* see store_add_side_slab() */
    struct slab_description *description; /* NULL for blobs, and for state that is never saved */

    /* A bit for each slot, once the store `tracks_changes`. */
    struct region changed;
    struct region changed_since_base;
};

enum {
    STORE_BLOB_CLASSES = 104
};

struct store {
    struct slab **slabs;
    size_t slab_count;
    struct hash_index **indexes;
    size_t index_count;
    struct slab *blob_slabs[STORE_BLOB_CLASSES]; /* by size class; made when first needed */
    struct arena descriptions;

    int saved_format;    /* of the checkpoint that the job resumed from; 0 if there is none */
    bool tracks_changes; /* for snapshots */
    bool is_in_undo_scope;
    struct buffer undo_log;

    /* Set these before the store is filled. The folder is as for spill_file_open(). */
    size_t memory_limit; /* 0 for the default */
    const char *spill_folder;

    size_t loading_size; /* of the snapshots, while they are being loaded */
    bool needs_settling; /* it has grown since store_settle() */
    bool has_spilled;    /* so even a read changes it */
    bool is_shared;      /* other threads are reading it, so it is neither spilled nor trimmed */
    struct page_cache cache;
    int64_t next_trim_ms;

    /* Scratch space, valid during one call into a table */
    struct buffer scratch;
    struct arena arena;
};

struct store *store_new(void);
void store_free(struct store *store);

/* The bytes that the state takes. */
size_t store_size(const struct store *store);

void store_fit_in_memory(struct store *store);

/*
 * Brings the store back under its memory limit. It may move any slab but one with a single slot, so
 * call it only where no pointer to a slot or a blob's text is held. The driver does between steps,
 * and so must every loop that can go through much of the state.
 */
static inline void store_settle(struct store *store)
{
    if (UNLIKELY(store->needs_settling))
        store_fit_in_memory(store);
}

/* Between these calls every change is logged, so that a step that fails can be rolled back. */
void store_begin_undo_scope(struct store *store);
void store_end_undo_scope(struct store *store, bool keep_changes);

/* The store owns its slabs and indexes. */
struct slab *store_add_slab(struct store *store, size_t slot_size);
struct hash_index *store_add_index(struct slab *slab);

/*
 * A slab that keeps extra fields under another slab's ids. Its slots are not added and removed: one
 * that is all zeros counts as absent, and need not be kept. See slab_extend_to().
 */
struct slab *store_add_side_slab(struct store *store, size_t slot_size);

/* A slab whose one slot, SINGLE_ID, holds an operator's counters. */
struct slab *store_add_single(struct store *store, size_t slot_size);

enum {
    SINGLE_ID = 1
};

/* For the tables: these record a change in the undo log. */
void store_log_slot(struct slab *slab, uint32_t id);
void store_log_index(struct hash_index *index, uint32_t hash, uint32_t id, bool was_added);

/*
 * Gives a zeroed slot, with the lowest id that is free. So state packs itself, and ids depend only
 * on which slots are live. It moves the slab: pointers into it are stale, while ids stay valid.
 */
uint32_t slab_add(struct slab *slab);
/* The same, for a caller that fills the whole slot. */
uint32_t slab_add_unzeroed(struct slab *slab);
/* The slot counts as changed. Between batches, its bytes may become zeros. */
void slab_remove(struct slab *slab, uint32_t id);

/* Makes sure that the ids up to this one have room. */
void slab_reserve(struct slab *slab, size_t id);

/* Adds slots to a side slab until it has this one. */
void slab_extend_to(struct slab *slab, uint32_t id);

/*
 * For loading snapshots; these do not count as changes. slab_load() makes a slot live, in any order
 * of ids, and gives its bytes, which are zeros if it was not live. slab_unload() frees and zeroes a
 * slot, if it is live.
 */
void *slab_load(struct slab *slab, uint32_t id);
void slab_unload(struct slab *slab, uint32_t id);

/* In a side slab, all slots up to `last_id` count as live. */
static inline bool slab_is_live(const struct slab *slab, uint32_t id)
{
    return id && id <= slab->counts.last_id && !id_set_has(&slab->free_ids, id);
}

static inline uint32_t slab_live_count(const struct slab *slab)
{
    return slab->counts.last_id - slab->free_ids.count;
}

/* A bit for each live slot among the 64 from id `64 * word` on. */
uint64_t slab_live_word(const struct slab *slab, size_t word);

static inline const void *slab_at(const struct slab *slab, uint32_t id)
{
    if (UNLIKELY(slab->paged))
        return paged_array_at(slab->paged, id);
    return slab->region.data + id * slab->slot_size;
}

/* For a write that need be neither saved nor undone. */
static inline void *slab_edit_unsaved(const struct slab *slab, uint32_t id)
{
    if (UNLIKELY(slab->paged))
        return paged_array_edit(slab->paged, id);
    return slab->region.data + id * slab->slot_size;
}

static inline void *slab_edit(struct slab *slab, uint32_t id)
{
    if (UNLIKELY(slab->store->is_in_undo_scope))
        store_log_slot(slab, id);
    if (slab->changed.data)
        ((uint64_t *)(void *)slab->changed.data)[id / 64] |= UINT64_C(1) << id % 64;
    return slab_edit_unsaved(slab, id);
}

static inline void slab_prefetch(const struct slab *slab, uint32_t id)
{
    if (UNLIKELY(slab->paged)) {
        paged_array_prefetch(slab->paged, id);
        return;
    }
    const char *slot = slab_at(slab, id);
    const size_t line_size = 64;
    const size_t most_size = 4 * line_size; /* the processor follows a longer read by itself */
    size_t size = slab->slot_size < most_size ? slab->slot_size : most_size;
    prefetch_line(slot);
    for (size_t offset = line_size; UNLIKELY(offset + line_size / 2 < size); offset += line_size)
        prefetch_line(slot + offset);
    prefetch_line(slot + size - 1);
    if (slab->changed.data)
        prefetch_line(slab->changed.data + id / 8);
}
