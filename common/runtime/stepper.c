#include "runtime/stepper.h"

#include "ops/stage_watermarks.h"
#include "state/store.h"

/* Takes the reason from the stepper's error. */
static bool reject(struct stepper *stepper, const struct record *record, struct rejects *rejects)
{
    struct buffer place = {0};
    batch_write_place(stepper_batch_of(stepper, record), record, &place);
    bool goes_on =
        rejects_add(rejects, buffer_text(&place), record->kind, record->text, stepper->error);
    buffer_release(&place);
    return goes_on;
}

static bool is_late(enum apply_result result)
{
    return result == APPLY_OLD_IS_LATE || result == APPLY_NEW_IS_LATE;
}

static bool keep_if_late(struct stepper *stepper, const void *row)
{
    return !row || stepper->op->check_on_time(stepper->op, row, stepper->error) ||
           reject(stepper, record_of_prepared(row), stepper->late_rows);
}

/* A late row with no file of its own is a bad record. */
static struct rejects *rejects_for(struct stepper *stepper, enum apply_result result)
{
    if (is_late(result) && rejects_are_kept(stepper->late_rows))
        return stepper->late_rows;
    if (is_late(result) && !rejects_are_kept(stepper->rejects))
        error_suffix(stepper->error, "; --late FILE keeps such rows and goes on");
    return stepper->rejects;
}

/* Rejects the bad row of a step, and applies the other row alone. */
static NEVER_INLINE bool reject_row(struct stepper *stepper, struct step step,
                                    enum apply_result result)
{
    while (result != APPLY_DONE && result != APPLY_FAILED) {
        if (is_late(result) && stepper->op->apply_late && rejects_are_kept(stepper->late_rows)) {
            result = stepper->op->apply_late(stepper->op, &step, stepper->error);
            if (result == APPLY_DONE)
                return keep_if_late(stepper, step.old_row) && keep_if_late(stepper, step.new_row);
            continue;
        }
        bool is_old = result == APPLY_OLD_IS_BAD || result == APPLY_OLD_IS_LATE;
        const void **bad = is_old ? &step.old_row : &step.new_row;
        bool is_forgotten = result == APPLY_OLD_IS_BAD && stepper->op->forgets_rows;
        if (!is_forgotten &&
            !reject(stepper, record_of_prepared(*bad), rejects_for(stepper, result)))
            return false;
        *bad = NULL;
        if (!step.old_row && !step.new_row)
            return true;
        result = stepper->op->apply(stepper->op, &step, stepper->error);
    }
    return result == APPLY_DONE;
}

static bool apply_gathered(struct stepper *stepper)
{
    struct op *op = stepper->op;
    size_t count = stepper->step_count;
    stepper->step_count = 0;
    size_t done = 0;
    if (op->apply_facts && count && !stepper->has_changes)
        done = op->apply_facts(op, stepper->steps, count);
    else if (op->prefetch && count)
        op->prefetch(op, stepper->steps, count);
    stepper->has_taken_changes |= stepper->has_changes;
    stepper->has_changes = false;
    for (const struct step *step = stepper->steps + done; step < stepper->steps + count; step++) {
        enum apply_result result = op->apply(op, step, stepper->error);
        if (UNLIKELY(result != APPLY_DONE) && !reject_row(stepper, *step, result))
            return false;
        output_spill(op->output);
    }
    output_spill(op->output);
    if (op->store)
        store_settle(op->store);
    return true;
}

static inline bool gather(struct stepper *stepper, struct step step)
{
    stepper->has_changes |= !step.is_fact;
    stepper->steps[stepper->step_count++] = step;
    return stepper->step_count < OP_MOST_STEPS || apply_gathered(stepper);
}

static inline const void *take_waiting(struct stepper *stepper)
{
    const struct record *waiting = stepper->waiting;
    stepper->waiting = NULL;
    return waiting ? record_prepared(waiting) : NULL;
}

static inline bool gather_waiting_alone(struct stepper *stepper)
{
    return !stepper->waiting || gather(stepper, (struct step){.old_row = take_waiting(stepper)});
}

static inline void prefetch_ahead(const struct record *record, size_t record_size)
{
    for (size_t offset = 0; offset < record_size; offset += RECORDS_LINE_SIZE)
        prefetch_line((const char *)record + RECORDS_AHEAD_SIZE + offset);
}

static inline bool take_row(struct stepper *stepper, const struct record *record)
{
    prefetch_ahead(record, stepper->batch->record_size);
    const void *row = record_prepared(record);
    if (record->kind == LINE_UPDATE_NEW)
        return gather(stepper, (struct step){.old_row = take_waiting(stepper), .new_row = row});
    if (!gather_waiting_alone(stepper))
        return false;
    if (record->kind == LINE_UPDATE_OLD) {
        stepper->waiting = record;
        return true;
    }
    if (record->kind == LINE_DELETE)
        return gather(stepper, (struct step){.old_row = row});
    return gather(stepper, (struct step){.new_row = row, .is_fact = record->kind == LINE_FACT});
}

/* Gathers facts for as long as they come and there is room, and gives the last that it took. */
static inline const struct record *gather_facts(struct stepper *stepper, const struct batch *batch,
                                                const struct record *record,
                                                const struct record *end)
{
    const size_t stride = batch->record_size;
    const char *last = (const char *)end - stride;
    struct step *step = stepper->steps + stepper->step_count;
    for (;;) {
        prefetch_ahead(record, stride);
        *step++ = (struct step){.new_row = record_prepared(record), .is_fact = true};
        const struct record *next = (const void *)((const char *)record + stride);
        if ((const char *)record == last || step == stepper->steps + OP_MOST_STEPS ||
            !record_is_ready_fact(next))
            break;
        record = next;
    }
    stepper->step_count = (size_t)(step - stepper->steps);
    return record;
}

static bool take_printed(struct stepper *stepper, struct text printed)
{
    if (!printed.size)
        return gather_waiting_alone(stepper);
    if (!stepper_finish(stepper))
        return false;
    struct output *output = stepper->op->output;
    if (printed.size >= OUTPUT_DIRECT_SIZE)
        output_write(output, printed);
    else
        buffer_append(&output->buffer, printed);
    return true;
}

static bool take_bad(struct stepper *stepper, const struct record *record)
{
    /* A run that stops here must not show the state between the halves of a pair. */
    if (!rejects_are_kept(stepper->rejects))
        stepper->waiting = NULL;
    if (!stepper_finish(stepper))
        return false;
    error_set(stepper->error, "%s", record->problem);
    return reject(stepper, record, stepper->rejects);
}

static bool take_event(struct stepper *stepper, const struct record *record)
{
    if (!apply_gathered(stepper))
        return false;
    if (stepper->op->on_partition_event)
        stepper->op->on_partition_event(stepper->op, (const void *)record->text.data);
    return true;
}

/* `printed` is the output of the last printed run before `record`. */
static bool take_records(struct stepper *stepper, const struct record *record,
                         const struct record *end, struct text *printed)
{
    const struct batch *batch = stepper->batch;
    bool goes_on = true;
    for (; goes_on && record != end; record = batch_next(batch, record)) {
        if (UNLIKELY(stepper->refusal) && record->state != RECORD_CONTROL) {
            goes_on = error_set(stepper->error, "%s", stepper->refusal);
        } else if (record_is_ready_fact(record) && !stepper->waiting) {
            record = gather_facts(stepper, batch, record, end);
            goes_on = stepper->step_count < OP_MOST_STEPS || apply_gathered(stepper);
        } else if (LIKELY(record->state == RECORD_READY)) {
            goes_on = take_row(stepper, record);
        } else if (record->state == RECORD_PRINTED) {
            printed->data = printed->size ? text_end(*printed) : printed->data;
            printed->size = record->text.size;
            while (batch_next(batch, record) != end &&
                   batch_next(batch, record)->state == RECORD_PRINTED) {
                record = batch_next(batch, record);
                printed->size += record->text.size;
            }
            goes_on = take_printed(stepper, *printed);
        } else if (record->state == RECORD_CONTROL) {
            goes_on = apply_gathered(stepper) && stepper->control(stepper->context, record->text);
        } else if (record->state == RECORD_EVENT) {
            goes_on = take_event(stepper, record);
        } else {
            goes_on = take_bad(stepper, record);
        }
    }
    return goes_on && apply_gathered(stepper);
}

static bool take_batch(struct stepper *stepper, const struct batch *batch)
{
    struct stage_watermarks *watermarks = stepper->op->watermarks;
    struct text printed = {batch->workspace.printed.data, 0};
    if (!watermarks)
        return take_records(stepper, batch_first(batch), batch_end(batch), &printed);

    for (const struct record *next = batch_first(batch); batch_has(batch, next);) {
        const struct record *start = next;
        int64_t watermark_us = stage_watermarks_find(watermarks, batch, &next);
        if (!take_records(stepper, start, next, &printed) ||
            !stage_watermarks_send(watermarks, watermark_us, stepper->error))
            return false;
    }
    return stage_watermarks_send(watermarks, watermarker_end_batch(&watermarks->marker),
                                 stepper->error);
}

bool stepper_apply(struct stepper *stepper, struct batch *batch)
{
    stepper->batch = batch;
    bool goes_on = take_batch(stepper, batch) && (!batch->is_paused || stepper_finish(stepper));
    if (stepper->waiting && batch_has(batch, stepper->waiting)) {
        struct batch spent = stepper->kept;
        stepper->kept = *batch;
        *batch = spent;
    }
    stepper->batch = &stepper->kept;
    return goes_on;
}

bool stepper_finish(struct stepper *stepper)
{
    return gather_waiting_alone(stepper) && apply_gathered(stepper);
}

bool stepper_flush(struct stepper *stepper)
{
    if (!rejects_flush(stepper->rejects, stepper->error) ||
        !rejects_flush(stepper->late_rows, stepper->error))
        return false;
    output_flush(stepper->op->output);
    return output_check(stepper->op->output, stepper->error);
}

void stepper_release(struct stepper *stepper)
{
    batch_release(&stepper->kept);
}
