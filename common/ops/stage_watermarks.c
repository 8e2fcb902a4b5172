#include "ops/stage_watermarks.h"

/* It is zeroed in the record of a message that could not be decoded. */
struct time_note {
    int64_t time_us;
    bool is_counted; /* by the watermarker */
};

static enum prepare_result prepare(const struct preparer *preparer, const struct row *row,
                                   void *prepared, struct workspace *workspace)
{
    const struct stage_watermarks *watermarks = ((const struct op *)preparer)->watermarks;
    struct time_note *note = (void *)((char *)prepared + watermarks->note_offset);
    bool is_good = watermarker_evaluate(&watermarks->marker, row, workspace, &note->time_us);
    note->is_counted = is_good && !line_is_retraction(row->kind);
    if (!is_good)
        return PREPARE_BAD;
    enum prepare_result result = watermarks->prepare_next(preparer, row, prepared, workspace);
    return result == PREPARE_PRINTED || result == PREPARE_SKIPPED ? PREPARE_PRINTED_APART : result;
}

static bool pass_to_operator(struct op *op, struct text line, struct error *error)
{
    if (op->watermarks->control_next)
        return op->watermarks->control_next(op, line, error);
    op_pass_on(op, line);
    return true;
}

/* As in cl-read, the input's lines about time give way to the new ones. */
static bool control(struct op *op, struct text line, struct error *error)
{
    enum control_kind kind = line_parse_control(line, &(struct text){0});
    return line_is_about_time(kind) || kind == CONTROL_IDLE || pass_to_operator(op, line, error);
}

bool stage_watermarks_attach(struct stage_watermarks *watermarks, struct op *op,
                             const struct watermark_options *options, struct error *error)
{
    const size_t alignment = _Alignof(struct time_note);
    *watermarks = (struct stage_watermarks){
        .op = op,
        .host = {.scope = {.fields = &op->preparer.fields, .repeats = op->scope.repeats},
                 .store = store_new()},
        .note_offset = (op->preparer.prepared_size + alignment - 1) / alignment * alignment,
        .prepare_next = op->preparer.prepare,
        .control_next = op->control,
    };
    if (!watermarker_init(&watermarks->marker, options, &watermarks->host, error))
        return false;
    op->watermarks = watermarks;
    op->preparer.prepared_size = watermarks->note_offset + sizeof(struct time_note);
    op->preparer.prepare = prepare;
    op->control = control;
    op->traits.makes_watermarks = true;
    return true;
}

void stage_watermarks_release(struct stage_watermarks *watermarks)
{
    watermarker_release(&watermarks->marker);
    op_release(&watermarks->host);
    buffer_release(&watermarks->line);
}

static int64_t watermark_after(struct stage_watermarks *watermarks, const struct batch *batch,
                               const struct record *record)
{
    if (UNLIKELY(record->state == RECORD_EVENT))
        return watermarker_on_partition_event(&watermarks->marker, (const void *)record->text.data);
    const struct time_note *note =
        (const void *)((const char *)record_prepared(record) + watermarks->note_offset);
    if (record->state == RECORD_CONTROL || !note->is_counted)
        return WATERMARK_NO_TIME;
    return watermarker_on_row(&watermarks->marker, chunk_message(&batch->chunk, record->position),
                              note->time_us);
}

int64_t stage_watermarks_find(struct stage_watermarks *watermarks, const struct batch *batch,
                              const struct record **record)
{
    int64_t watermark_us = WATERMARK_NO_TIME;
    const struct record *next = *record;
    for (; watermark_us == WATERMARK_NO_TIME && batch_has(batch, next);
         next = batch_next(batch, next))
        watermark_us = watermark_after(watermarks, batch, next);
    *record = next;
    return watermark_us;
}

bool stage_watermarks_send(struct stage_watermarks *watermarks, int64_t watermark_us,
                           struct error *error)
{
    if (watermark_us == WATERMARK_NO_TIME)
        return true;
    watermarks->line.size = 0;
    watermark_write(&watermarks->line, watermark_us);
    return pass_to_operator(watermarks->op, text_trim(buffer_text(&watermarks->line)), error);
}
