/* The format `maxwell`: one row a message and, for an update, the old values that changed. */
#include "format/capture.h"

enum {
    DATA,
    OLD,
    TYPE,
    SQL,
    DATABASE,
    TABLE,
    FIELD_COUNT
};

static void name_fields(struct fields *fields)
{
    static const char *const names[FIELD_COUNT] = {"data", "old",      "type",
                                                   "sql",  "database", "table"};
    for (size_t i = 0; i < FIELD_COUNT; i++)
        fields_add(fields, FIELDS_TOP_LEVEL, text_of(names[i]));
}

static bool decode_row(struct capture *capture, enum line_kind kind)
{
    struct value row = capture->fields[DATA];
    struct value old = capture->fields[OLD];
    if (!capture_check_row(capture, "data", row))
        return false;
    if (kind != LINE_UPDATE_NEW) {
        capture_add(capture, kind, value_text(row));
        return true;
    }
    struct members columns = members_read(row, &capture->workspace->arena);
    struct members changed = members_read(old, &capture->workspace->arena);
    return capture_add_update(capture, value_text(row), &columns,
                              old.type == VALUE_OBJECT ? &changed : NULL);
}

static bool holds_no_row(struct value type)
{
    static const char *const types[] = {"bootstrap-start", "bootstrap-complete", "table-create",
                                        "database-create", "database-alter",     "database-drop",
                                        "heartbeat"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (capture_is(type, types[i]))
            return true;
    }
    return false;
}

static bool decode_message(struct capture *capture)
{
    const struct value *fields = capture->fields;
    struct value type = fields[TYPE];
    if (!value_is_string(type))
        return error_set(&capture->workspace->error,
                         "the message has no \"type\", so it is not Maxwell's");
    if (!capture_wants_table(capture, fields[DATABASE], fields[TABLE]))
        return true;

    if (capture_is(type, "insert") || capture_is(type, "bootstrap-insert"))
        return decode_row(capture, LINE_INSERT);
    if (capture_is(type, "update"))
        return decode_row(capture, LINE_UPDATE_NEW);
    if (capture_is(type, "delete"))
        return decode_row(capture, LINE_DELETE);
    if (capture_is(type, "table-drop"))
        capture_add_event(capture, CAPTURE_DROP);
    else if (capture_is(type, "table-truncate"))
        capture_add_event(capture, CAPTURE_TRUNCATE);
    else if (capture_is(type, "table-alter"))
        capture_add_statement(capture, fields[SQL]);
    else if (!holds_no_row(type))
        return error_set(
            &capture->workspace->error,
            "\"type\" is %s, not insert, update, delete, or a kind of DDL or bootstrap",
            value_excerpt(type).text);
    return true;
}

static bool decode(const struct decoder *decoder, const struct message *message, struct text value,
                   struct scanner *envelope, struct batch *batch)
{
    return capture_decode(decoder, message, value, envelope, batch, decode_message);
}

const struct format format_maxwell = {
    .name = "maxwell",
    .decoder = &(const struct decoder){.decode = decode},
    .name_fields = name_fields,
    .has_tables = true,
    .encode = format_encode_halves,
    .old_envelope = {"{\"data\":", ",\"type\":\"delete\"}"},
    .new_envelope = {"{\"data\":", ",\"type\":\"insert\"}"},
};
