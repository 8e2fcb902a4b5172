#include "ops/differences.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "state/table.h"

/* An empty blob stands for no row. */
struct compared_key {
    struct entry entry;
    struct blob sent;
    struct blob wanted;
    struct blob note;
};

struct differences {
    struct store *store;
    struct table keys;
    struct buffer padded;
    bool includes_equal;
};

struct differences *differences_new(const struct store *owner)
{
    struct differences *differences = memory_new(sizeof *differences);
    differences->store = store_new();
    differences->store->memory_limit = owner->memory_limit;
    differences->store->spill_folder = owner->spill_folder;
    table_init(&differences->keys, differences->store, sizeof(struct compared_key));
    return differences;
}

void differences_free(struct differences *differences)
{
    if (!differences)
        return;
    store_free(differences->store);
    buffer_release(&differences->padded);
    free(differences);
}

static struct text pad(struct differences *differences, struct text text)
{
    differences->padded.size = 0;
    buffer_reserve(&differences->padded, text.size);
    buffer_append(&differences->padded, text);
    return buffer_text(&differences->padded);
}

static uint32_t find_or_add(struct differences *differences, struct text key)
{
    store_settle(differences->store);
    struct probe probe;
    probe_init(&probe, pad(differences, key), NULL);
    return table_find_or_add(&differences->keys, NO_ID, &probe);
}

static void remove_if_empty(struct differences *differences, uint32_t id)
{
    const struct compared_key *slot = slab_at(differences->keys.slab, id);
    if (blob_is_empty(&slot->sent) && blob_is_empty(&slot->wanted))
        table_remove(&differences->keys, id);
}

void differences_set_sent(struct differences *differences, struct text key, struct text row)
{
    uint32_t id = find_or_add(differences, key);
    struct compared_key *slot = slab_edit(differences->keys.slab, id);
    blob_set(differences->store, &slot->sent, pad(differences, row));
    remove_if_empty(differences, id);
}

void differences_set_wanted(struct differences *differences, struct text key, struct text row,
                            struct text note)
{
    uint32_t id = find_or_add(differences, key);
    struct compared_key *slot = slab_edit(differences->keys.slab, id);
    blob_set(differences->store, &slot->wanted, pad(differences, row));
    blob_set(differences->store, &slot->note, pad(differences, row.size ? note : row));
    remove_if_empty(differences, id);
}

void differences_visit_sent_keys(struct differences *differences,
                                 void (*visit)(void *context, struct text key), void *context)
{
    for (uint32_t id = 1; id <= differences->keys.slab->counts.last_id; id++) {
        store_settle(differences->store);
        const struct compared_key *slot = slab_at(differences->keys.slab, id);
        if (!blob_is_empty(&slot->sent))
            visit(context, blob_text(differences->store, &slot->entry.key));
    }
}

void differences_include_equal(struct differences *differences)
{
    differences->includes_equal = true;
}

static struct text text_or_none(const struct store *store, const struct blob *blob)
{
    return blob_is_empty(blob) ? (struct text){0} : blob_text(store, blob);
}

bool differences_send(struct differences *differences, difference_visitor *visit, void *context,
                      struct error *error)
{
    enum {
        DELETED,
        WRITTEN,
        UNCHANGED
    };
    uint64_t counts[UNCHANGED + 1] = {0};
    const struct store *store = differences->store;
    /* Deletes come first, so that a row which moves to another key breaks no unique index. */
    for (int pass = DELETED; pass <= WRITTEN; pass++) {
        for (uint32_t id = 1; id <= differences->keys.slab->counts.last_id; id++) {
            store_settle(differences->store);
            const struct compared_key *slot = slab_at(differences->keys.slab, id);
            if (blob_is_empty(pass == DELETED ? &slot->sent : &slot->wanted) ||
                (pass == DELETED && !blob_is_empty(&slot->wanted)))
                continue;
            bool differs =
                differences->includes_equal || blob_compare(store, &slot->sent, &slot->wanted) != 0;
            counts[differs ? pass : UNCHANGED]++;
            const struct difference difference = {
                .key = blob_text(store, &slot->entry.key),
                .sent = text_or_none(store, &slot->sent),
                .wanted = text_or_none(store, &slot->wanted),
                .note = blob_text(store, &slot->note),
            };
            if (differs && !visit(context, &difference, error))
                return false;
        }
    }
    log_line("keys written: %" PRIu64 ", deleted: %" PRIu64 ", unchanged: %" PRIu64,
             counts[WRITTEN], counts[DELETED], counts[UNCHANGED]);
    return true;
}
