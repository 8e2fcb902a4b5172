#include "read/reader.h"

#include <stdlib.h>

#include "read/reader_internal.h"
#include "stream/watermark.h"

enum {
    /* On an endless stream, how long to wait before warning that --table has matched no row. */
    TABLE_WARNING_DELAY_MS = 2000
};

static enum prepare_result prepare_row(const struct preparer *preparer, const struct row *row,
                                       void *prepared, struct workspace *workspace)
{
    const struct reader *reader = (const struct reader *)preparer;
    struct row room;
    row = reader_add_meta(reader, row, &room, workspace);
    if (row->kind == LINE_FACT && !reader->watermarker.time) {
        line_write(&workspace->printed, reader->options.tags_facts ? LINE_INSERT : LINE_FACT,
                   row->text);
        return PREPARE_PRINTED;
    }
    return reader_prepare_row(reader, row, prepared, workspace) ? PREPARE_READY : PREPARE_BAD;
}

void reader_print_watermark(struct reader *reader, int64_t watermark_us)
{
    if (watermark_us == WATERMARK_NO_TIME)
        return;
    watermark_write(&reader->op.output->buffer, watermark_us);
    reader->has_printed_idle = false;
    if (reader->keeps_rows)
        materializer_close(reader->state.upserts.materializer, watermark_us, NULL);
}

enum apply_result reader_apply_row(struct op *op, const struct step *step, struct error *error)
{
    (void)error;
    struct reader *reader = (struct reader *)op;
    const struct read_row *latest = step_latest(step);
    if (step->is_fact && !reader->options.tags_facts)
        line_write(&op->output->buffer, LINE_FACT, latest->text);
    else
        line_write_change(&op->output->buffer, read_row_text(step->old_row),
                          read_row_text(step->new_row));
    reader_advance_watermark(reader, latest);
    return APPLY_DONE;
}

/* Lines of the input give way to those of the same kind that the reader makes itself. */
static bool control(struct op *op, struct text line, struct error *error)
{
    (void)error;
    const struct reader *reader = (struct reader *)op;
    enum control_kind kind = line_parse_control(line, &(struct text){0});
    bool is_replaced = line_is_about_time(kind) || kind == CONTROL_IDLE
                           ? reader->watermarker.time != NULL
                           : kind == CONTROL_READY && reader->options.marks_ready;
    if (!is_replaced)
        op_pass_on(op, line);
    return true;
}

static void on_partition_event(struct op *op, const struct partition_event *event)
{
    struct reader *reader = (struct reader *)op;
    if (event->state == PARTITIONS_READY) {
        if (!reader->hides_ready)
            line_write_control(&op->output->buffer, CONTROL_READY, (struct text){0});
        reader->hides_ready = false;
        return;
    }
    if (event->state == PARTITIONS_IDLE) {
        reader_print_watermark(reader, watermarker_set_all_idle(&reader->watermarker));
        return;
    }
    reader->has_sibling_partitions |= event->has_siblings;
    if (reader->keeps_rows)
        upserts_on_partition_event(&reader->state.upserts, event);
    if (reader->watermarker.time)
        reader_print_watermark(reader, watermarker_on_partition_event(&reader->watermarker, event));
}

/* A watermark ends idleness, so the last one is repeated if the new rows have not moved it. */
static void report_idleness(struct reader *reader)
{
    bool is_idle = watermarker_is_idle(&reader->watermarker);
    if (is_idle == reader->has_printed_idle)
        return;
    if (!is_idle) {
        reader_print_watermark(reader, watermarker_last(&reader->watermarker));
    } else if (output_is_file(reader->op.output)) {
        reader->prints_idle = false;
    } else {
        line_write_control(&reader->op.output->buffer, CONTROL_IDLE, (struct text){0});
        reader->has_printed_idle = true;
    }
}

static bool tick(struct op *op, struct error *error)
{
    (void)error;
    struct reader *reader = (struct reader *)op;
    if (reader->options.ttl.length_ms)
        materializer_expire(reader->state.upserts.materializer, NULL);
    reader_print_watermark(reader, watermarker_end_batch(&reader->watermarker));
    if (reader->prints_idle)
        report_idleness(reader);
    if (reader->options.watermark.is_live &&
        clock_steady_ms() - reader->start_ms > TABLE_WARNING_DELAY_MS)
        table_check_report(&reader->tables);
    return true;
}

static void pause_reading(struct op *op)
{
    table_check_report(&((struct reader *)op)->tables);
}

static bool finish(struct op *op, struct error *error)
{
    (void)error;
    pause_reading(op);
    return true;
}

static void restored(struct op *op)
{
    struct reader *reader = (struct reader *)op;
    reader_resume_cdc(reader);
    watermarker_resume(&reader->watermarker);
}

static bool resume(struct op *op, struct error *error)
{
    struct reader *reader = (struct reader *)op;
    bool has_rewound;
    if (!watermarker_rewind(&reader->watermarker, &has_rewound, error))
        return false;
    int64_t closed_until_us = reader->watermarker.rewind_to_us;
    if (has_rewound)
        watermark_write_rewind(&op->output->buffer, closed_until_us);
    if (has_rewound && reader->keeps_rows)
        keyspace_rewind(materializer_keyspace(reader->state.upserts.materializer), closed_until_us);
    return true;
}

static void report_status(struct op *op, cJSON *status)
{
    watermarker_report_status(&((struct reader *)op)->watermarker, status);
}

static void describe(struct op *op, cJSON *description)
{
    const char *watermark = ((struct reader *)op)->options.watermark.expression;
    cJSON_AddStringToObject(description, "timing", watermark ? watermark : "");
}

static void reader_free(struct op *op)
{
    struct reader *reader = (struct reader *)op;
    cdc_state_release(&reader->state);
    reader_select_release(&reader->select);
    watermarker_release(&reader->watermarker);
    name_pattern_free(reader->decoder.database_regex);
    name_pattern_free(reader->decoder.table_regex);
    fields_release(&reader->decoder.decoder.fields);
    op_release(op);
    free(reader);
}

static bool decode_or_skip(const struct decoder *decoder, const struct message *message,
                           struct text value, struct scanner *envelope, struct batch *batch)
{
    const struct reader *reader =
        (const void *)((const char *)decoder - offsetof(struct reader, decoder));
    reader->options.format->decoder->decode(decoder, message, value, envelope, batch);
    return true;
}

static bool check_options(const struct reader_options *options, struct error *error)
{
    const struct format *format = options->format;
    const char *for_tables = options->table             ? "--table"
                             : options->database_regex  ? "--database-pattern"
                             : options->table_regex     ? "--table-pattern"
                             : options->compare_list    ? "--compare"
                             : options->trusts_old_rows ? "--trust-old-rows"
                                                        : NULL;
    if (for_tables && !format->has_tables)
        return error_set(error, "%s is for the formats debezium, canal and maxwell", for_tables);
    if (options->key_list && !format->has_tables && !format->is_keyed)
        return error_set(error, "-k is for the formats debezium, canal, maxwell and upsert");
    if (options->key_list && options->trusts_old_rows)
        return error_set(error, "-k and --trust-old-rows contradict each other");
    if (options->skips_unparsable && format == &format_changelog)
        return error_set(error, "--skip-unparsable would split the updates of a changelog");
    return true;
}

/* Like a wildcard in --table, a regular expression asks for several tables. */
static bool compile_regex(struct reader *reader, const char *option, const char *text,
                          struct name_pattern **regex, struct error *error)
{
    if (!text)
        return true;
    reader->tables.merges = true;
    reader->tables.pattern = text;
    return (*regex = name_pattern_new(text, error)) || error_prefix(error, "%s: ", option);
}

static bool compile_regexes(struct reader *reader, struct error *error)
{
    const struct reader_options *options = &reader->options;
    struct cdc_decoder *decoder = &reader->decoder;
    return compile_regex(reader, "--database-pattern", options->database_regex,
                         &decoder->database_regex, error) &&
           compile_regex(reader, "--table-pattern", options->table_regex, &decoder->table_regex,
                         error);
}

static bool init_meta(struct reader *reader, struct error *error)
{
    const struct reader_options *options = &reader->options;
    struct op *op = &reader->op;
    const struct meta_options meta = {
        .prefix = options->meta_prefix ? options->meta_prefix : "_",
        .extra_list = options->extra_meta,
        .has_envelopes = options->format->has_tables,
    };
    /* A field of that name is then the row's own, and says nothing of its partition. */
    if (strcmp(meta.prefix, "_") != 0)
        op_note_output(op, TEXT("_partition"), NULL);
    return !options->adds_meta ||
           meta_init(&reader->meta, &op->preparer.fields, meta, &op->scope.arena, error);
}

struct reader *reader_new(const struct reader_options *options, struct error *error)
{
    struct reader *reader = memory_new(sizeof *reader);
    struct op *op = &reader->op;
    op_init(op);
    op->store = store_new();
    op->preparer.prepared_size = sizeof(struct read_row);
    op->preparer.prepare = prepare_row;
    op->apply = reader_apply_row;
    op->control = control;
    op->on_partition_event = on_partition_event;
    op->tick = tick;
    op->pause = pause_reading;
    op->finish = finish;
    op->restored = restored;
    op->resume = resume;
    op->report_status = report_status;
    op->describe = describe;
    op->free = reader_free;
    op->traits.product = options->tags_facts ? OP_PRODUCT_CHANGES : OP_PRODUCT_AS_INPUT;
    op->traits.makes_watermarks = options->watermark.expression != NULL;

    reader->options = *options;
    reader->start_ms = clock_steady_ms();
    reader->decoder = (struct cdc_decoder){
        .decoder = *options->format->decoder,
        .table_pattern = options->table,
        .has_key_list = options->key_list != NULL,
        .keeps_strings = options->keeps_strings,
    };
    if (options->format->name_fields)
        options->format->name_fields(&reader->decoder.decoder.fields);
    if (options->skips_unparsable)
        reader->decoder.decoder.decode = decode_or_skip;
    table_check_init(&reader->tables, op->store, options->table);
    if (!check_options(options, error) || !compile_regexes(reader, error) ||
        !reader_init_cdc(reader, error) ||
        !watermarker_init(&reader->watermarker, &options->watermark, op, error) ||
        !reader_select_init(reader, error) || !init_meta(reader, error)) {
        reader_free(op);
        return NULL;
    }
    op->preparer.passes_facts = op->preparer.prepare == prepare_row && !options->adds_meta &&
                                !options->tags_facts && !reader->watermarker.time;
    reader->prints_idle = options->watermark.idle_ms && !reader->watermarker.is_processing_time;
    return reader;
}

struct op *reader_op(struct reader *reader)
{
    return &reader->op;
}

const struct decoder *reader_decoder(const struct reader *reader)
{
    return &reader->decoder.decoder;
}
