/*
 * Once one input has ended, its rows no longer change and facts of the other are not kept. Their
 * results are then computed on the threads that prepare them, and need no `apply`.
 */
#include <stdlib.h>

#include "base/memory.h"
#include "ops/join/regular.h"
#include "stream/records.h"

enum {
    MOST_BATCH_RESULTS_SIZE = 4 << 20 /* the rest of such a batch is left to `apply` */
};

/* Only `apply` may reject a result, so a row that has a bad one is left to it. */
static bool refuse_result(void *driver, struct text text, struct error *error)
{
    (void)driver;
    (void)text;
    (void)error;
    return false;
}

static bool can_share(const struct join *join, enum join_side side)
{
    if (!join_has_ended(join, !side) || !join->prints_pairs || join->op.store->has_spilled)
        return false;
    if (join->strategy == &join_lookup)
        return side == JOIN_LEFT;
    return join->strategy == &join_regular && !has_lone_results(join, !side) && !is_bounded(join) &&
           !join->settings.emit.ttl.length_ms;
}

void join_parallel_note_step(struct join *join, enum join_side side, const struct step *step)
{
    struct join_parallel *parallel = &join->parallel;
    bool starts = step->is_fact && !parallel->has_started && can_share(join, side);
    bool stops = !step->is_fact && parallel->copy;
    if (LIKELY(!starts && !stops))
        return;
    pthread_rwlock_wrlock(&parallel->lock);
    free(parallel->copy);
    parallel->copy = starts ? memcpy(memory_new(sizeof *join), join, sizeof *join) : NULL;
    join->op.store->is_shared = starts;
    parallel->side = side;
    parallel->has_started = true;
    join_parallel_note_names(join, side);
    pthread_rwlock_unlock(&parallel->lock);
}

void join_parallel_note_names(struct join *join, enum join_side side)
{
    if (side == join->parallel.side)
        join->parallel.known_bits = join_sides(join)->bare_bits[side];
}

/* Fails if a result is bad, or if the batch has too many. */
static bool write_results(struct join *join, enum join_side side,
                          const struct join_input_row *input, struct buffer *out)
{
    const size_t room = MOST_BATCH_RESULTS_SIZE;
    struct join_view row = join_view_input(join, side, input, true);
    uint32_t id = row.key ? join_key_at(&join->state, row.key)->rows[!side].first : NO_ID;
    bool has_match = false;
    for (; id && out->size < room; id = join_row_at(&join->state, !side, id)->links.next) {
        struct join_view partner = join_view_partner(join, !side, id);
        if (!join_matches(join, &row, &partner))
            continue;
        has_match = true;
        join_append_fact(join, &row, &partner, out);
    }
    if (!has_match && join->prints_unmatched[side])
        join_append_fact(join, &row, NULL, out);
    return !join->has_failed && out->size < room;
}

static void compute_batch(struct join *join, enum join_side side, uint64_t known_bits,
                          struct batch *batch)
{
    for (const struct record *record = batch_first(batch); batch_has(batch, record);) {
        struct step steps[OP_MOST_STEPS];
        size_t count = 0;
        for (; count < OP_MOST_STEPS && batch_has(batch, record);
             record = batch_next(batch, record)) {
            const struct join_input_row *row = record_prepared(record);
            if (record_is_ready_fact(record) && !(row->bare_bits & ~known_bits))
                steps[count++] = (struct step){.new_row = row, .is_fact = true};
        }
        join_state_prefetch(&join->state, side, steps, count);
        for (size_t i = 0; i < count; i++) {
            if (!write_results(join, side, steps[i].new_row, &batch->workspace.printed))
                return;
            batch_set_printed(batch, record_of_prepared(steps[i].new_row));
        }
    }
}

void join_parallel_compute(struct op *op, struct batch *batch)
{
    struct join_parallel *parallel = &((struct join *)op)->parallel;
    pthread_rwlock_rdlock(&parallel->lock);
    if (parallel->copy && batch->chunk.input == parallel->side) {
        struct join own = *parallel->copy;
        struct error ignored;
        own.op.reject_result = refuse_result;
        own.error = &ignored;
        own.arena = (struct arena){0};
        join_allocate_values(&own, &batch->workspace.arena);
        compute_batch(&own, parallel->side, parallel->known_bits, batch);
        arena_release(&own.arena);
    }
    pthread_rwlock_unlock(&parallel->lock);
}
