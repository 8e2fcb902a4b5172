#include "write/writer_prepare.h"

#include "stream/watermark.h"
#include "value/key.h"
#include "value/nested.h"
#include "value/time/temporal.h"
#include "write/serialized.h"

static bool prepare_raw_key(const struct row *row, struct encoder_row *written,
                            struct workspace *workspace)
{
    const char *canonical = probe_key(&written->keyed.key).data;
    struct value value = key_read(&canonical, &workspace->arena);
    if (value.type == VALUE_NULL)
        return row->kind == LINE_FACT ||
               error_set(&workspace->error, "the key is null, which --raw-key cannot spell");

    workspace->scratch.size = 0;
    if (value_is_string(value))
        buffer_append(&workspace->scratch, value_string(value, &workspace->arena));
    else
        value_write(&workspace->scratch, value);
    written->message_key = arena_copy(&workspace->arena, buffer_text(&workspace->scratch));
    /* As raw keys, 1 and "1" are equal in Kafka, so they must be equal here. */
    workspace->scratch.size = 0;
    key_append(&workspace->scratch, value_of_text(VALUE_STRING, written->message_key));
    probe_init(&written->keyed.key, buffer_text(&workspace->scratch), &workspace->arena);
    return true;
}

bool writer_prepare_message_key(const struct writer *writer, const struct row *row,
                                struct encoder_row *written, struct workspace *workspace)
{
    if (writer->options.has_raw_key)
        return prepare_raw_key(row, written, workspace);
    if (writer->encoder.sink->has_keys) {
        workspace->scratch.size = 0;
        keys_write_object(&writer->keys, probe_key(&written->keyed.key), &workspace->scratch,
                          &workspace->arena);
        written->message_key = arena_copy(&workspace->arena, buffer_text(&workspace->scratch));
    }
    return true;
}

static bool prepare_key(const struct writer *writer, const struct row *row,
                        struct encoder_row *written, struct workspace *workspace)
{
    return op_accepts_kind(&writer->op, row, &workspace->error) &&
           keys_evaluate(&writer->keys, row, workspace, &written->keyed.key, NULL) &&
           writer_prepare_message_key(writer, row, written, workspace);
}

static bool prepare_timestamp(const struct writer *writer, const struct row *row,
                              struct encoder_row *written, struct workspace *workspace)
{
    struct eval eval = op_eval(row, workspace);
    struct value time = expr_eval_time(writer->timestamp, &eval);
    if (time.type == VALUE_ERROR || time.type == VALUE_NULL)
        return time.type == VALUE_NULL;
    written->timestamp_ms = temporal_instant_us(time) / 1000;
    return written->timestamp_ms > 0 ||
           error_set(&workspace->error, "%s is %s, but a message's timestamp must be after 1970",
                     writer->options.timestamp, value_excerpt(time).text);
}

static bool prepare_partition(const struct writer *writer, const struct row *row,
                              struct encoder_row *written, struct workspace *workspace)
{
    if (!partition_path_evaluate(&writer->partition, row, workspace, &written->message_key))
        return false;
    if (!writer->partition_time)
        return true;
    struct eval eval = op_eval(row, workspace);
    struct value time = expr_eval_time(writer->partition_time, &eval);
    if (time.type == VALUE_NULL)
        return error_set(&workspace->error, "the partition's time, %s, is null",
                         writer->options.partition_time);
    if (time.type != VALUE_ERROR)
        written->timestamp_ms = watermark_of(time) / 1000;
    return time.type != VALUE_ERROR;
}

static bool prepare_headers(const struct writer *writer, const struct row *row,
                            struct encoder_row *written, struct workspace *workspace)
{
    struct eval eval = op_eval(row, workspace);
    struct value headers = expr_eval(writer->headers, &eval);
    if (headers.type == VALUE_ERROR || headers.type == VALUE_NULL)
        return headers.type == VALUE_NULL;
    if (headers.type != VALUE_OBJECT)
        return error_set(&workspace->error, "%s is %s, but a message's headers must be an object",
                         writer->options.headers, value_excerpt(headers).text);
    written->headers = value_text(headers);
    return true;
}

static bool check_added_field(const struct writer *writer, const struct row *row,
                              struct workspace *workspace)
{
    struct value object = value_of_text(VALUE_OBJECT, row->text);
    const struct format *format = writer->options.format;
    return nested_member(object, writer->encoder.added_field.name, &workspace->arena).type ==
               VALUE_NULL ||
           error_set(&workspace->error,
                     "--format %s would overwrite the field %s; rename it with cl-filter -s",
                     format->name, format->added_field);
}

static bool meets_check(const struct writer *writer, const struct row *row,
                        struct workspace *workspace)
{
    struct eval eval = op_eval(row, workspace);
    struct value result = expr_eval_condition(writer->check, &eval);
    if (result.type == VALUE_ERROR)
        return false;
    return (result.type == VALUE_BOOLEAN && result.integer) ||
           error_set(&workspace->error, "the row breaks the constraint: %s", writer->options.check);
}

/* Once the columns are known, any thread can write a line. A row that fails is left to `apply`. */
static enum prepare_result prepare_csv(const struct writer *writer, struct encoder_row *written,
                                       struct workspace *workspace)
{
    struct buffer *out = &workspace->printed;
    size_t start = out->size;
    if (!csv_write_row(&writer->encoder.csv, written->keyed.text, out, workspace))
        return PREPARE_READY;
    if (writer->prints_lines) {
        buffer_append_byte(out, '\n');
        return PREPARE_PRINTED;
    }
    written->serialized = arena_copy(&workspace->arena, buffer_text_from(out, start));
    out->size = start;
    return PREPARE_READY;
}

enum prepare_result writer_prepare(const struct preparer *preparer, const struct row *row,
                                   void *prepared, struct workspace *workspace)
{
    const struct writer *writer = (const struct writer *)preparer;
    if (writer->check && !meets_check(writer, row, workspace))
        return PREPARE_BAD;
    struct row shorter;
    if (writer->omit.count) {
        shorter = *row;
        shorter.text = omit_apply(&writer->omit, row->text, workspace);
        row = &shorter;
    }
    if (writer->prints_lines && writer->options.format->keeps_facts && row->kind == LINE_FACT) {
        line_write(&workspace->printed, LINE_FACT, row->text);
        return PREPARE_PRINTED;
    }
    struct encoder_row *written = prepared;
    *written = (struct encoder_row){.keyed.text = row_text(row), .timestamp_ms = SINK_NO_TIMESTAMP};
    bool is_good =
        (!writer->keys.count || prepare_key(writer, row, written, workspace)) &&
        (!writer->timestamp || prepare_timestamp(writer, row, written, workspace)) &&
        (!writer->headers || prepare_headers(writer, row, written, workspace)) &&
        (!writer->options.partition_list || prepare_partition(writer, row, written, workspace)) &&
        (!writer->options.format->added_field || check_added_field(writer, row, workspace)) &&
        (!writer->has_schemas || serialized_prepare(&writer->serializers, writer->options.format,
                                                    row, written, workspace)) &&
        encoder_check_size(&writer->encoder,
                           written->message_key.size + written->headers.size +
                               writer_plain_value(written).size,
                           &workspace->error);
    if (is_good && writer->encoder.csv.has_columns && row->kind == LINE_FACT)
        return prepare_csv(writer, written, workspace);
    return is_good ? PREPARE_READY : PREPARE_BAD;
}
