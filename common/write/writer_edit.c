#include "write/writer_edit.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "state/description.h"
#include "value/key.h"
#include "value/nested.h"
#include "write/serialized.h"

/* Finds the keys and rows that an earlier writer has sent. */
struct recovery {
    struct writer *writer;
    struct writer *earlier;
    struct workspace workspace;
    bool has_unlisted_key;
};

/* As a topic would have it, but not yet by a schema. It is in the arena. */
static struct text spell_key(const struct writer *writer, struct text canonical,
                             struct workspace *workspace)
{
    const char *at = canonical.data;
    if (writer->options.has_raw_key)
        return value_string(key_read(&at, &workspace->arena), &workspace->arena);
    workspace->scratch.size = 0;
    keys_write_object(&writer->keys, canonical, &workspace->scratch, &workspace->arena);
    return arena_copy(&workspace->arena, buffer_text(&workspace->scratch));
}

/* An old row that does not fit today's schema stays JSON, and so differs from any new one. */
static bool note_kept_row(struct recovery *recovery, struct text canonical, struct text text,
                          struct error *error)
{
    struct writer *writer = recovery->writer;
    struct workspace *workspace = &recovery->workspace;
    arena_reset(&workspace->arena);
    struct encoder_row row = {.message_key = spell_key(recovery->earlier, canonical, workspace)};
    if (writer->has_schemas) {
        if (!serialized_prepare_key(&writer->serializers, &row, workspace))
            return error_set(error, "an old row cannot be deleted: %s", workspace->error.text);
        workspace->scratch.size = 0;
        if (serializer_is_open(&writer->serializers.value) &&
            serializer_write(&writer->serializers.value, text, &workspace->scratch,
                             &workspace->error))
            text = buffer_text(&workspace->scratch);
    }
    differences_set_sent(writer->differences, row.message_key, text);
    return true;
}

static bool recover_from_state(struct recovery *recovery, struct error *error)
{
    struct text key;
    struct text row;
    for (uint32_t id = NO_ID;
         materializer_next(recovery->earlier->materializer, &id, &key, &row);) {
        if (!note_kept_row(recovery, key, row, error))
            return false;
    }
    return true;
}

/* So that 7 and "7" are one key if the table takes them for one. The key is padded. */
static struct text as_read_back(struct writer *writer, struct text key)
{
    struct sink *sink = writer->encoder.sink;
    if (!sink->spell_key)
        return key;
    writer->spelled_key.size = 0;
    sink->spell_key(sink, key, &writer->spelled_key);
    return buffer_text(&writer->spelled_key);
}

void writer_note_sent(struct writer *writer, struct text key, struct text before, struct text value)
{
    if (!writer->op.store->tracks_changes)
        return;
    key = as_read_back(writer, key);
    if (value.data)
        sent_keys_add(&writer->sent_keys, key, !before.data);
    else
        sent_keys_remove(&writer->sent_keys, key);
}

static bool note_message(void *context, struct text key, struct text value, struct error *error)
{
    struct recovery *recovery = context;
    struct writer *writer = recovery->writer;
    arena_reset(&recovery->workspace.arena);
    key = as_read_back(writer, arena_copy(&recovery->workspace.arena, key));
    if (value.data)
        sent_keys_add_message(&writer->sent_keys, key);
    differences_set_sent(writer->differences, key, value);
    return key.size || error_set(error, "it has messages without a key");
}

static void note_live_key(void *context, struct text key)
{
    struct recovery *recovery = context;
    recovery->has_unlisted_key |= !sent_keys_lists(&recovery->earlier->sent_keys, key);
    sent_keys_add_row(&recovery->writer->sent_keys, key);
}

static bool note_line(struct recovery *recovery, struct scanner *scanner, struct text line,
                      struct error *error)
{
    struct workspace *workspace = &recovery->workspace;
    arena_reset(&workspace->arena);
    struct row row = {.text = arena_copy(&workspace->arena, line)};
    struct value object = scanner_scan_document(scanner, row.text, error);
    if (object.type != VALUE_OBJECT)
        return error_set(error, "it has a line that is not a JSON object");
    row.fields = scanner_values(scanner);
    struct probe key;
    if (!keys_evaluate(&recovery->earlier->keys, &row, workspace, &key, NULL))
        return error_set(error, "%s", workspace->error.text);
    struct value mark =
        nested_member(object, recovery->writer->deleted_field.name, &workspace->arena);
    struct text canonical = arena_copy(&workspace->arena, probe_key(&key));
    differences_set_sent(recovery->writer->differences,
                         spell_key(recovery->earlier, canonical, workspace),
                         mark.type == VALUE_BOOLEAN && mark.integer ? (struct text){0} : line);
    return true;
}

static bool recover_from_file(struct recovery *recovery, const char *path, struct error *error)
{
    struct text content;
    if (access(path, F_OK) != 0)
        return true;
    if (!file_map(path, &content, error))
        return false;
    struct scanner *scanner = scanner_new(&recovery->earlier->op.preparer.fields);
    scanner_load(scanner, TEXT("\n"));
    bool goes_on = true;
    for (struct text rest = content; goes_on && rest.size;)
        goes_on = note_line(recovery, scanner, text_trim(file_take_line(&rest)), error);
    scanner_free(scanner);
    file_unmap(content);
    return goes_on;
}

/* Rows of other writers would be deleted, since no row says who wrote it. */
static bool recover_from_output(struct recovery *recovery, const struct edit *edit,
                                struct error *error)
{
    struct writer *writer = recovery->writer;
    struct sink *sink = writer->encoder.sink;
    if (edit_asks(edit, "own_file") && !edit_earlier_option(edit, "omit"))
        return recover_from_file(recovery, document_string(edit->request, "own_file"), error);
    if (!sink->read_back)
        return error_set(error,
                         "it is not a file that has just the job's own rows, with their keys");
    writer->has_read_back = true;
    /* Once the rebuild commits, each of these keys is deleted or has a row of the new result. */
    sent_keys_clear(&writer->sent_keys);
    if (!sink->read_back(sink, (struct message_visitor){note_message, recovery}, error))
        return false;
    differences_visit_sent_keys(writer->differences, note_live_key, recovery);

    const struct sent_keys *sent = &recovery->earlier->sent_keys;
    if (!recovery->has_unlisted_key || sent_keys_match(sent, &writer->sent_keys) ||
        edit_asks(edit, "owns_output"))
        return true;
    if (sent_keys_has_list(sent))
        return error_set(error, "it has rows that the job has not sent, and those of other writers "
                                "would be deleted. If all are the job's own, add --force");
    /* Nothing is proven either way, so the rebuild goes on as long as it deletes nothing. */
    writer->may_have_read_others = true;
    return true;
}

static bool has_same_key_names(const struct keys *a, const struct keys *b)
{
    bool is_same = a->count == b->count;
    for (size_t i = 0; is_same && i < a->count; i++)
        is_same = text_equal(a->columns[i].name, b->columns[i].name);
    return is_same;
}

static bool recover(struct recovery *recovery, const struct edit *edit, struct error *error)
{
    struct writer *writer = recovery->writer;
    const struct writer *earlier = recovery->earlier;
    const struct writer_history *history = writer_history(earlier);
    bool can_delete_old_keys = (!writer->encoder.sink->is_table && !writer->has_schemas) ||
                               has_same_key_names(&writer->keys, &earlier->keys);
    can_delete_old_keys &= !edit_asks(edit, "has_new_format");
    bool replays = edit_asks(edit, "replays");
    if (!replays && !can_delete_old_keys)
        return error_set(error,
                         "cannot upgrade: the old rows have another key or format; give --rebuild");

    struct writer_history *own = writer_edit_history(writer);
    *own = *history;
    own->has_unkept_rows &= !replays;
    sent_keys_copy(&writer->sent_keys, &earlier->sent_keys);
    bool has_forgotten = earlier->keys.window_end != NULL;
    if (!replays || (can_delete_old_keys && !history->has_unkept_rows && !has_forgotten)) {
        return recover_from_state(recovery, error);
    }
    return recover_from_output(recovery, edit, error) ||
           error_prefix(error, "cannot rebuild: the job has not kept all the rows that it sent, "
                               "and the output cannot tell: ");
}

/* A sink's own tables are not in the earlier writer, which has no sink. */
struct table_choice {
    const struct recovery *recovery;
    bool takes_tables_of_sink;
};

static const char *choose_table(void *context, const char *name)
{
    const struct table_choice *choice = context;
    bool is_of_writer = store_find_slab(choice->recovery->earlier->op.store, name) != NULL;
    bool is_table = store_find_slab(choice->recovery->writer->op.store, name) != NULL;
    return !is_table || is_of_writer != choice->takes_tables_of_sink ? name : NULL;
}

/* A table's sink knows which columns the job has written, and must clear those that it drops. */
static bool load_earlier(const struct recovery *recovery, const struct edit *edit,
                         struct error *error)
{
    struct store *store = recovery->earlier->op.store;
    if (!recovery->writer->encoder.sink->is_table)
        return edit->load_earlier(edit, store, (struct renaming){0}, error);
    return edit->load_earlier(
               edit, store,
               (struct renaming){choose_table, &(struct table_choice){recovery, false}}, error) &&
           edit->load_earlier(
               edit, recovery->writer->op.store,
               (struct renaming){choose_table, &(struct table_choice){recovery, true}}, error);
}

static bool recover_sent_rows(struct writer *writer, const struct edit *edit, struct error *error)
{
    const struct writer_options options = {
        .format = &format_json,
        .key_list = edit_earlier_option(edit, "key"),
        .has_raw_key = edit_earlier_option(edit, "raw-key") != NULL,
        .ttl = edit_earlier_ttl(edit),
    };
    struct recovery recovery = {.writer = writer, .earlier = writer_new(&options, error)};
    if (!recovery.earlier)
        return error_prefix(error, "the job's old query: ");
    struct op *op = writer_op(recovery.earlier);
    bool is_recovered = load_earlier(&recovery, edit, error);
    if (is_recovered) {
        op->restored(op);
        is_recovered = recover(&recovery, edit, error);
    }
    op->free(op);
    arena_release(&recovery.workspace.arena);
    buffer_release(&recovery.workspace.scratch);
    return is_recovered;
}

bool writer_begin_edit(struct op *op, const struct edit *edit, struct error *error)
{
    struct writer *writer = (struct writer *)op;
    if (edit_asks(edit, "needs_facts") && writer_has_seen_changes(writer))
        return edit_refuse_changes(error);
    if (edit_asks(edit, "follows_other_rows")) {
        writer_edit_history(writer)->has_unkept_rows = true;
        sent_keys_drop_list(&writer->sent_keys);
    }
    if (!edit_asks(edit, "sends_differences"))
        return true;
    writer->differences = differences_new(op->store);
    return !edit_asks(edit, "earlier") || recover_sent_rows(writer, edit, error);
}

/* The note is the message's timestamp, and then its headers. */
void writer_hold_upsert(struct writer *writer, const struct encoder_row *row, struct text value)
{
    struct workspace *workspace = &writer->edit_workspace;
    arena_reset(&workspace->arena);
    struct text key = row->message_key;
    if (!writer->encoder.sink->has_keys)
        key = spell_key(writer, probe_key(&row->keyed.key), workspace);
    else if (writer->has_read_back)
        key = as_read_back(writer, key);
    struct buffer *note = &workspace->scratch;
    note->size = 0;
    buffer_append(note, (struct text){(const char *)&row->timestamp_ms, sizeof row->timestamp_ms});
    buffer_append(note, row->headers);
    differences_set_wanted(writer->differences, key, value, buffer_text(note));
}

static bool send_difference(void *context, const struct difference *difference, struct error *error)
{
    struct writer *writer = context;
    if (!difference->wanted.data && writer->may_have_read_others)
        return error_set(error,
                         "cannot rebuild: the key %s would be deleted, and the job has no record "
                         "of whether it sent that key. If all rows of the output are the job's "
                         "own, add --force",
                         error_excerpt(difference->key).text);
    struct encoder *encoder = &writer->encoder;
    struct encoder_row row = {.timestamp_ms = SINK_NO_TIMESTAMP};
    if (encoder->sink->has_keys)
        row.message_key = difference->key;
    if (difference->wanted.data)
        memcpy(&row.timestamp_ms, difference->note.data, sizeof row.timestamp_ms);
    if (difference->note.size > sizeof row.timestamp_ms)
        row.headers = text_between(difference->note.data + sizeof row.timestamp_ms,
                                   text_end(difference->note));
    writer_send_upsert(writer, &row, difference->sent, difference->wanted);
    output_spill(writer->op.output);
    if (encoder->has_failed)
        *error = encoder->failure;
    return !encoder->has_failed;
}

bool writer_finish_edit(struct op *op, struct error *error)
{
    struct writer *writer = (struct writer *)op;
    struct differences *differences = writer->differences;
    writer->differences = NULL;
    bool is_sent = !differences || differences_send(differences, send_difference, writer, error);
    differences_free(differences);
    return is_sent && (!op->drain || op->drain(op, false, error));
}
