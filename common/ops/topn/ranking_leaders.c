/* Changing a ranking's leaders, and printing what that changes. */
#include "ops/topn/ranking_state.h"

void leaders_write_row(const struct row_field *field, struct buffer *out, struct text row,
                       bool has_rank_field, uint32_t rank)
{
    struct value number = value_integer(rank);
    if (!field->name.data)
        buffer_append_padded(out, row);
    else if (has_rank_field)
        row_write_with(out, row, field, &number, 1);
    else
        row_write_adding(out, row, field, &number, 1);
}

static inline void draft_row(struct ranking *ranking, struct draft *draft, enum draft_side side,
                             struct text row, bool has_rank_field, uint32_t rank)
{
    leaders_write_row(&ranking->rank, emitter_begin_row(ranking->emitter, *draft, side), row,
                      has_rank_field, rank);
    emitter_end_row(ranking->emitter, draft, side);
}

/* Rows with different sort keys differ, unless the rank overwrites the field that differs. */
static inline void end_draft(struct ranking *ranking, struct emit_key key, struct draft draft,
                             bool keys_differ, bool has_rank_field)
{
    bool is_sure_to_differ =
        keys_differ && !has_rank_field && !ranking->emitter->op->scope.volatile_function;
    emitter_end_draft(ranking->emitter, key, draft, is_sure_to_differ);
    output_spill(ranking->emitter->op->output);
}

static void print_position(struct ranking *ranking, uint32_t partition_id, uint32_t position,
                           uint32_t before, uint32_t after)
{
    const struct topn_row *old_row = topn_row_at(ranking, before);
    const struct topn_row *new_row = topn_row_at(ranking, after);
    struct draft draft = emitter_draft(ranking->emitter);
    if (before)
        draft_row(ranking, &draft, DRAFT_BEFORE, rowset_text(&ranking->rows, before),
                  old_row->has_rank_field, position);
    if (after)
        draft_row(ranking, &draft, DRAFT_AFTER, rowset_text(&ranking->rows, after),
                  new_row->has_rank_field, position);
    end_draft(ranking, (struct emit_key){partition_id, position}, draft,
              blob_compare(ranking->emitter->op->store, &old_row->order, &new_row->order) != 0,
              old_row->has_rank_field || new_row->has_rank_field);
}

void leaders_print_overwrite(struct ranking *ranking, uint32_t partition_id, uint32_t id,
                             const struct ranked_row *row)
{
    const struct topn_row *old_row = topn_row_at(ranking, id);
    uint32_t position = old_row->position;
    struct draft draft = emitter_draft(ranking->emitter);
    draft_row(ranking, &draft, DRAFT_BEFORE, rowset_text(&ranking->rows, id),
              old_row->has_rank_field, position);
    draft_row(ranking, &draft, DRAFT_AFTER, row->row.text, row->has_rank_field, position);
    end_draft(ranking, (struct emit_key){partition_id, position}, draft,
              probe_compare(&row->order, ranking->emitter->op->store, &old_row->order) != 0,
              old_row->has_rank_field || row->has_rank_field);
}

void leaders_print_fact(struct ranking *ranking, struct text row, bool has_rank_field,
                        uint32_t rank)
{
    struct output *output = ranking->emitter->op->output;
    leaders_write_row(&ranking->rank, &output->buffer, row, has_rank_field, rank);
    buffer_append_byte(&output->buffer, '\n');
    output_spill(output);
}

static void replace_in_heap(struct ranking *ranking, uint32_t partition_id,
                            struct topn_partition *partition, uint32_t leaving, uint32_t entering)
{
    uint32_t position = topn_row_at(ranking, leaving)->position;
    if (leaving)
        heap_remove(&ranking->worst_first, &partition->leaders.last, leaving);
    else if (ranking->limit == 1)
        position = 1;
    else
        position = (uint32_t)((uint64_t)topn_row_at(ranking, entering)->arrival % UINT32_MAX) + 1;
    if (entering) {
        topn_row_edit(ranking, entering)->position = position;
        heap_add(&ranking->worst_first, &partition->leaders.last, entering);
    }
    if (!ranking->emitter->settings.is_final)
        print_position(ranking, partition_id, position, leaving, entering);
}

/* Ranks print in ascending order, whether the rows in them move down or up. */
static void replace_in_list(struct ranking *ranking, uint32_t partition_id,
                            struct topn_partition *partition, uint32_t leaving, uint32_t entering)
{
    struct list_kind sorted = ranking->list;
    uint32_t vacant_rank = leaving ? topn_row_at(ranking, leaving)->position
                                   : partition->final_count + partition->leader_count + 1;
    uint32_t above = leaving ? list_previous(sorted, leaving) : partition->leaders.last;
    uint32_t below = leaving ? list_next(sorted, leaving) : NO_ID;
    if (leaving)
        list_remove(sorted, &partition->leaders, leaving);

    uint32_t rank = vacant_rank;
    while (entering && above && topn_row_beats(ranking, entering, above)) {
        below = above;
        above = list_previous(sorted, above);
        rank--;
    }
    uint32_t new_id = entering;
    uint32_t old_id = leaving;
    if (rank < vacant_rank) {
        for (; rank < vacant_rank; rank++, new_id = below, below = list_next(sorted, below)) {
            print_position(ranking, partition_id, rank, below, new_id);
            topn_row_edit(ranking, new_id)->position = rank;
        }
    } else {
        for (; below && (!entering || topn_row_beats(ranking, below, entering));
             rank++, old_id = above = below, below = list_next(sorted, below)) {
            print_position(ranking, partition_id, rank, old_id, below);
            topn_row_edit(ranking, below)->position = rank;
        }
    }
    print_position(ranking, partition_id, rank, old_id, new_id);
    if (entering) {
        topn_row_edit(ranking, new_id)->position = rank;
        list_insert_after(sorted, &partition->leaders, above, entering);
    }
}

static bool is_change(const struct ranking *ranking, uint32_t id)
{
    return id && !topn_row_at(ranking, id)->is_fact;
}

void leaders_replace(struct ranking *ranking, uint32_t partition_id, uint32_t leaving,
                     uint32_t entering)
{
    struct topn_partition *partition = slab_edit(ranking->keyspace.table.slab, partition_id);
    if (ranking->emitter->defers)
        leaders_replace_deferred(ranking, partition_id, partition, leaving, entering);
    else if (ranking->is_sorted)
        replace_in_list(ranking, partition_id, partition, leaving, entering);
    else
        replace_in_heap(ranking, partition_id, partition, leaving, entering);
    if (leaving)
        topn_row_edit(ranking, leaving)->position = 0;
    partition->leader_count += (entering != NO_ID) - (leaving != NO_ID);
    partition->retractable_leaders += is_change(ranking, entering) - is_change(ranking, leaving);
}
