#include "ops/join/join.h"

#include <stdlib.h>

#include "base/log.h"
#include "ops/join/regular.h"
#include "ops/join_description.h"
#include "value/nested.h"

static const struct slot_layout join_sides_layout =
    SLOT_LAYOUT(struct join_sides, SLOT_ARRAY(struct join_sides, bare_bits),
                SLOT_ARRAY(struct join_sides, templates));

enum {
    TICKS_PER_INTERVAL = 10,
};

static enum prepare_result prepare(const struct preparer *preparer, const struct row *row,
                                   void *prepared, struct workspace *workspace)
{
    const struct join_side_fields *side = (const struct join_side_fields *)preparer;
    const struct join *join =
        (const void *)((const char *)side->all - offsetof(struct join, fields));
    if (!op_accepts_kind(&join->op, row, &workspace->error) ||
        !join_prepare(side, &join->condition, row, prepared, workspace))
        return PREPARE_BAD;
    if (row->kind != LINE_FACT)
        join_pack(side, prepared, true, &workspace->arena, &workspace->scratch);
    return PREPARE_READY;
}

static void prefetch(struct op *op, const struct step *steps, size_t count)
{
    struct join *join = (struct join *)op;
    join_state_prefetch(&join->state, (enum join_side)op->input, steps, count);
}

/* A template outlives its row, so it keeps the names and none of the values. */
static void write_template(struct buffer *out, struct value row)
{
    struct nested_cursor cursor = nested_open(row.text);
    struct value label;
    struct value value;
    buffer_append_byte(out, '{');
    while (nested_next_member(&cursor, &label, &value)) {
        if (out->size > 1)
            buffer_append_byte(out, ',');
        buffer_append(out, nested_json(label));
        buffer_append(out, TEXT(":null"));
    }
    buffer_append_byte(out, '}');
}

/* Notes what the row shows of its side: the bare names that it has, and the template. */
static NEVER_INLINE bool learn_from(struct join *join, enum join_side side,
                                    const struct join_input_row *row)
{
    struct join_sides *sides = slab_edit(join->sides, SINGLE_ID);
    sides->bare_bits[side] |= row->bare_bits;
    join_parallel_note_names(join, side);
    if (!join_condition_check_names(&join->condition, &join->fields, sides->bare_bits, join->error))
        return false;
    if (join->select.has_star[side] && blob_is_empty(&sides->templates[side])) {
        struct buffer template = {0};
        write_template(&template, row->values[join->fields.sides[side].path_count]);
        blob_set(join->op.store, &sides->templates[side], buffer_text(&template));
        join_regular_set_template(join, side, buffer_text(&template));
        buffer_release(&template);
    }
    return true;
}

static enum apply_result apply(struct op *op, const struct step *step, struct error *error)
{
    struct join *join = (struct join *)op;
    enum join_side side = (enum join_side)op->input;
    join->error = error;
    join->has_rows[side] = true;
    const struct join_input_row *row = step->new_row;
    const struct join_sides *sides = join_sides(join);
    bool is_news = row && ((row->bare_bits & ~sides->bare_bits[side]) ||
                           (join->select.has_star[side] && blob_is_empty(&sides->templates[side])));
    if (UNLIKELY(is_news) && !learn_from(join, side, row))
        return APPLY_FAILED;
    join_parallel_note_step(join, side, step);

    struct arena mark = join->arena;
    enum apply_result verdict = join->strategy->apply(join, side, step);
    if (join->arena.next != mark.next)
        arena_rewind(&join->arena, mark);
    return join->has_failed ? APPLY_FAILED : verdict;
}

/* Windows end on the wall clock, and a time bound is elapsed time. */
static int64_t row_time_of(const struct join *join, int64_t watermark_us)
{
    bool is_as_is =
        watermark_us == WATERMARK_NO_TIME || join->condition.time.kind == JOIN_TIME_WINDOW;
    return is_as_is ? watermark_us : watermark_instant_us(watermark_us);
}

static void read_watermarks(struct join *join)
{
    join->closed_before_us = row_time_of(join, input_progress_combined(&join->progress));
    for (enum join_side side = 0; side < JOIN_SIDES; side++) {
        int64_t own_us = row_time_of(join, input_progress_watermark(&join->progress, side));
        join->late_before_us[side] =
            own_us > join->closed_before_us ? own_us : join->closed_before_us;
    }
}

static bool advance(struct join *join, struct error *error)
{
    join->error = error;
    read_watermarks(join);
    join->strategy->advance(join);
    if (join->has_failed)
        return false;
    /* A result that --every holds must not come after a line that says that it has come. */
    bool may_print_line = join->strategy->output_watermark(join) != WATERMARK_NO_TIME ||
                          join->progress.was_told_ready;
    if (may_print_line || join->settings.emit.is_final)
        join_results_print_held(&join->results, join->closed_before_us);
    input_progress_pass_on(&join->progress, join->strategy->output_watermark(join));
    return true;
}

static bool control(struct op *op, struct text line, struct error *error)
{
    struct join *join = (struct join *)op;
    return input_progress_take(&join->progress, line, error) && advance(join, error);
}

static bool end_input(struct op *op, bool is_for_good, struct error *error)
{
    struct join *join = (struct join *)op;
    input_progress_end(&join->progress, is_for_good);
    return advance(join, error);
}

static void pause_join(struct op *op)
{
    join_results_print_held(&((struct join *)op)->results, WATERMARK_NO_TIME);
}

static bool tick(struct op *op, struct error *error)
{
    struct join *join = (struct join *)op;
    join->error = error;
    if (join->settings.emit.ttl.length_ms)
        join_regular_expire_keys(join);
    if (join_results_are_due(&join->results))
        pause_join(op);
    return !join->has_failed;
}

static bool finish(struct op *op, struct error *error)
{
    (void)error;
    struct join *join = (struct join *)op;
    join_results_print_held(&join->results, SCHEDULE_NEVER);
    const uint64_t *seen = join_sides(join)->bare_bits;
    bool has_seen_both = join->has_rows[JOIN_LEFT] && join->has_rows[JOIN_RIGHT];
    for (size_t i = 0; has_seen_both && i < join->fields.bare_count; i++) {
        if (!((seen[JOIN_LEFT] | seen[JOIN_RIGHT]) >> i & 1))
            log_line("warning: no record has the field '%s'",
                     error_excerpt(join->fields.bare_names[i]->source).text);
    }
    return true;
}

static void restored(struct op *op)
{
    struct join *join = (struct join *)op;
    for (enum join_side side = 0; side < JOIN_SIDES; side++) {
        const struct blob *template = &join_sides(join)->templates[side];
        if (!blob_is_empty(template))
            join_select_set_template(&join->select, &join->fields, side,
                                     blob_text(op->store, template));
    }
    read_watermarks(join);
    pause_join(op);
}

static void join_free(struct op *op)
{
    struct join *join = (struct join *)op;
    join_fields_release(&join->fields);
    join_results_release(&join->results);
    input_progress_release(&join->progress);
    arena_release(&join->arena);
    buffer_release(&join->before);
    buffer_release(&join->after);
    free(join->parallel.copy);
    pthread_rwlock_destroy(&join->parallel.lock);
    op_release(op);
    free(join);
}

static void set_hooks(struct join *join)
{
    struct op *op = &join->op;
    for (enum join_side side = 0; side < JOIN_SIDES; side++) {
        struct preparer *preparer = &join->fields.sides[side].preparer;
        preparer->prepared_size = sizeof(struct join_input_row);
        preparer->prepare = prepare;
        join->preparers[side] = preparer;
    }
    op->preparers = join->preparers;
    op->inspect = join_parallel_compute;
    op->prefetch = prefetch;
    op->apply = apply;
    op->control = control;
    op->end_input = end_input;
    op->tick = tick;
    op->tick_ms = (join->settings.emit.every_ms + TICKS_PER_INTERVAL - 1) / TICKS_PER_INTERVAL;
    if (join->settings.emit.ttl.length_ms)
        ttl_request_ticks(op);
    op->forgets_rows = join->settings.emit.ttl.length_ms != 0;
    op->pause = pause_join;
    op->finish = finish;
    op->restored = restored;
    op->describe = join_describe;
    op->free = join_free;
}

struct op *join_new(const struct join_settings *settings, struct error *error)
{
    struct join *join = memory_new(sizeof *join);
    struct op *op = &join->op;
    op_init(op);
    op->input_count = JOIN_SIDES;
    op->store = store_new();
    join->settings = *settings;
    pthread_rwlock_init(&join->parallel.lock, NULL);
    if (!join_plan(join, error)) {
        join_free(op);
        return NULL;
    }
    set_hooks(join);

    join_state_init(&join->state, op->store,
                    (struct join_state_needs){
                        .time_kind = join->condition.time.kind,
                        .has_ttl = settings->emit.ttl.length_ms != 0,
                        .prints_pairs = join->prints_pairs,
                        .counts_matches = {has_lone_results(join, JOIN_LEFT),
                                           has_lone_results(join, JOIN_RIGHT)},
                    });
    join->ttl = (struct ttl){
        .settings = settings->emit.ttl,
        .timers = &join->state.key_timers,
        .slab = join->state.keys.slab,
        .offset = offsetof(struct join_key, expiry_us),
    };
    join->sides = store_add_single(op->store, sizeof(struct join_sides));
    slab_describe(join->sides, "sides", &join_sides_layout);
    join_results_init(&join->results, op, settings->emit);
    input_progress_init(&join->progress, op);
    join->progress.inputs[JOIN_RIGHT].is_table = settings->is_lookup;
    read_watermarks(join);
    join_allocate_values(join, &op->scope.arena);
    return op;
}
