/* The format `debezium`: an old row, a new row and an op, with or without a schema around them. */
#include "format/capture.h"
#include "format/connect_schema.h"

/* The fields of an event stand at the top of the message and again, after these, in its payload. */
enum {
    BEFORE,
    AFTER,
    OP,
    SOURCE,
    DDL,
    DATABASE,
    DATABASE_SCHEMA,
    TABLE,
    EVENT_FIELDS,

    SCHEMA = EVENT_FIELDS,
    PAYLOAD,
    IN_PAYLOAD,
};

static void name_event_fields(struct fields *fields, int parent)
{
    fields_add(fields, parent, TEXT("before"));
    fields_add(fields, parent, TEXT("after"));
    fields_add(fields, parent, TEXT("op"));
    int source = fields_add(fields, parent, TEXT("source"));
    fields_add(fields, parent, TEXT("ddl"));
    fields_add(fields, source, TEXT("db"));
    fields_add(fields, source, TEXT("schema"));
    fields_add(fields, source, TEXT("table"));
}

static void name_fields(struct fields *fields)
{
    name_event_fields(fields, FIELDS_TOP_LEVEL);
    fields_add(fields, FIELDS_TOP_LEVEL, TEXT("schema"));
    name_event_fields(fields, fields_add(fields, FIELDS_TOP_LEVEL, TEXT("payload")));
}

/* Heartbeats and the bounds of transactions hold no rows. */
static bool is_notice(struct value event, struct arena *arena)
{
    struct members members = members_read(event, arena);
    const struct named_value *status = members_find(&members, TEXT("status"));
    if (status)
        return (capture_is(status->value, "BEGIN") || capture_is(status->value, "END")) &&
               members_find(&members, TEXT("event_count"));
    return members.count == 1 && members_find(&members, TEXT("ts_ms"));
}

static bool decode_delete_by_key(struct capture *capture)
{
    if (!capture_check_keyed(capture, "the delete has no \"before\""))
        return false;
    struct value key = capture_message_key(capture);
    if (key.type != VALUE_OBJECT)
        return error_set(&capture->workspace->error,
                         "the delete has no \"before\" and no message key, so its row is unknown");
    capture_add(capture, LINE_DELETE, value_text(key));
    return true;
}

/* Only databases with schemas, such as PostgreSQL and Oracle, leave gaps. */
static bool has_gaps(const struct value *event, struct text row)
{
    return event[DATABASE_SCHEMA].type != VALUE_NULL &&
           memmem(row.data, row.size, CAPTURE_GAP, strlen(CAPTURE_GAP));
}

static bool decode_update(struct capture *capture, const struct value *event, struct value before,
                          struct text after)
{
    struct workspace *workspace = capture->workspace;
    bool has_before = before.type != VALUE_NULL;
    if (has_before ? !capture_check_row(capture, "before", before)
                   : !capture_check_keyed(capture, "the update has no \"before\""))
        return false;
    bool is_gapped = has_gaps(event, after);
    if (is_gapped && !capture->decoder->is_keyed) {
        after = capture_fill_gaps(after, value_text(before), &workspace->arena, &workspace->scratch,
                                  &workspace->error);
        if (!after.data)
            return false;
    }
    if (has_before)
        capture_add(capture, LINE_UPDATE_OLD, value_text(before));
    if (is_gapped && capture->decoder->is_keyed)
        capture->note.event = CAPTURE_ROW_WITH_GAPS;
    capture_add(capture, has_before ? LINE_UPDATE_NEW : LINE_INSERT, after);
    return true;
}

static bool decode_rows(struct capture *capture, const struct value *event, char op)
{
    struct value before = event[BEFORE];
    struct value after = event[AFTER];
    struct value schema = capture->fields[SCHEMA];
    if (schema.type == VALUE_OBJECT &&
        !connect_schema_decode(schema, &before, &after, capture->workspace))
        return false;
    if (op == 'd' && before.type == VALUE_NULL)
        return decode_delete_by_key(capture);
    if (!capture_check_row(capture, op == 'd' ? "before" : "after", op == 'd' ? before : after))
        return false;
    if (op == 'u')
        return decode_update(capture, event, before, value_text(after));
    capture_add(capture, op == 'd' ? LINE_DELETE : LINE_INSERT,
                value_text(op == 'd' ? before : after));
    return true;
}

/* Where a database has schemas, a table belongs to one of those. */
static bool wants_table(struct capture *capture, const struct value *event)
{
    bool has_schemas = event[DATABASE_SCHEMA].type != VALUE_NULL;
    return capture_wants_table(capture, event[has_schemas ? DATABASE_SCHEMA : DATABASE],
                               event[TABLE]);
}

static bool decode_without_op(struct capture *capture, const struct value *event,
                              struct value whole)
{
    if (scanner_was_present(event[DDL]) && event[SOURCE].type == VALUE_OBJECT) {
        if (wants_table(capture, event))
            capture_add_statement(capture, event[DDL]);
        return true;
    }
    return whole.type == VALUE_NULL || is_notice(whole, &capture->workspace->arena) ||
           error_set(&capture->workspace->error,
                     "the message has no \"op\", so it is not Debezium's");
}

static bool decode_message(struct capture *capture)
{
    const struct value *fields = capture->fields;
    bool is_wrapped = fields[OP].type == VALUE_NULL && scanner_was_present(fields[PAYLOAD]);
    const struct value *event = is_wrapped ? fields + IN_PAYLOAD : fields;
    struct value op = event[OP];
    if (op.type == VALUE_NULL)
        return decode_without_op(capture, event,
                                 is_wrapped ? fields[PAYLOAD]
                                            : value_of_text(VALUE_OBJECT, capture->text));

    switch (op.type == VALUE_PLAIN && op.size == 1 ? op.text[0] : '?') {
    case 'c':
    case 'r':
    case 'u':
    case 'd':
        return !wants_table(capture, event) || decode_rows(capture, event, op.text[0]);
    case 't':
        if (wants_table(capture, event))
            capture_add_event(capture, CAPTURE_TRUNCATE);
        return true;
    case 'm':
        return true;
    default:
        return error_set(&capture->workspace->error, "\"op\" is %s, not c, r, u, d, t or m",
                         value_excerpt(op).text);
    }
}

static bool decode(const struct decoder *decoder, const struct message *message, struct text value,
                   struct scanner *envelope, struct batch *batch)
{
    return capture_decode(decoder, message, value, envelope, batch, decode_message);
}

const struct format format_debezium = {
    .name = "debezium",
    .decoder = &(const struct decoder){.decode = decode},
    .name_fields = name_fields,
    .has_tables = true,
    .encode = format_encode_halves,
    .old_envelope = {"{\"before\":", ",\"after\":null,\"op\":\"d\"}"},
    .new_envelope = {"{\"before\":null,\"after\":", ",\"op\":\"c\"}"},
};
