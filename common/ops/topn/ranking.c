#include "ops/topn/ranking.h"

#include "ops/topn/ranking_state.h"

enum {
    LARGEST_FINAL_HEAP = 32
};

static const struct slot_layout topn_partition_layout = SLOT_LAYOUT(
    struct topn_partition, SLOT_FIELD(struct topn_partition, entry),
    SLOT_FIELD(struct topn_partition, leaders), SLOT_FIELD(struct topn_partition, rest),
    SLOT_FIELD(struct topn_partition, unsorted_rest),
    SLOT_FIELD(struct topn_partition, leader_count),
    SLOT_FIELD(struct topn_partition, retractable_leaders),
    SLOT_FIELD(struct topn_partition, final_count), SLOT_FIELD(struct topn_partition, cutoff),
    SLOT_FIELD(struct topn_partition, facts_until_cut));

static const struct slot_layout topn_row_layout = SLOT_LAYOUT(
    struct topn_row, SLOT_FIELD(struct topn_row, entry), SLOT_FIELD(struct topn_row, order),
    SLOT_BITS(struct topn_row, arrival, -1), SLOT_BITS(struct topn_row, is_fact, 1),
    SLOT_BITS(struct topn_row, is_unsorted, 1), SLOT_BITS(struct topn_row, has_rank_field, 1),
    SLOT_FIELD_WITH(struct topn_row, links, &heap_links_layout),
    SLOT_FIELD(struct topn_row, position));

void ranking_init(struct ranking *ranking, const struct keys *keys)
{
    struct store *store = ranking->emitter->op->store;
    keyspace_init(&ranking->keyspace, store, keys, sizeof(struct topn_partition));
    keyspace_describe(&ranking->keyspace, &topn_partition_layout);
    ranking->emitter->keyspace = &ranking->keyspace;
    rowset_init(&ranking->rows, store, sizeof(struct topn_row));
    rowset_describe(&ranking->rows, "rows", &topn_row_layout);
    ranking->arrivals = store_add_single(store, sizeof(int64_t));
    slab_describe(ranking->arrivals, "arrivals", &int64_layout);
    ranking->list = (struct list_kind){ranking->rows.table.slab, offsetof(struct topn_row, links)};
    ranking->best_first = (struct heap_kind){
        .slab = ranking->list.slab,
        .offset = ranking->list.offset,
        .compare = topn_row_compare,
    };
    ranking->worst_first = ranking->best_first;
    ranking->worst_first.has_greatest_on_top = true;
    ranking->is_sorted = ranking->rank.name.data && !ranking->emitter->settings.is_final;
    ranking->cuts_facts =
        ranking->emitter->settings.is_final && ranking->limit > LARGEST_FINAL_HEAP;
    ranking->key_rows = (struct key_rows){
        .keyspace = &ranking->keyspace,
        .list_offset = offsetof(struct topn_partition, unsorted_rest),
        .list = ranking->list,
    };
    leaders_allow_deferring(ranking);
}

void ranking_release(struct ranking *ranking)
{
    keyspace_release(&ranking->keyspace);
    key_rows_release(&ranking->key_rows);
    buffer_release(&ranking->held_row);
}

static struct store *store_of(const struct ranking *ranking)
{
    return ranking->rows.table.slab->store;
}

static void prefetch_partitions(const struct ranking *ranking, const struct step *steps,
                                size_t count)
{
    uint32_t ids[OP_MOST_STEPS];
    keyspace_prefetch(&ranking->keyspace, steps, count, ids);
    for (size_t i = 0; i < count; i++) {
        const struct topn_partition *partition = topn_partition_at(ranking, ids[i]);
        ids[i] = ranking->cuts_facts ? partition->cutoff : partition->leaders.last;
        slab_prefetch(ranking->rows.table.slab, ids[i]);
    }
    for (size_t i = 0; steps->is_fact && i < count; i++) {
        const struct topn_row *worst = topn_row_at(ranking, ids[i]);
        blob_prefetch(store_of(ranking), &worst->order);
        blob_prefetch(store_of(ranking), &worst->entry.key);
    }
}

void ranking_prefetch(const struct ranking *ranking, const struct step *steps, size_t count)
{
    const struct table *rows = &ranking->rows.table;
    uint32_t hashes[OP_MOST_STEPS];
    uint32_t ids[OP_MOST_STEPS];
    size_t old_count = 0;
    for (size_t i = 0; hash_index_is_large(rows->index) && i < count; i++) {
        const struct ranked_row *old_row = steps[i].old_row;
        const struct ranked_row *new_row = steps[i].new_row;
        if (old_row)
            hashes[old_count++] = old_row->row.hash;
        if (new_row)
            hash_index_prefetch(rows->index, new_row->row.hash);
    }
    if (old_count)
        table_prefetch(rows, hashes, old_count, ids);
    for (size_t i = 0, old_index = 0; old_index < old_count; i++) {
        uint32_t id = steps[i].old_row ? ids[old_index++] : NO_ID;
        if (!steps[i].new_row || !topn_row_at(ranking, id)->is_unsorted)
            heap_prefetch_around(&ranking->best_first, id);
    }
    if (hash_index_is_large(ranking->keyspace.table.index))
        prefetch_partitions(ranking, steps, count);
}

static inline void init_row(struct ranking *ranking, uint32_t id, const struct ranked_row *row,
                            bool is_fact)
{
    int64_t *arrivals = slab_edit(ranking->arrivals, SINGLE_ID);
    *arrivals += ranking->prefers_last ? -1 : 1;
    struct topn_row *slot = topn_row_edit(ranking, id);
    slot->arrival = *arrivals;
    slot->is_fact = is_fact;
    slot->has_rank_field = row->has_rank_field;
    probe_store(&row->order, store_of(ranking), &slot->order);
}

static uint32_t add_row(struct ranking *ranking, const struct ranked_row *row, bool is_fact)
{
    uint32_t id = is_fact ? rowset_add_fact(&ranking->rows, row->row.text)
                          : rowset_add(&ranking->rows, row->row);
    init_row(ranking, id, row, is_fact);
    return id;
}

static bool is_full(const struct ranking *ranking, const struct topn_partition *partition)
{
    return partition->final_count + partition->leader_count == ranking->limit;
}

/* True if no leader can be retracted, so a fact that is not a leader now never will be. */
static bool can_drop_trailing_facts(const struct ranking *ranking,
                                    const struct topn_partition *partition)
{
    return is_full(ranking, partition) && !partition->retractable_leaders;
}

static inline bool beats(const struct ranking *ranking, const struct ranked_row *row, uint32_t id)
{
    int order = probe_compare(&row->order, store_of(ranking), &topn_row_at(ranking, id)->order);
    return order ? order < 0 : ranking->prefers_last;
}

static inline bool beats_worst_leader(const struct ranking *ranking,
                                      const struct topn_partition *partition,
                                      const struct ranked_row *row)
{
    return partition->leader_count && beats(ranking, row, partition->leaders.last);
}

static void add_to_rest(struct ranking *ranking, uint32_t partition_id, uint32_t id)
{
    struct topn_partition *partition = topn_partition_edit(ranking, partition_id);
    if (topn_row_at(ranking, id)->is_fact && can_drop_trailing_facts(ranking, partition)) {
        topn_row_free(ranking, id);
        return;
    }
    topn_row_edit(ranking, id)->is_unsorted = true;
    list_append(ranking->list, &partition->unsorted_rest, id);
}

static void remove_from_rest(struct ranking *ranking, struct topn_partition *partition, uint32_t id)
{
    struct topn_row *slot = topn_row_edit(ranking, id);
    if (slot->is_unsorted)
        list_remove(ranking->list, &partition->unsorted_rest, id);
    else
        heap_remove(&ranking->best_first, &partition->rest, id);
    slot->is_unsorted = false;
}

static uint32_t best_of_rest(struct ranking *ranking, struct topn_partition *partition)
{
    while (partition->unsorted_rest.first) {
        uint32_t id = partition->unsorted_rest.first;
        remove_from_rest(ranking, partition, id);
        heap_add(&ranking->best_first, &partition->rest, id);
    }
    return partition->rest;
}

static void place_row(struct ranking *ranking, uint32_t partition_id, uint32_t id)
{
    const struct topn_partition *partition = topn_partition_at(ranking, partition_id);
    uint32_t worst = partition->leaders.last;
    if (!is_full(ranking, partition)) {
        leaders_replace(ranking, partition_id, NO_ID, id);
    } else if (worst && topn_row_beats(ranking, id, worst)) {
        leaders_replace(ranking, partition_id, worst, id);
        add_to_rest(ranking, partition_id, worst);
    } else {
        add_to_rest(ranking, partition_id, id);
    }
}

void ranking_promote_rest(struct ranking *ranking, uint32_t partition_id)
{
    struct topn_partition *partition = topn_partition_edit(ranking, partition_id);
    uint32_t id;
    while ((id = best_of_rest(ranking, partition)) && partition->leaders.last &&
           topn_row_beats(ranking, id, partition->leaders.last)) {
        remove_from_rest(ranking, partition, id);
        place_row(ranking, partition_id, id);
    }
}

static NEVER_INLINE void insert(struct ranking *ranking, uint32_t partition_id,
                                const struct ranked_row *row, bool is_fact)
{
    uint32_t id = add_row(ranking, row, is_fact);
    /* Under --final, a change may yet be retracted, so it is ranked only when its key closes. */
    if (ranking->emitter->settings.is_final && !is_fact)
        add_to_rest(ranking, partition_id, id);
    else
        place_row(ranking, partition_id, id);
}

/* See ranking_final.c. */
static NEVER_INLINE void collect_fact(struct ranking *ranking, uint32_t partition_id,
                                      const struct ranked_row *row)
{
    uint32_t id = add_row(ranking, row, true);
    struct topn_partition *partition = topn_partition_edit(ranking, partition_id);
    topn_row_edit(ranking, id)->is_unsorted = true;
    list_append(ranking->list, &partition->unsorted_rest, id);
    if (!partition->facts_until_cut)
        partition->facts_until_cut = 2 * ranking->limit;
    if (--partition->facts_until_cut == 0)
        ranking_cut_facts(ranking, partition_id);
}

/* A fact takes the slot of the one that it displaces. No other row's printed rank may change. */
static NEVER_INLINE void overwrite_worst_fact(struct ranking *ranking, uint32_t partition_id,
                                              const struct ranked_row *row)
{
    uint32_t id = topn_partition_at(ranking, partition_id)->leaders.last;
    if (!ranking->emitter->settings.is_final)
        leaders_print_overwrite(ranking, partition_id, id, row);
    blob_set(store_of(ranking), &topn_row_edit(ranking, id)->entry.key, row->row.text);
    init_row(ranking, id, row, true);
    if (ranking->limit == 1)
        return;
    uint32_t *heap = &topn_partition_edit(ranking, partition_id)->leaders.last;
    heap_remove(&ranking->worst_first, heap, id);
    heap_add(&ranking->worst_first, heap, id);
}

static ALWAYS_INLINE void insert_fact(struct ranking *ranking, uint32_t partition_id,
                                      const struct ranked_row *row)
{
    const struct topn_partition *partition = topn_partition_at(ranking, partition_id);
    if (ranking->cuts_facts) {
        if (!partition->cutoff || beats(ranking, row, partition->cutoff))
            collect_fact(ranking, partition_id, row);
        return;
    }
    bool displaces_fact = can_drop_trailing_facts(ranking, partition);
    if (displaces_fact && !beats_worst_leader(ranking, partition, row))
        return;
    bool keeps_first =
        !ranking->has_order && !ranking->prefers_last && !ranking->emitter->settings.is_final;
    bool moves_no_rank =
        ranking->emitter->settings.is_final || (ranking->limit == 1 && !ranking->emitter->defers);
    if (keeps_first && !partition->leader_count)
        leaders_print_fact(ranking, row->row.text, row->has_rank_field,
                           ++topn_partition_edit(ranking, partition_id)->final_count);
    else if (displaces_fact && moves_no_rank)
        overwrite_worst_fact(ranking, partition_id, row);
    else
        insert(ranking, partition_id, row, true);
}

/* A leader's place goes to the better of its own update, if any, and the best of the rest. */
static void replace_leader(struct ranking *ranking, uint32_t partition_id, uint32_t leader,
                           const struct ranked_row *update)
{
    uint32_t entering = update ? add_row(ranking, update, false) : NO_ID;
    struct topn_partition *partition = topn_partition_edit(ranking, partition_id);
    bool is_leader = entering && topn_row_beats(ranking, entering, partition->leaders.last);
    uint32_t next = is_leader ? NO_ID : best_of_rest(ranking, partition);
    if (next && (!entering || topn_row_beats(ranking, next, entering))) {
        remove_from_rest(ranking, partition, next);
        if (entering)
            add_to_rest(ranking, partition_id, entering);
        entering = next;
    }
    leaders_replace(ranking, partition_id, leader, entering);
}

static NEVER_INLINE void retract(struct ranking *ranking, uint32_t partition_id, uint32_t id,
                                 const struct ranked_row *update)
{
    if (topn_row_at(ranking, id)->position) {
        replace_leader(ranking, partition_id, id, update);
        topn_row_free(ranking, id);
    } else {
        remove_from_rest(ranking, topn_partition_edit(ranking, partition_id), id);
        topn_row_free(ranking, id);
        if (update)
            insert(ranking, partition_id, update, false);
    }
    const struct topn_partition *partition = topn_partition_at(ranking, partition_id);
    if (partition->leader_count || partition->final_count || partition->unsorted_rest.first)
        return;
    if (emitter_is_deferred(ranking->emitter, partition_id))
        emitter_end_deferral(ranking->emitter, partition_id);
    keyspace_remove(&ranking->keyspace, partition_id);
}

size_t ranking_apply_facts(struct ranking *ranking, const struct step *steps, size_t count)
{
    if (hash_index_is_large(ranking->keyspace.table.index))
        prefetch_partitions(ranking, steps, count);
    for (size_t i = 0; i < count; i++) {
        const struct ranked_row *row = steps[i].new_row;
        uint32_t partition_id = keyspace_find(&ranking->keyspace, &row->key);
        if (UNLIKELY(!partition_id) &&
            !(partition_id = keyspace_add(&ranking->keyspace, &row->key, &ranking->ignored_error)))
            return i;
        insert_fact(ranking, partition_id, row);
    }
    return count;
}

/* Most updates are of a row in the unsorted rest that stays there, so its slot is reused. */
static inline void update_row(struct ranking *ranking, uint32_t partition_id, uint32_t id,
                              const struct ranked_row *row)
{
    bool stays_behind =
        topn_row_at(ranking, id)->is_unsorted &&
        (ranking->emitter->settings.is_final ||
         !beats_worst_leader(ranking, topn_partition_at(ranking, partition_id), row));
    if (stays_behind) {
        rowset_reuse(&ranking->rows, id, row->row);
        init_row(ranking, id, row, false);
    } else {
        retract(ranking, partition_id, id, row);
    }
}

INLINE_ALL_CALLS enum apply_result ranking_apply(struct ranking *ranking, const struct step *step,
                                                 struct error *error)
{
    const struct ranked_row *old_row = step->old_row;
    const struct ranked_row *new_row = step->new_row;
    uint32_t match = old_row ? rowset_find(&ranking->rows, old_row->row) : NO_ID;
    if (old_row && !match)
        return keyspace_unmatched(&ranking->keyspace, &old_row->key, error);
    uint32_t new_partition_id =
        new_row ? keyspace_find_or_add(&ranking->keyspace, &new_row->key, error) : NO_ID;
    if (new_row && !new_partition_id)
        return APPLY_NEW_IS_LATE;

    if (step->is_fact) {
        insert_fact(ranking, new_partition_id, new_row);
    } else if (!old_row) {
        insert(ranking, new_partition_id, new_row, false);
    } else if (!new_row || !probe_equal(&old_row->key, &new_row->key)) {
        retract(ranking, keyspace_find(&ranking->keyspace, &old_row->key),
                rowset_take_oldest(&ranking->rows, match), NULL);
        if (new_row)
            insert(ranking, new_partition_id, new_row, false);
    } else if (old_row->row.hash != new_row->row.hash ||
               !text_equal(old_row->row.text, new_row->row.text)) {
        update_row(ranking, new_partition_id, rowset_take_oldest(&ranking->rows, match), new_row);
    }
    return APPLY_DONE;
}

static void clear_partition(void *context, uint32_t partition_id)
{
    struct ranking *ranking = context;
    struct topn_partition *partition = topn_partition_edit(ranking, partition_id);
    while (partition->leaders.last) {
        uint32_t id = partition->leaders.last;
        if (ranking->is_sorted)
            list_remove(ranking->list, &partition->leaders, id);
        else
            id = heap_pop_any(&ranking->worst_first, &partition->leaders.last);
        topn_row_free(ranking, id);
    }
    while (partition->unsorted_rest.first) {
        uint32_t id = partition->unsorted_rest.first;
        remove_from_rest(ranking, partition, id);
        topn_row_free(ranking, id);
    }
    while (partition->rest)
        topn_row_free(ranking, heap_pop_any(&ranking->best_first, &partition->rest));
}

void ranking_close(struct ranking *ranking, int64_t watermark_us)
{
    bool is_final = ranking->emitter->settings.is_final;
    struct key_closer closer = {ranking, is_final ? ranking_print_closing_partition : NULL,
                                clear_partition};
    keyspace_close(&ranking->keyspace, watermark_us, &closer, NULL);
}

/* The worst leader goes first, so that no rank moves. */
static bool retract_leaders(void *context, uint32_t partition_id, struct error *error)
{
    struct ranking *ranking = context;
    uint32_t id;
    while (!ranking->keyspace.ttl.settings.is_silent &&
           (id = topn_partition_at(ranking, partition_id)->leaders.last)) {
        leaders_replace(ranking, partition_id, id, NO_ID);
        topn_row_free(ranking, id);
    }
    return emitter_resolve_key(ranking->emitter, partition_id, error);
}

void ranking_expire(struct ranking *ranking)
{
    bool is_final = ranking->emitter->settings.is_final;
    struct key_closer closer = {ranking, is_final ? ranking_print_partition : retract_leaders,
                                clear_partition};
    keyspace_expire(&ranking->keyspace, &closer, NULL);
}
