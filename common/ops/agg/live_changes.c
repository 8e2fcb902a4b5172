#include "ops/agg/live_changes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct live_change {
    struct entry entry;
    struct list_links links;
    int64_t count; /* of equal rows */
};

static const struct slot_layout live_change_layout =
    SLOT_LAYOUT(struct live_change, SLOT_FIELD(struct live_change, entry),
                SLOT_FIELD(struct live_change, links), SLOT_FIELD(struct live_change, count));

void live_changes_init(struct live_changes *changes, struct store *store)
{
    table_init(&changes->digests, store, sizeof(struct live_change));
    slab_describe(changes->digests.slab, "live_changes", &live_change_layout);
    changes->lists = store_add_side_slab(store, sizeof(struct list));
    slab_describe(changes->lists, "keys.live_changes", &list_layout);
}

/* Saved state holds these, so they must never change. */
static struct probe digest_of(struct text row)
{
    XXH128_hash_t hash = XXH3_128bits(row.data, row.size);
    struct probe digest;
    probe_init_digest(&digest, hash.high64, hash.low64);
    return digest;
}

static struct list_kind list_kind_of(const struct live_changes *changes)
{
    return (struct list_kind){changes->digests.slab, offsetof(struct live_change, links)};
}

static struct live_change *edit(const struct live_changes *changes, uint32_t id)
{
    return slab_edit(changes->digests.slab, id);
}

static void remove_digest(const struct live_changes *changes, uint32_t group, uint32_t id)
{
    list_remove(list_kind_of(changes), slab_edit(changes->lists, group), id);
    table_remove(&changes->digests, id);
}

void live_changes_add(const struct live_changes *changes, uint32_t group, struct text row)
{
    struct probe digest = digest_of(row);
    uint32_t id = table_find_or_add(&changes->digests, group, &digest);
    if (edit(changes, id)->count++)
        return;
    slab_extend_to(changes->lists, group);
    list_append(list_kind_of(changes), slab_edit(changes->lists, group), id);
}

bool live_changes_take(const struct live_changes *changes, uint32_t group, struct text row)
{
    struct probe digest = digest_of(row);
    uint32_t id = table_find(&changes->digests, group, &digest);
    if (id && --edit(changes, id)->count == 0)
        remove_digest(changes, group, id);
    return id != NO_ID;
}

void live_changes_clear(const struct live_changes *changes, uint32_t group)
{
    if (group > changes->lists->counts.last_id)
        return;
    for (uint32_t id; (id = ((const struct list *)slab_at(changes->lists, group))->first);) {
        remove_digest(changes, group, id);
        store_settle(changes->lists->store);
    }
}
