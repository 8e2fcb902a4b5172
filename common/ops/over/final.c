#include "ops/over/final.h"

#include <sys/param.h>

#include "ops/over/frame.h"
#include "ops/over/results.h"
#include "state/sort.h"

/* How many rows ahead to prefetch. */
enum {
    BLOB_DISTANCE = 8,
    SLOT_DISTANCE = 2 * BLOB_DISTANCE,
};

enum apply_result final_apply(struct over *over, const struct step *step, struct error *error)
{
    struct located_step located;
    enum apply_result result = over_locate_step(over, step, &located, error);
    if (result != APPLY_DONE)
        return result;
    uint32_t id = located.old_id;
    if (id) {
        struct partition partition = over_partition(over, located.old_partition);
        list_remove(over->row_list, &partition.slot->rows.items, id);
        if (!--partition.slot->count && located.old_partition != located.new_partition)
            over_remove_partition(partition);
    }
    if (!step->new_row) {
        over_free_row(over, id);
        return APPLY_DONE;
    }
    if (id)
        over_replace_row(over, id, step->new_row);
    else
        id = over_add_row(over, step->new_row, step->is_fact);
    struct partition partition = over_partition(over, located.new_partition);
    list_append(over->row_list, &partition.slot->rows.items, id);
    partition.slot->count++;
    return APPLY_DONE;
}

static int64_t arrival_of(const void *slot)
{
    return ((const struct over_row *)slot)->arrival;
}

static void prefetch_blobs(const struct over *over, uint32_t id)
{
    const struct over_row *row = over_row_at(over, id);
    blob_prefetch(over_store(over), &row->cells);
    blob_prefetch(over_store(over), &row->entry.key);
    /* The row writer copies short text at a fixed size, and so reads past the last cell. */
    if (!over_store(over)->has_spilled)
        prefetch_line(text_end(blob_text(over_store(over), &row->cells)) + ROW_SHORT_SIZE - 1);
}

/* Links the rows in the order of the ids. */
static void link_rows(struct over *over, const uint32_t *ids, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (i + SLOT_DISTANCE < count)
            slab_prefetch(over->row_list.slab, ids[i + SLOT_DISTANCE]);
        over_row_edit(over, ids[i])->links.sequence.list = (struct list_links){
            .next = i + 1 < count ? ids[i + 1] : NO_ID,
            .previous = i ? ids[i - 1] : NO_ID,
        };
        store_settle(over_store(over));
    }
}

static struct partition start_partition(struct over *over, struct list rows, size_t count)
{
    struct over_partition *slot = over->printed_partition;
    slot->rows.items = rows;
    slot->count = (int64_t)count;
    for (size_t i = 0; i < over->cursor_count; i++)
        slot->cursors[i] = (struct sequence_place){0, rows.first};
    return (struct partition){over, slot, SINGLE_ID};
}

struct list final_print_rows(struct over *over, uint32_t key, void (*after_row)(void *context),
                             void *context)
{
    const struct buffer *rows = key_rows_take(&over->key_rows, key);
    uint32_t *ids = key_rows_ids(rows);
    size_t count = key_rows_count(rows);
    if (!count)
        return (struct list){0};
    if (count > 1) {
        struct sort_kind kind = {over->row_list.slab, offsetof(struct over_row, order), arrival_of};
        sort_slots(&kind, ids, count);
        link_rows(over, ids, count);
    }
    struct list sorted = {ids[0], ids[count - 1]};
    struct partition partition = start_partition(over, sorted, count);
    for (size_t i = 0; i < count && !over_has_failed(over); i++) {
        if (i + SLOT_DISTANCE < count)
            slab_prefetch(over->row_list.slab, ids[i + SLOT_DISTANCE]);
        if (i + BLOB_DISTANCE < count)
            prefetch_blobs(over, ids[i + BLOB_DISTANCE]);
        results_print_fact(partition, (struct sequence_place){(int64_t)i, ids[i]});
        after_row(context);
    }
    if (over_select_has_frame(&over->select))
        frame_reset(partition, (struct sequence_place){0});
    return sorted;
}

void final_read_ahead(struct over *over, uint32_t key, size_t most_keys)
{
    const struct key_rows *ahead = &over->key_rows;
    size_t key_count = key_rows_read_ahead(&over->key_rows, key, most_keys) ? ahead->count : 0;
    for (const struct buffer *rows = ahead->ids; rows < ahead->ids + key_count; rows++) {
        size_t count = MIN(key_rows_count(rows), BLOB_DISTANCE);
        for (const uint32_t *id = key_rows_ids(rows); id < key_rows_ids(rows) + count; id++) {
            prefetch_blobs(over, *id);
            if (count > 1 || over->has_peers)
                blob_prefetch(over_store(over), &over_row_at(over, *id)->order);
        }
    }
}

static void settle(void *store)
{
    store_settle(store);
}

bool final_print_partition(void *context, uint32_t id, struct error *error)
{
    struct over *over = context;
    struct list sorted = final_print_rows(over, id, settle, over_store(over));
    over_partition(over, id).slot->rows.items = sorted;
    return emitter_check(&over->stateful.emitter, error);
}

bool final_print_closing_partition(void *context, uint32_t id, struct error *error)
{
    final_read_ahead(context, id, SIZE_MAX);
    return final_print_partition(context, id, error);
}
