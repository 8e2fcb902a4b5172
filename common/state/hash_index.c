#include "state/hash_index.h"

#include "state/residency.h"

enum {
    HASH_BITS = 32,
    FIRST_BUCKET_BITS = 9,
    SMALL_BUCKET_BITS = 16,
    PREFETCH_DISTANCE = 16,
    BUCKETS_PER_DISCARD = 256 << 10,
};

/* Each probe past the first is a branch that cannot be predicted, so small indexes stay emptier. */
static size_t most_count(unsigned bits)
{
    return ((size_t)1 << bits) / (bits <= SMALL_BUCKET_BITS ? 8 : 2);
}

static unsigned bits_for(size_t count)
{
    unsigned bits = FIRST_BUCKET_BITS;
    while (count > most_count(bits))
        bits++;
    return bits;
}

static unsigned bits_of(const struct hash_index *index)
{
    return HASH_BITS - index->shift;
}

static size_t size_for(unsigned bits)
{
    return sizeof(struct bucket) << bits;
}

static void allocate(struct hash_index *index, unsigned bits)
{
    if (bits >= HASH_BITS)
        memory_exhausted();
    index->region = (struct region){0};
    region_grow(&index->region, size_for(bits));
    index->mask = (UINT32_C(1) << bits) - 1;
    index->shift = HASH_BITS - bits;
    index->most_count = most_count(bits);
}

void hash_index_init(struct hash_index *index, struct slab *slab)
{
    *index = (struct hash_index){.slab = slab};
    allocate(index, FIRST_BUCKET_BITS);
}

static inline void place(struct hash_index *index, struct bucket bucket)
{
    struct bucket *buckets = hash_index_buckets(index);
    uint32_t position = hash_index_home(index, bucket.hash);
    while (buckets[position].hash)
        position = (position + 1) & index->mask;
    buckets[position] = bucket;
}

/* The old table is given back as the new one fills, so the two are never whole at once. */
static void resize(struct hash_index *index, unsigned bits)
{
    struct hash_index old = *index;
    allocate(index, bits);
    for (size_t position = 0; position <= old.mask; position++) {
        if (hash_index_buckets(&old)[position].hash)
            place(index, hash_index_buckets(&old)[position]);
        if ((position + 1) % BUCKETS_PER_DISCARD == 0)
            region_discard(&old.region,
                           (position + 1 - BUCKETS_PER_DISCARD) * sizeof(struct bucket),
                           (position + 1) * sizeof(struct bucket));
    }
    region_release(&old.region);
}

static struct disk_index *disk_of(struct hash_index *index)
{
    const struct store *store = index->slab->store;
    if (!index->disk)
        index->disk = disk_index_new(store->spill_folder, residency_share_of_a_filter(store));
    return index->disk;
}

/* Leaves an empty table of this size. */
static void move_to_disk(struct hash_index *index, unsigned bits)
{
    disk_index_merge(disk_of(index), hash_index_buckets(index), (size_t)index->mask + 1,
                     index->used_count);
    index->used_count = 0;
    region_release(&index->region);
    allocate(index, bits);
}

static NEVER_INLINE void make_room(struct hash_index *index)
{
    if (residency_allows_index(index, size_for(bits_of(index) + 1)))
        resize(index, bits_of(index) + 1);
    else
        move_to_disk(index, bits_of(index));
}

static inline void add(struct hash_index *index, struct bucket pair)
{
    if (UNLIKELY(index->used_count >= index->most_count))
        make_room(index);
    index->used_count++;
    place(index, pair);
}

void hash_index_limit(struct hash_index *index, size_t size)
{
    unsigned bits = bits_of(index);
    while (bits > FIRST_BUCKET_BITS && size_for(bits) > size)
        bits--;
    if (bits < bits_of(index))
        move_to_disk(index, bits);
}

void hash_index_shrink(struct hash_index *index)
{
    if (index->disk && !disk_index_count(index->disk)) {
        disk_index_free(index->disk);
        index->disk = NULL;
    }
    unsigned bits = bits_for(2 * index->used_count);
    if (bits < bits_of(index))
        resize(index, bits);
}

/* Sizes the tables once, which spares them the doublings. */
static void reserve(struct hash_index *index, size_t count)
{
    unsigned bits = bits_for(count);
    while (bits > bits_of(index) && !residency_allows_index(index, size_for(bits)))
        bits--;
    if (count > most_count(bits))
        disk_index_reserve(disk_of(index), count);
    store_settle(index->slab->store);
    resize(index, bits);
}

void hash_index_rebuild(struct hash_index *index)
{
    const struct slab *slab = index->slab;
    size_t count = 0;
    for (uint32_t id = 1; id <= slab->counts.last_id; id++) {
        store_settle(slab->store);
        if (!slab_is_live(slab, id) || !((const struct entry *)slab_at(slab, id))->hash)
            continue;
        struct entry *entry = slab_edit_unsaved(slab, id);
        entry->hash = index->rehash(index->context, entry);
        index->has_long_keys |= !blob_is_inline(&entry->key);
        count++;
    }
    index->count = count;
    reserve(index, count);

    for (uint32_t id = 1; id <= slab->counts.last_id; id++) {
        store_settle(slab->store);
        if (!slab_is_live(slab, id))
            continue;
        if (slab->counts.last_id - id > PREFETCH_DISTANCE) {
            const struct entry *later = slab_at(slab, id + PREFETCH_DISTANCE);
            hash_index_prefetch(index, later->hash);
        }
        const struct entry *entry = slab_at(slab, id);
        if (entry->hash)
            add(index, (struct bucket){entry->hash, id});
    }
}

void hash_index_add(struct hash_index *index, uint32_t hash, uint32_t id)
{
    if (UNLIKELY(index->slab->store->is_in_undo_scope))
        store_log_index(index, hash, id, true);
    index->count++;
    add(index, (struct bucket){hash, id});
}

static bool is_in_memory(const struct hash_index *index, struct bucket pair)
{
    uint32_t position = hash_index_home(index, pair.hash);
    uint32_t id;
    do
        id = hash_index_next_in_memory(index, pair.hash, &position);
    while (id && id != pair.id);
    return id;
}

/* Copies every pair with this hash to memory, where the search then goes on. */
NEVER_INLINE uint32_t hash_index_next_on_disk(struct hash_index *index, uint32_t hash,
                                              uint32_t *position)
{
    (*position)--;
    if (!disk_index_may_have(index->disk, hash))
        return NO_ID;
    if (index->used_count >= index->most_count) {
        make_room(index);
        *position = hash_index_home(index, hash);
    }
    for (uint32_t id, distance = 0; (id = disk_index_next(index->disk, hash, &distance));) {
        if (!is_in_memory(index, (struct bucket){hash, id})) {
            index->used_count++;
            place(index, (struct bucket){hash, id});
        }
    }
    return hash_index_next_in_memory(index, hash, position);
}

void hash_index_remove(struct hash_index *index, uint32_t hash, uint32_t id)
{
    if (UNLIKELY(index->slab->store->is_in_undo_scope))
        store_log_index(index, hash, id, false);
    index->count--;
    if (UNLIKELY(index->disk)) {
        disk_index_remove(index->disk, (struct bucket){hash, id});
        if (!is_in_memory(index, (struct bucket){hash, id}))
            return;
    }
    struct bucket *buckets = hash_index_buckets(index);
    uint32_t mask = index->mask;
    uint32_t hole = hash_index_home(index, hash);
    while (buckets[hole].id != id)
        hole = (hole + 1) & mask;

    for (uint32_t at = (hole + 1) & mask; buckets[at].hash; at = (at + 1) & mask) {
        if (bucket_may_move_back(at, hash_index_home(index, buckets[at].hash), hole, mask)) {
            buckets[hole] = buckets[at];
            hole = at;
        }
    }
    buckets[hole] = (struct bucket){0};
    index->used_count--;
}
