#include "ops/live_rows.h"

struct live_row {
    struct entry entry;
    struct list_links links;
    bool has_drained_ancestor; /* so its deletion is news to whoever reads the output */
    bool is_deleted;
};

void live_rows_init(struct live_rows *live, struct store *store)
{
    rowset_init(&live->rows, store, sizeof(struct live_row));
    live->list = (struct list_kind){live->rows.table.slab, offsetof(struct live_row, links)};
    live->order = store_add_single(store, sizeof(struct list));
}

static void drop(struct live_rows *live, uint32_t id)
{
    list_remove(live->list, slab_edit(live->order, SINGLE_ID), id);
    rowset_remove(&live->rows, id);
}

bool live_rows_apply(struct live_rows *live, struct text old, struct text new, bool is_fact,
                     bool has_drained)
{
    struct rowset *rows = &live->rows;
    uint32_t old_id = old.data ? rowset_find(rows, rowset_hash(old)) : NO_ID;
    if (old.data && !old_id && !has_drained)
        return false;
    if (old.data && new.data && text_equal(old, new))
        return true;
    if (old_id)
        old_id = rowset_claim(rows, old_id);
    const struct live_row *old_row = slab_at(rows->table.slab, old_id);
    bool has_drained_ancestor = old_id ? old_row->has_drained_ancestor : old.data != NULL;

    if (new.data || has_drained_ancestor) {
        uint32_t id = new.data && !is_fact ? rowset_add(rows, rowset_hash(new))
                                           : rowset_add_fact(rows, new.data ? new : old);
        struct live_row *row = slab_edit(rows->table.slab, id);
        row->has_drained_ancestor = has_drained_ancestor;
        row->is_deleted = !new.data;
        struct list *order = slab_edit(live->order, SINGLE_ID);
        list_insert_after(live->list, order, old_id ? old_id : order->last, id);
    }
    if (old_id)
        drop(live, old_id);
    return true;
}

void live_rows_drain(struct live_rows *live, struct emitter *emitter)
{
    const struct list *order = slab_at(live->order, SINGLE_ID);
    while (order->first) {
        const struct live_row *row = slab_at(live->rows.table.slab, order->first);
        struct text text = rowset_text(&live->rows, order->first);
        if (row->is_deleted)
            emitter_print(emitter, text, (struct text){0});
        else
            emitter_fact(emitter, text);
        drop(live, order->first);
    }
}
