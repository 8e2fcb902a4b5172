#include "show/lineup.h"

static int compare_places(const struct store *store, const void *first, const void *second)
{
    const struct place *a = first;
    const struct place *b = second;
    int order = blob_compare(store, &a->order, &b->order);
    return order ? order : (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

void lineup_init(struct lineup *lineup, struct store *store)
{
    struct heap_kind kind = {
        .slab = store_add_slab(store, sizeof(struct place)),
        .offset = offsetof(struct place, links),
        .compare = compare_places,
    };
    *lineup = (struct lineup){.kind = kind};
}

void lineup_release(struct lineup *lineup)
{
    buffer_release(&lineup->picked);
}

void lineup_set(struct lineup *lineup, uint32_t id, struct text order, uint32_t frame)
{
    struct slab *slab = lineup->kind.slab;
    slab_reach(slab, id);
    struct place *place = slab_edit(slab, id);
    place->changed_frame = frame;
    if (!place->arrival) {
        place->arrival = ++lineup->arrivals;
        lineup->count++;
    } else if (!order.data || text_equal_padded(order, blob_text(slab->store, &place->order))) {
        return;
    } else if (lineup->has_heap) {
        heap_remove(&lineup->kind, &lineup->heap, id);
    }
    if (order.data)
        blob_set(slab->store, &place->order, order);
    if (lineup->has_heap)
        heap_add(&lineup->kind, &lineup->heap, id);
}

void lineup_remove(struct lineup *lineup, uint32_t id)
{
    if (lineup->has_heap)
        heap_remove(&lineup->kind, &lineup->heap, id);
    struct place *place = slab_edit(lineup->kind.slab, id);
    blob_clear(lineup->kind.slab->store, &place->order);
    place->arrival = 0;
    lineup->count--;
}

void lineup_loosen(struct lineup *lineup)
{
    lineup->has_heap = false;
}

uint32_t lineup_next(const struct lineup *lineup, uint32_t id)
{
    while (id < lineup->kind.slab->counts.last_id) {
        if (lineup_place(lineup, ++id)->arrival)
            return id;
    }
    return NO_ID;
}

bool lineup_precedes(const struct lineup *lineup, uint32_t a, uint32_t b)
{
    const struct store *store = lineup->kind.slab->store;
    return compare_places(store, lineup_place(lineup, a), lineup_place(lineup, b)) < 0;
}

static void build_heap(struct lineup *lineup, bool from_end)
{
    lineup->kind.has_greatest_on_top = from_end;
    lineup->heap = NO_ID;
    for (uint32_t id = NO_ID; (id = lineup_next(lineup, id));)
        heap_add(&lineup->kind, &lineup->heap, id);
    lineup->has_heap = true;
}

const uint32_t *lineup_pick(struct lineup *lineup, size_t count, bool from_end)
{
    if (!lineup->has_heap || lineup->kind.has_greatest_on_top != from_end)
        build_heap(lineup, from_end);
    uint32_t *ids = (void *)buffer_reserve(&lineup->picked, count * sizeof *ids);
    for (size_t i = 0; i < count; i++) {
        ids[i] = lineup->heap;
        heap_remove(&lineup->kind, &lineup->heap, ids[i]);
    }
    /* Put back from the worst on, they form a chain that costs nothing to pick again. */
    for (size_t i = count; i-- > 0;)
        heap_add(&lineup->kind, &lineup->heap, ids[i]);
    return ids;
}
