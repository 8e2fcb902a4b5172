#include "read/upserts.h"

#include "format/cdc/placeholder.h"
#include "value/key.h"
#include "value/key_tags.h"
#include "value/nested.h"

static void print_change(void *context, const struct key_change *change)
{
    const struct upserts *upserts = context;
    if (!upserts->is_quiet)
        line_write_change(&upserts->op->output->buffer, change->before, change->after);
}

bool upserts_init(struct upserts *upserts, struct op *op, const char *key_list, struct error *error)
{
    *upserts = (struct upserts){.op = op};
    upserts->message_keys = (struct keys){
        .columns = &upserts->window_end, .count = 1, .window_end = &upserts->window_end};
    upserts->materializer = materializer_new(
        op->store, key_list ? &upserts->keys : &upserts->message_keys, print_change, upserts);
    key_versions_init(&upserts->versions, op->store);
    moved_rows_init(&upserts->moved, op->store);
    if (!keys_compile(&upserts->keys, key_list, &op->scope, error))
        return false;
    return !op->scope.volatile_function ||
           error_set(error, "--key: %s() would give a row another key each time",
                     op->scope.volatile_function);
}

void upserts_release(struct upserts *upserts)
{
    if (upserts->materializer)
        materializer_free(upserts->materializer);
    key_versions_release(&upserts->versions);
    buffer_release(&upserts->scratch);
    arena_release(&upserts->arena);
}

void upserts_on_partition_event(struct upserts *upserts, const struct partition_event *event)
{
    upserts->has_siblings |= event->has_siblings;
    key_versions_on_partition_event(&upserts->versions, event);
}

/* An old row may hold less than its message's key does. */
static struct value key_column(const struct upsert_row *row, struct text name, struct arena *arena)
{
    struct value value = nested_member(value_of_text(VALUE_OBJECT, row->keyed.text), name, arena);
    return value.type != VALUE_NULL ? value : nested_member(row->note.message_key, name, arena);
}

static struct value window_end_of(const struct upsert_row *row, struct arena *arena)
{
    const struct text name = TEXT("window_end");
    const struct declared_key *key = &row->note.key;
    if (key->kind == TABLE_KEY_MESSAGE)
        return nested_member(row->note.message_key, name, arena);
    struct nested_cursor names = nested_open(key->columns.data);
    for (struct value column; nested_next_element(&names, &column);) {
        if (text_equal(value_text(column), name))
            return key_column(row, name, arena);
    }
    return value_null();
}

static bool append_key_columns(const struct upsert_row *row, struct workspace *workspace)
{
    struct nested_cursor names = nested_open(row->note.key.columns.data);
    for (struct value column; nested_next_element(&names, &column);) {
        struct text name = value_string(column, &workspace->arena);
        struct value value = key_column(row, name, &workspace->arena);
        if (value.type == VALUE_NULL && row->note.message_key.type == VALUE_NULL)
            return error_set(&workspace->error,
                             "the row lacks %s, which is part of the table's key; give -k KEY to "
                             "name another",
                             error_excerpt(name).text);
        key_append(&workspace->scratch, value);
    }
    return true;
}

/* Any `window_end` comes first, where a watermark finds it. */
bool upserts_read_key(bool merges_tables, struct upsert_row *prepared, struct workspace *workspace)
{
    const struct cdc_note *note = &prepared->note;
    bool is_whole_key = note->key.kind == TABLE_KEY_MESSAGE;
    if (is_whole_key && note->message_key.type == VALUE_NULL)
        return error_set(&workspace->error,
                         "the message has no key; give -k KEY to take one from its row");
    struct buffer *canonical = &workspace->scratch;
    canonical->size = 0;
    key_append(canonical, window_end_of(prepared, &workspace->arena));
    if (merges_tables)
        cdc_append_table(canonical, &note->source);
    if (is_whole_key)
        key_append(canonical, note->message_key);
    else if (!append_key_columns(prepared, workspace))
        return false;
    probe_init(&prepared->keyed.key, buffer_text(canonical), &workspace->arena);
    return true;
}

static bool has_null(const struct keys *keys, const char *key, struct arena *arena)
{
    for (size_t i = 1; i < keys->count; i++) {
        if (key_read(&key, arena).type == VALUE_NULL)
            return true;
    }
    return *key == KEY_NULL;
}

bool upserts_evaluate_key(const struct upserts *upserts, const struct row *row, bool merges_tables,
                          struct upsert_row *prepared, struct workspace *workspace)
{
    struct probe *key = &prepared->keyed.key;
    if (!keys_evaluate(&upserts->keys, row, workspace, key, NULL))
        return false;
    prepared->has_null_key = has_null(&upserts->keys, probe_key(key).data, &workspace->arena);
    if (merges_tables) {
        workspace->scratch.size = 0;
        buffer_append(&workspace->scratch, probe_key(key));
        cdc_append_table(&workspace->scratch, &prepared->note.source);
        probe_init(key, buffer_text(&workspace->scratch), &workspace->arena);
    }
    return true;
}

/* A key's current row and version. */
struct key_state {
    struct keyed_row row; /* a copy, as the store may move it; no text if there is none */
    uint32_t id;
    struct version version;
};

static struct key_state find_key(struct upserts *upserts, const struct probe *key)
{
    struct key_state current = {.row.key = *key};
    current.id = keyspace_find(materializer_keyspace(upserts->materializer), key);
    current.version = key_versions_find(&upserts->versions, current.id, key);
    if (current.id)
        current.row.text =
            arena_copy_padded(&upserts->arena, materializer_row(upserts->materializer, current.id));
    return current;
}

/* `row` is NULL for a delete. */
static enum apply_result replace(struct upserts *upserts, const struct key_state *current,
                                 const struct keyed_row *row, struct version version,
                                 struct error *error)
{
    struct step step = {.old_row = current->id ? &current->row : NULL, .new_row = row};
    enum apply_result result =
        current->id || row ? materializer_apply(upserts->materializer, &step, error) : APPLY_DONE;
    if (result != APPLY_DONE)
        return result;
    uint32_t id = row ? current->id : NO_ID;
    if (row && !id)
        id = keyspace_find(materializer_keyspace(upserts->materializer), &row->key);
    key_versions_set(&upserts->versions, id, &current->row.key, version);
    return APPLY_DONE;
}

/* An unknown key may have been deleted earlier, which is fine. A null key is an error. */
static bool check_absent(struct upserts *upserts, const struct upsert_row *row, struct error *error)
{
    if (row->has_null_key)
        return error_set(error,
                         "the old row %s lacks the key, so the row to take back is unknown; -k "
                         "must name the table's primary key",
                         error_excerpt(row->keyed.text).text);
    return materializer_check_open(upserts->materializer, &row->keyed.key, error);
}

/* Fills the placeholders from the key's own row, or from the row that has moved to this key. */
static struct text fill_placeholders(struct upserts *upserts, const struct step *step,
                                     struct text moved, const struct key_state *current,
                                     struct error *error)
{
    const struct upsert_row *old_row = step->old_row;
    const struct upsert_row *new_row = step->new_row;
    struct text earlier = moved.data ? moved : current->row.text;
    if (!earlier.data && old_row)
        earlier = old_row->keyed.text;
    return placeholder_fill(new_row->keyed.text, earlier, &upserts->arena, &upserts->scratch,
                            error);
}

/* The step's new row with its placeholders filled; no text if it is bad. */
static struct text resolve_new_row(struct upserts *upserts, const struct step *step,
                                   struct text moved, const struct key_state *current,
                                   struct version *version, struct error *error)
{
    const struct upsert_row *new_row = step->new_row;
    bool is_older = key_versions_is_older(&upserts->versions, new_row->message, current->version);
    if (is_older && current->version.is_filled_from_elsewhere) {
        error_set(error, "a later message of this key was read first, from another partition, and "
                         "its placeholders were filled without this one; read with --ordered");
        return (struct text){0};
    }
    if (is_older || new_row->note.event != CDC_ROW_WITH_PLACEHOLDERS)
        return new_row->keyed.text;
    version->is_filled_from_elsewhere = current->version.is_filled_from_elsewhere ||
                                        version_is_elsewhere(*version, current->version);
    return fill_placeholders(upserts, step, moved, current, error);
}

static void delete_old_key(struct upserts *upserts, const struct upsert_row *old_row,
                           const struct key_state *old_key, struct error *error)
{
    struct version version = version_of(old_row->message);
    if (key_versions_is_older(&upserts->versions, old_row->message, old_key->version))
        return;
    replace(upserts, old_key, NULL, version, error);
    if (old_key->id)
        moved_rows_keep(&upserts->moved, &old_row->note, old_row->message, upserts->has_siblings,
                        old_key->row.text, &upserts->arena);
}

enum apply_result upserts_apply(struct upserts *upserts, const struct step *step,
                                struct error *error)
{
    const struct upsert_row *old_row = step->old_row;
    const struct upsert_row *new_row = step->new_row;
    const struct upsert_row *latest = step_latest(step);
    arena_reset(&upserts->arena);
    struct text moved = moved_rows_take(&upserts->moved, &latest->note, &upserts->arena);
    bool removes_old_key =
        old_row && !(new_row && probe_equal(&old_row->keyed.key, &new_row->keyed.key));
    struct key_state old_key =
        removes_old_key ? find_key(upserts, &old_row->keyed.key) : (struct key_state){0};
    if (removes_old_key && !old_key.id && !check_absent(upserts, old_row, error))
        return old_row->has_null_key ? APPLY_OLD_IS_BAD : APPLY_OLD_IS_LATE;
    if (!new_row) {
        delete_old_key(upserts, old_row, &old_key, error);
        return APPLY_DONE;
    }

    struct key_state current = find_key(upserts, &new_row->keyed.key);
    struct version version = version_of(new_row->message);
    struct keyed_row row = {new_row->keyed.key,
                            resolve_new_row(upserts, step, old_key.id ? old_key.row.text : moved,
                                            &current, &version, error)};
    if (!row.text.data)
        return APPLY_NEW_IS_BAD;
    if (old_key.id && !materializer_check_open(upserts->materializer, &row.key, error))
        return APPLY_NEW_IS_LATE;
    if (removes_old_key)
        delete_old_key(upserts, old_row, &old_key, error);
    return key_versions_is_older(&upserts->versions, new_row->message, current.version)
               ? APPLY_DONE
               : replace(upserts, &current, &row, version, error);
}

void upserts_delete(struct upserts *upserts, const struct upsert_row *key)
{
    arena_reset(&upserts->arena);
    struct key_state current = find_key(upserts, &key->keyed.key);
    delete_old_key(upserts, key, &current, &(struct error){0});
}

static void replace_quietly(struct upserts *upserts, const struct key_state *current,
                            const struct keyed_row *row)
{
    upserts->is_quiet = true;
    replace(upserts, current, row, (struct version){0}, &(struct error){0});
    upserts->is_quiet = false;
}

/*
 * An equal row means that it was delivered twice while the key was unknown; delete the duplicate.
 */
bool upserts_insert_printed(struct upserts *upserts, const struct keyed_row *row)
{
    arena_reset(&upserts->arena);
    struct key_state current = find_key(upserts, &row->key);
    if (!current.id) {
        replace_quietly(upserts, &current, row);
        return true;
    }
    line_write(&upserts->op->output->buffer, LINE_DELETE, row->text);
    return key_rows_equal(current.row.text, row->text);
}

void upserts_clear(struct upserts *upserts, const struct table_name *table,
                   materializer_visitor *visit, void *context)
{
    struct buffer *wanted = &upserts->scratch;
    wanted->size = 0;
    if (table)
        cdc_append_table(wanted, table);
    size_t columns_before_table = upserts->keys.count ? upserts->keys.count : 1;
    const struct table *keys = &materializer_keyspace(upserts->materializer)->table;
    for (uint32_t id = 1; id <= keys->slab->counts.last_id; id++) {
        store_settle(keys->slab->store);
        if (!((const struct entry *)slab_at(keys->slab, id))->hash)
            continue;
        arena_reset(&upserts->arena);
        struct probe key;
        table_key(keys, id, &key, &upserts->arena);
        const char *rest = probe_key(&key).data;
        for (size_t i = 0; i < columns_before_table; i++)
            key_read(&rest, &upserts->arena);
        if (table &&
            !text_starts_with(text_between(rest, text_end(probe_key(&key))), buffer_text(wanted)))
            continue;
        struct key_state current = find_key(upserts, &key);
        visit(context, current.row.text);
        replace_quietly(upserts, &current, NULL);
    }
}
