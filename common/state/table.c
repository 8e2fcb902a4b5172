#include "state/table.h"

/* Hashes differ from process to process, so only whether there is one is saved. */
static const struct slot_layout hash_layout = {sizeof(uint32_t), SLOT_FLAG, NULL};

const struct slot_layout entry_layout =
    SLOT_LAYOUT(struct entry, SLOT_FIELD(struct entry, key), SLOT_FIELD(struct entry, owner),
                SLOT_FIELD_WITH(struct entry, hash, &hash_layout));

static uint32_t rehash(const void *store, const struct entry *entry)
{
    struct probe key;
    if (blob_is_inline(&entry->key))
        key.hash = probe_hash_inline(entry->key.words[0], entry->key.words[1]);
    else
        key.hash = probe_hash(blob_text(store, &entry->key));
    return table_hash(entry->owner, &key);
}

void table_init(struct table *table, struct store *store, size_t slot_size)
{
    *table = (struct table){.slab = store_add_slab(store, slot_size)};
    table->index = store_add_index(table->slab);
    table->index->rehash = rehash;
    table->index->context = store;
}

static void enter(const struct table *table, uint32_t id, uint32_t owner, const struct probe *key)
{
    struct entry *entry = slab_edit(table->slab, id);
    table->index->has_long_keys |= !blob_is_inline(&key->image);
    entry->owner = owner;
    entry->hash = table_hash(owner, key);
    hash_index_add(table->index, entry->hash, id);
}

uint32_t table_add_unindexed(const struct table *table, const struct probe *key)
{
    uint32_t id = slab_add(table->slab);
    struct entry *entry = slab_edit(table->slab, id);
    probe_store(key, table->slab->store, &entry->key);
    return id;
}

NEVER_INLINE uint32_t table_add(const struct table *table, uint32_t owner, const struct probe *key)
{
    uint32_t id = table_add_unindexed(table, key);
    enter(table, id, owner, key);
    return id;
}

void table_remove(const struct table *table, uint32_t id)
{
    struct entry *entry = slab_edit(table->slab, id);
    if (entry->hash)
        hash_index_remove(table->index, entry->hash, id);
    entry->hash = 0;
    blob_clear(table->slab->store, &entry->key);
    slab_remove(table->slab, id);
}

void table_key(const struct table *table, uint32_t id, struct probe *key, struct arena *arena)
{
    const struct entry *entry = slab_at(table->slab, id);
    probe_init(key, blob_text(table->slab->store, &entry->key), arena);
}

void table_set_owner(const struct table *table, uint32_t id, uint32_t owner)
{
    const struct entry *entry = slab_at(table->slab, id);
    struct probe key;
    table_key(table, id, &key, NULL);
    hash_index_remove(table->index, entry->hash, id);
    enter(table, id, owner, &key);
}

void table_prefetch(const struct table *table, const uint32_t *hashes, size_t count, uint32_t *ids)
{
    bool is_large = hash_index_is_large(table->index);
    for (size_t i = 0; is_large && i < count; i++)
        hash_index_prefetch(table->index, hashes[i]);
    for (size_t i = 0; i < count; i++) {
        ids[i] = hash_index_guess(table->index, hashes[i]);
        slab_prefetch(table->slab, ids[i]);
    }
    for (size_t i = 0; UNLIKELY(table->index->disk) && i < count; i++) {
        if (!ids[i])
            disk_index_prefetch(table->index->disk, hashes[i]);
    }
    for (size_t i = 0; is_large && table->index->has_long_keys && i < count; i++) {
        const struct entry *entry = slab_at(table->slab, ids[i]);
        blob_prefetch(table->slab->store, &entry->key);
    }
}
