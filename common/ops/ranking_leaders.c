/* Changing a ranking's leaders, and printing what that changes. */
#include "ops/ranking_state.h"

static struct text render(struct ranking *ranking, struct buffer *out, struct text row,
                          uint32_t rank)
{
    out->size = 0;
    struct value number = value_integer(rank);
    if (ranking->rank.name.data)
        row_write_with(out, row, &ranking->rank, &number, 1);
    else
        buffer_append_padded(out, row);
    return buffer_text(out);
}

static struct text render_contender(struct ranking *ranking, struct buffer *out, uint32_t id,
                                    uint32_t rank)
{
    return id ? render(ranking, out, rowset_text(&ranking->rows, id), rank) : (struct text){0};
}

static void print_seat(struct ranking *ranking, uint32_t board_id, uint32_t seat, uint32_t before,
                       uint32_t after)
{
    emitter_change(ranking->emitter, (struct emit_key){&ranking->keyspace, board_id, seat},
                   render_contender(ranking, &ranking->before, before, seat),
                   render_contender(ranking, &ranking->after, after, seat));
    output_spill(ranking->emitter->op->output);
}

void leaders_print_fact(struct ranking *ranking, struct text row, uint32_t rank)
{
    emitter_fact(ranking->emitter, render(ranking, &ranking->after, row, rank));
}

static void replace_in_heap(struct ranking *ranking, uint32_t board_id, struct board *board,
                            uint32_t leaving, uint32_t entering)
{
    uint32_t seat = contender_at(ranking, leaving)->seat;
    if (leaving)
        heap_remove(&ranking->worst_first, &board->leaders.last, leaving);
    else if (ranking->limit == 1)
        seat = 1;
    else
        seat = (uint32_t)((uint64_t)contender_at(ranking, entering)->arrival % UINT32_MAX) + 1;
    if (entering) {
        contender_edit(ranking, entering)->seat = seat;
        heap_add(&ranking->worst_first, &board->leaders.last, entering);
    }
    if (!ranking->emitter->settings.is_final)
        print_seat(ranking, board_id, seat, leaving, entering);
}

/* Ranks print in ascending order, whether the rows in them move down or up. */
static void replace_in_list(struct ranking *ranking, uint32_t board_id, struct board *board,
                            uint32_t leaving, uint32_t entering)
{
    struct list_kind sorted = ranking->sorted;
    uint32_t vacant_rank = leaving ? contender_at(ranking, leaving)->seat
                                   : board->settled_count + board->leader_count + 1;
    uint32_t above = leaving ? list_previous(sorted, leaving) : board->leaders.last;
    uint32_t below = leaving ? list_next(sorted, leaving) : NO_ID;
    if (leaving)
        list_remove(sorted, &board->leaders, leaving);

    uint32_t rank = vacant_rank;
    while (entering && above && contender_beats(ranking, entering, above)) {
        below = above;
        above = list_previous(sorted, above);
        rank--;
    }
    uint32_t comer = entering;
    uint32_t goer = leaving;
    if (rank < vacant_rank) {
        for (; rank < vacant_rank; rank++, comer = below, below = list_next(sorted, below)) {
            print_seat(ranking, board_id, rank, below, comer);
            contender_edit(ranking, comer)->seat = rank;
        }
    } else {
        for (; below && (!entering || contender_beats(ranking, below, entering));
             rank++, goer = above = below, below = list_next(sorted, below)) {
            print_seat(ranking, board_id, rank, goer, below);
            contender_edit(ranking, below)->seat = rank;
        }
    }
    print_seat(ranking, board_id, rank, goer, comer);
    if (entering) {
        contender_edit(ranking, comer)->seat = rank;
        list_insert_after(sorted, &board->leaders, above, entering);
    }
}

static bool is_change(const struct ranking *ranking, uint32_t id)
{
    return id && !contender_at(ranking, id)->is_fact;
}

void leaders_replace(struct ranking *ranking, uint32_t board_id, uint32_t leaving,
                     uint32_t entering)
{
    struct board *board = slab_edit(ranking->keyspace.table.slab, board_id);
    if (ranking->is_sorted)
        replace_in_list(ranking, board_id, board, leaving, entering);
    else
        replace_in_heap(ranking, board_id, board, leaving, entering);
    if (leaving)
        contender_edit(ranking, leaving)->seat = 0;
    board->leader_count += (entering != NO_ID) - (leaving != NO_ID);
    board->leading_changes += is_change(ranking, entering) - is_change(ranking, leaving);
}
