#include "write/sent_keys.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "state/description.h"

enum {
    LIST_LIMIT = 30000
};

/* A checksum is a sum of the hashes of keys. */
struct summary {
    uint64_t row_checksum;     /* the output's, as long as the writer knows which keys are new */
    uint64_t message_checksum; /* without tombstones; a topic's, until it removes a message */
    bool has_dropped_list;
};

static const struct slot_layout summary_layout = SLOT_LAYOUT(
    struct summary, SLOT_FIELD(struct summary, row_checksum),
    SLOT_FIELD(struct summary, message_checksum), SLOT_FIELD(struct summary, has_dropped_list));

/* The hash is saved, so it has no seed. */
static uint64_t hash_key(struct text key)
{
    return XXH3_64bits(key.data, key.size);
}

static struct probe probe_of(uint64_t hash)
{
    struct probe probe = {0};
    probe_init_integer(&probe, (int64_t)hash);
    return probe;
}

static const struct summary *summary_of(const struct sent_keys *keys)
{
    return slab_at(keys->summary, SINGLE_ID);
}

static struct summary *edit_summary(const struct sent_keys *keys)
{
    return slab_edit(keys->summary, SINGLE_ID);
}

static void empty_list(const struct sent_keys *keys)
{
    for (uint32_t id = keys->list.slab->counts.last_id; id; id--) {
        if (slab_is_live(keys->list.slab, id))
            table_remove(&keys->list, id);
    }
}

static void list_hash(const struct sent_keys *keys, uint64_t hash)
{
    if (!sent_keys_has_list(keys))
        return;
    struct probe probe = probe_of(hash);
    table_find_or_add(&keys->list, NO_ID, &probe);
    if (slab_live_count(keys->list.slab) > LIST_LIMIT)
        sent_keys_drop_list(keys);
}

void sent_keys_init(struct sent_keys *keys, struct store *store)
{
    table_init(&keys->list, store, sizeof(struct entry));
    slab_describe(keys->list.slab, "sent.list", &entry_layout);
    keys->summary = store_add_single(store, sizeof(struct summary));
    slab_describe(keys->summary, "sent.summary", &summary_layout);
}

void sent_keys_add(const struct sent_keys *keys, struct text key, bool is_new)
{
    uint64_t hash = hash_key(key);
    struct summary *summary = edit_summary(keys);
    summary->message_checksum += hash;
    if (is_new)
        summary->row_checksum += hash;
    list_hash(keys, hash);
}

void sent_keys_remove(const struct sent_keys *keys, struct text key)
{
    uint64_t hash = hash_key(key);
    edit_summary(keys)->row_checksum -= hash;
    struct probe probe = probe_of(hash);
    uint32_t id = table_find(&keys->list, NO_ID, &probe);
    if (id)
        table_remove(&keys->list, id);
}

void sent_keys_drop_list(const struct sent_keys *keys)
{
    empty_list(keys);
    edit_summary(keys)->has_dropped_list = true;
}

void sent_keys_clear(const struct sent_keys *keys)
{
    empty_list(keys);
    *edit_summary(keys) = (struct summary){0};
}

void sent_keys_copy(const struct sent_keys *keys, const struct sent_keys *from)
{
    empty_list(keys);
    *edit_summary(keys) = *summary_of(from);
    for (uint32_t id = 1; id <= from->list.slab->counts.last_id; id++) {
        if (!slab_is_live(from->list.slab, id))
            continue;
        const struct entry *entry = slab_at(from->list.slab, id);
        list_hash(keys, entry->key.words[0]);
    }
}

void sent_keys_add_message(const struct sent_keys *keys, struct text key)
{
    edit_summary(keys)->message_checksum += hash_key(key);
}

void sent_keys_add_row(const struct sent_keys *keys, struct text key)
{
    uint64_t hash = hash_key(key);
    edit_summary(keys)->row_checksum += hash;
    list_hash(keys, hash);
}

bool sent_keys_has_list(const struct sent_keys *keys)
{
    return !summary_of(keys)->has_dropped_list;
}

bool sent_keys_lists(const struct sent_keys *keys, struct text key)
{
    struct probe probe = probe_of(hash_key(key));
    return table_find(&keys->list, NO_ID, &probe) != NO_ID;
}

bool sent_keys_match(const struct sent_keys *a, const struct sent_keys *b)
{
    return summary_of(a)->row_checksum == summary_of(b)->row_checksum ||
           summary_of(a)->message_checksum == summary_of(b)->message_checksum;
}
