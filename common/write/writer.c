#include "write/writer.h"

#include <stdlib.h>

#include "base/memory.h"
#include "stream/watermark.h"
#include "write/serialized.h"
#include "write/writer_edit.h"
#include "write/writer_prepare.h"

enum {
    /* How soon a failed delivery is noticed while the input is quiet. */
    PUSH_INTERVAL_MS = 200
};

static const struct slot_layout history_layout =
    SLOT_LAYOUT(struct writer_history, SLOT_FIELD(struct writer_history, has_unkept_rows));

void writer_send_upsert(struct writer *writer, const struct encoder_row *row, struct text before,
                        struct text value)
{
    if (UNLIKELY(writer->differences)) {
        writer_hold_upsert(writer, row, value);
        return;
    }
    if (writer->encoder.sink->has_keys) {
        writer_note_sent(writer, row->message_key, before, value);
    } else if (!value.data) {
        writer->encoder.value.size = 0;
        row_write_with(&writer->encoder.value, before, &writer->deleted_field,
                       (struct value[]){value_boolean(true)}, 1);
        value = buffer_text(&writer->encoder.value);
    }
    encoder_send(&writer->encoder, row, value);
}

static void describe_expired_key(struct writer *writer, uint32_t id, struct encoder_row *row)
{
    struct workspace *workspace = &writer->edit_workspace;
    arena_reset(&workspace->arena);
    *row = (struct encoder_row){.timestamp_ms = SINK_NO_TIMESTAMP};
    table_key(&materializer_keyspace(writer->materializer)->table, id, &row->keyed.key,
              &workspace->arena);
    writer_prepare_message_key(writer, &(struct row){.kind = LINE_FACT}, row, workspace);
}

static void send_key_change(void *context, const struct key_change *change)
{
    struct writer *writer = context;
    if (writer->is_applying_fact)
        return;
    const struct encoder_row *cause = (const struct encoder_row *)change->cause;
    struct encoder_row expired;
    if (change->has_expired) {
        describe_expired_key(writer, change->id, &expired);
        cause = &expired;
    }
    struct text value = change->after;
    if (value.data && cause->serialized.data)
        value = serialized_upsert(&writer->serializers, &writer->encoder, cause, value);
    writer_send_upsert(writer, cause, change->before, value);
}

static bool deletes_idle_keys(const struct writer *writer)
{
    return writer->options.ttl.length_ms && !writer->options.ttl.is_silent;
}

static bool keeps_all_rows(const struct writer *writer)
{
    return writer->options.ttl.length_ms ? deletes_idle_keys(writer)
                                         : writer_has_seen_changes(writer);
}

static enum apply_result upsert(struct encoder *encoder, const struct step *step,
                                struct error *error)
{
    struct writer *writer = (void *)((char *)encoder - offsetof(struct writer, encoder));
    const struct encoder_row *row = step->new_row;
    if (!encoder->has_key) {
        encoder_send(encoder, row, writer_plain_value(row));
        return APPLY_DONE;
    }
    if (!step->is_fact && !writer_has_seen_changes(writer))
        *(bool *)slab_edit(writer->has_seen_changes, SINGLE_ID) = true;
    /* Facts alone need no state, and each is sent even if it repeats its key's row. */
    writer->is_applying_fact = step->is_fact;
    enum apply_result result = APPLY_DONE;
    if (writer_has_seen_changes(writer) || deletes_idle_keys(writer))
        result = materializer_apply(writer->materializer, step, error);
    if (!keeps_all_rows(writer) && !writer_history(writer)->has_unkept_rows)
        writer_edit_history(writer)->has_unkept_rows = true;
    if (step->is_fact && result == APPLY_DONE)
        writer_send_upsert(writer, row, (struct text){0}, writer_plain_value(row));
    return result;
}

static void prefetch(struct op *op, const struct step *steps, size_t count)
{
    materializer_prefetch(((struct writer *)op)->materializer, steps, count);
}

static enum apply_result apply(struct op *op, const struct step *step, struct error *error)
{
    return encoder_encode(&((struct writer *)op)->encoder, step, error);
}

static bool control(struct op *op, struct text line, struct error *error)
{
    op_pass_on(op, line);
    struct text argument;
    enum control_kind kind = line_parse_control(line, &argument);
    struct materializer *materializer = ((struct writer *)op)->materializer;
    int64_t time_us;
    if (kind == CONTROL_WATERMARK) {
        if (!watermark_parse(argument, &time_us, error))
            return false;
        materializer_close(materializer, time_us, NULL);
        struct sink *sink = ((struct writer *)op)->encoder.sink;
        return !sink->advance || sink->advance(sink, time_us, error);
    }
    if (kind == CONTROL_REWIND) {
        if (!watermark_parse_rewind(argument, &time_us, error))
            return false;
        keyspace_rewind(materializer_keyspace(materializer), time_us);
    }
    return true;
}

static bool tick(struct op *op, struct error *error)
{
    struct writer *writer = (struct writer *)op;
    writer->is_applying_fact = false;
    materializer_expire(writer->materializer, NULL);
    if (writer->encoder.has_failed) {
        *error = writer->encoder.failure;
        return false;
    }
    struct sink *sink = writer->encoder.sink;
    return !sink->push || sink->push(sink, error);
}

static bool drain(struct op *op, bool is_last, struct error *error)
{
    (void)is_last;
    struct sink *sink = ((struct writer *)op)->encoder.sink;
    return sink->drain(sink, error);
}

static bool finish(struct op *op, struct error *error)
{
    struct sink *sink = ((struct writer *)op)->encoder.sink;
    return sink->finish(sink, error);
}

static void abandon(struct op *op)
{
    struct sink *sink = ((struct writer *)op)->encoder.sink;
    if (sink->abandon)
        sink->abandon(sink);
}

/* Format 1 kept no history. */
static void restored(struct op *op)
{
    struct writer *writer = (struct writer *)op;
    if (op->store->saved_format != 1)
        return;
    writer_edit_history(writer)->has_unkept_rows = !writer_has_seen_changes(writer);
    sent_keys_drop_list(&writer->sent_keys);
}

static void writer_free(struct op *op)
{
    struct writer *writer = (struct writer *)op;
    if (writer->encoder.sink)
        writer->encoder.sink->free(writer->encoder.sink);
    materializer_free(writer->materializer);
    encoder_release(&writer->encoder);
    serializers_release(&writer->serializers);
    differences_free(writer->differences);
    arena_release(&writer->edit_workspace.arena);
    buffer_release(&writer->edit_workspace.scratch);
    buffer_release(&writer->spelled_key);
    op_release(op);
    free(writer);
}

static bool compile_partitions(struct writer *writer, struct error *error)
{
    const struct writer_options *options = &writer->options;
    struct expr_scope *scope = &writer->op.scope;
    if (!partition_path_compile(&writer->partition, options->partition_list,
                                options->partition_default, scope, error))
        return error_prefix(error, "--partition-by: ");
    for (size_t i = 0; i < writer->partition.columns.count; i++)
        omit_add(&writer->omit, writer->partition.columns.items[i].name, &scope->arena);
    if (options->partition_time &&
        !(writer->partition_time = expr_compile_text(scope, options->partition_time, error)))
        return error_prefix(error, "--partition-time: ");
    writer->op.traits.needs_watermarks = options->partition_time != NULL;
    return true;
}

static bool configure_format(struct writer *writer, struct error *error)
{
    const struct format *format = writer->options.format;
    const struct csv_output_options *csv = &writer->options.csv;
    if (format == &format_csv || format == &format_tsv)
        return csv_configure(&writer->encoder.csv, csv, format == &format_tsv, error);
    return !(csv->has_no_header || csv_syntax_options_are_given(&csv->syntax)) ||
           error_set(error, "the options of CSV need --format csv or --format tsv");
}

static bool compile(struct writer *writer, struct error *error)
{
    const struct writer_options *options = &writer->options;
    struct expr_scope *scope = &writer->op.scope;
    if (options->timestamp &&
        !(writer->timestamp = expr_compile_text(scope, options->timestamp, error)))
        return error_prefix(error, "--timestamp: ");
    if (options->headers && !(writer->headers = expr_compile_text(scope, options->headers, error)))
        return error_prefix(error, "--headers: ");
    /* Those are no part of a row, so a clock in them cannot break a retraction. */
    scope->volatile_function = NULL;
    if (options->check && !(writer->check = expr_compile_text(scope, options->check, error)))
        return error_prefix(error, "--check: ");
    if (options->omit_list &&
        !omit_add_list(&writer->omit, options->omit_list, &scope->arena, error))
        return error_prefix(error, "--omit: ");
    if (options->partition_list && !compile_partitions(writer, error))
        return false;
    if (!keys_compile(&writer->keys, options->key_list, scope, error))
        return false;
    if (options->has_raw_key && writer->keys.count != 1)
        return error_set(error, "--raw-key needs a -k with exactly one value");
    if (options->ttl.length_ms && writer->op.traits.memory == OP_MEMORY_NONE)
        return error_set(error, "--ttl is for upserts, which need -k and --format json");
    return materializer_forget_idle_keys(writer->materializer, options->ttl, &writer->op, error);
}

struct writer *writer_new(const struct writer_options *options, struct error *error)
{
    struct writer *writer = memory_new(sizeof *writer);
    struct op *op = &writer->op;
    op_init(op);
    op->preparer.prepared_size = sizeof(struct encoder_row);
    op->preparer.prepare = writer_prepare;
    op->prefetch = prefetch;
    op->apply = apply;
    op->control = control;
    op->finish = finish;
    op->on_failure = abandon;
    op->free = writer_free;

    writer->options = *options;
    op->store = store_new();
    writer->has_seen_changes = store_add_single(op->store, sizeof(bool));
    slab_describe(writer->has_seen_changes, "has_seen_changes", &bool_layout);
    writer->materializer = materializer_new(op->store, &writer->keys, send_key_change, writer);
    encoder_init(&writer->encoder, options->format, op->store, &op->scope.arena);
    writer->encoder.upsert = upsert;
    writer->history = store_add_single(op->store, sizeof(struct writer_history));
    slab_describe(writer->history, "history", &history_layout);
    sent_keys_init(&writer->sent_keys, op->store);
    bool makes_upserts = options->key_list && options->format == &format_json;
    op->traits = (struct op_traits){
        .keys = &writer->keys, .memory = makes_upserts ? OP_MEMORY_OF_CHANGES : OP_MEMORY_NONE};
    if (makes_upserts) {
        op->restored = restored;
        op->begin_edit = writer_begin_edit;
        op->finish_edit = writer_finish_edit;
    }
    writer->deleted_field = row_field_named(&op->scope.arena, TEXT("_deleted"));
    if (configure_format(writer, error) && compile(writer, error))
        return writer;
    writer_free(op);
    return NULL;
}

bool writer_open_schemas(struct writer *writer, const struct schema_options *options,
                         struct registry *registry, const char *topic, struct error *error)
{
    if (deletes_idle_keys(writer))
        return error_set(error, "with a schema, --ttl needs --ttl-silent");
    size_t count = writer->options.has_raw_key ? 0 : writer->keys.count;
    struct text *names = arena_alloc(&writer->op.scope.arena, count * sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = writer->keys.columns[i].name;
    writer->has_schemas = true;
    return serializers_open(&writer->serializers, options, registry, topic,
                            (struct key_names){names, count}, error);
}

struct text writer_value_schema(const struct writer *writer)
{
    return writer->serializers.value.source.text;
}

void writer_take_sink(struct writer *writer, struct sink *sink)
{
    const struct format *format = writer->options.format;
    writer->encoder.sink = sink;
    writer->encoder.has_key = writer->keys.count > 0;
    writer->op.transaction = sink->transaction;
    writer->op.is_sink = sink->has_keys || !format->is_lossless;
    writer->prints_lines = !sink->has_keys && !writer->keys.count &&
                           !writer->options.partition_list && !writer->has_schemas;
    /* CSV picks its cells out of the row anyway. A limit on size needs the shorter row first. */
    if ((format == &format_csv || format == &format_tsv) && sink->largest_size == SIZE_MAX) {
        writer->encoder.csv.omit = writer->omit;
        writer->omit = (struct omit){0};
    }
    if (sink->has_own_rows)
        materializer_believe_old_rows(writer->materializer);
    writer->op.drain = sink->drain ? drain : NULL;
    writer->op.tick = tick;
    if (sink->push)
        writer->op.tick_ms = PUSH_INTERVAL_MS;
}

struct op *writer_op(struct writer *writer)
{
    return &writer->op;
}
