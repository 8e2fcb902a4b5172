/* The read operator for change data and upserts: row changes, tombstones, TRUNCATE and DROP. */
#include "format/cdc/placeholder.h"
#include "read/reader_internal.h"

/* A row or an event from a decoder of format/cdc/cdc.h. */
struct cdc_row {
    struct read_row read;
    struct upsert_row upsert;
};

static bool is_row(enum cdc_event event)
{
    return event == CDC_ROW || event == CDC_ROW_WITH_PLACEHOLDERS;
}

static enum prepare_result prepare_cdc(const struct preparer *preparer, const struct row *row,
                                       void *prepared, struct workspace *workspace)
{
    const struct reader *reader = (const struct reader *)preparer;
    const struct cdc_note *note = row->note;
    struct cdc_row *cdc = prepared;
    cdc->upsert = (struct upsert_row){.note = *note, .message = row->message};
    if (note->event == CDC_TOMBSTONE && reader->keeps_rows) {
        cdc->upsert.keyed.text = row->text;
        if (!cdc_state_prepare(&reader->state, row, &cdc->upsert, workspace))
            cdc->upsert.has_null_key = true;
    }
    if (!is_row(note->event))
        return note->event == CDC_REFUSED ? PREPARE_BAD : PREPARE_READY;
    struct row room;
    const struct row *whole = reader_add_meta(reader, row, &room, workspace);
    if (!reader_prepare_row(reader, whole, &cdc->read, workspace))
        return PREPARE_BAD;
    cdc->upsert.keyed.text = cdc->read.text;
    bool is_good =
        !reader->keeps_rows || cdc_state_prepare(&reader->state, whole, &cdc->upsert, workspace);
    return is_good ? PREPARE_READY : PREPARE_BAD;
}

/* Dumps drop a table before they make it, so a drop or a rename before any row is harmless. */
static bool apply_removal(struct reader *reader, const struct cdc_note *removal,
                          struct error *error)
{
    bool is_harmless = (removal->event == CDC_DROP || removal->event == CDC_RENAME) &&
                       !table_check_has_rows(&reader->tables) && !reader->has_sibling_partitions;
    if (is_harmless || table_check_is_other(&reader->tables, &removal->source))
        return true;
    if (removal->event == CDC_RENAME)
        return error_set(error, "RENAME took the table away or put another in its place, and the "
                                "message does not say which rows it has now");
    if (removal->event == CDC_PARTITION_REMOVED)
        return error_set(error, "a partition of the table was dropped or truncated, and the "
                                "message does not say which rows went");
    const char *drop = removal->source.is_database ? "DROP DATABASE" : "DROP TABLE";
    error_set(error, "%s removes every row without naming them",
              removal->event == CDC_DROP ? drop : "TRUNCATE");
    if (reader->has_sibling_partitions)
        return error_suffix(error, ", and the topic's partitions do not say which rows came before "
                                   "it; start after it with --from");
    if (!reader->keeps_rows)
        return error_suffix(error,
                            "; give -k KEY to keep the rows, so that they can be taken back");
    cdc_state_clear(&reader->state, &removal->source);
    return true;
}

/*
 * Compaction may leave a delete's tombstone alone. It names no table, so it counts only where the
 * input has just one.
 */
static void apply_tombstone(struct reader *reader, const struct upsert_row *tombstone)
{
    if (reader->keeps_rows && !reader->tables.merges && !tombstone->has_null_key &&
        !cdc_mode_get(&reader->mode)->has_other_tables)
        cdc_state_apply_tombstone(&reader->state, tombstone);
}

static enum apply_result apply_event(struct reader *reader, const struct upsert_row *event,
                                     struct error *error)
{
    if (event->note.event == CDC_TOMBSTONE) {
        apply_tombstone(reader, event);
    } else if (event->note.event == CDC_OTHER_TABLE) {
        table_check_note_unwanted(&reader->tables, &event->note.source);
        cdc_mode_note_other_table(&reader->mode);
    } else if (!apply_removal(reader, &event->note, error)) {
        return APPLY_NEW_IS_BAD;
    }
    return APPLY_DONE;
}

static struct step upserts_of(const struct step *step)
{
    const struct cdc_row *old_row = step->old_row;
    const struct cdc_row *new_row = step->new_row;
    return (struct step){.old_row = old_row ? &old_row->upsert : NULL,
                         .new_row = new_row ? &new_row->upsert : NULL};
}

static void prefetch_keys(struct op *op, const struct step *steps, size_t count)
{
    struct reader *reader = (struct reader *)op;
    struct step keyed[OP_MOST_STEPS];
    size_t keyed_count = 0;
    for (size_t i = 0; reader->keeps_rows && i < count; i++) {
        const struct cdc_row *latest = step_latest(&steps[i]);
        if (!is_row(latest->upsert.note.event))
            continue;
        keyed[keyed_count++] = upserts_of(&steps[i]);
        /* Another core may have read the message, and then has it in its cache. */
        prefetch_line(latest->upsert.note.source.table.data);
        prefetch_line(latest->read.text.data);
        prefetch_line(text_end(latest->read.text));
    }
    if (keyed_count)
        cdc_state_prefetch(&reader->state, keyed, keyed_count);
}

static enum apply_result apply_trusted(struct reader *reader, const struct step *step,
                                       struct error *error)
{
    const struct cdc_row *latest = step_latest(step);
    if (!cdc_check_old_row(&latest->upsert.note, error))
        return step->old_row ? APPLY_OLD_IS_BAD : APPLY_NEW_IS_BAD;
    if (LIKELY(latest->upsert.note.event != CDC_ROW_WITH_PLACEHOLDERS))
        return reader_apply_row(&reader->op, step, error);

    struct workspace *workspace = &reader->state.workspace;
    arena_reset(&workspace->arena);
    struct read_row filled = latest->read;
    filled.text = placeholder_fill(filled.text, read_row_text(step->old_row), &workspace->arena,
                                   &workspace->scratch, error);
    if (!filled.text.data)
        return APPLY_NEW_IS_BAD;
    return reader_apply_row(&reader->op,
                            &(struct step){.old_row = step->old_row, .new_row = &filled}, error);
}

static enum apply_result apply_cdc(struct op *op, const struct step *step, struct error *error)
{
    struct reader *reader = (struct reader *)op;
    const struct cdc_row *latest = step_latest(step);
    const struct cdc_note *note = &latest->upsert.note;
    if (UNLIKELY(!is_row(note->event)))
        return apply_event(reader, &latest->upsert, error);
    if (!table_check_row(&reader->tables, &note->source, error)) {
        cdc_mode_note_other_table(&reader->mode);
        return step->old_row ? APPLY_OLD_IS_BAD : APPLY_NEW_IS_BAD;
    }
    if (!reader->keeps_rows)
        return apply_trusted(reader, step, error);
    const struct step keyed = upserts_of(step);
    enum apply_result result = cdc_state_apply(&reader->state, &keyed, error);
    if (result == APPLY_DONE)
        reader_advance_watermark(reader, &latest->read);
    return result;
}

bool reader_init_cdc(struct reader *reader, struct error *error)
{
    const struct reader_options *options = &reader->options;
    const struct format *format = options->format;
    struct op *op = &reader->op;
    bool has_changes = format->has_tables || format->is_keyed;
    if (options->ttl.length_ms && (!has_changes || options->trusts_old_rows))
        return error_set(error, "--ttl is for change data and upserts whose rows are kept");
    if (!has_changes)
        return ttl_check(options->ttl, error);

    op->preparer.prepared_size = sizeof(struct cdc_row);
    op->preparer.prepare = prepare_cdc;
    op->prefetch = prefetch_keys;
    op->apply = apply_cdc;
    op->traits.product = OP_PRODUCT_CHANGES;
    op->traits.keys = &reader->state.upserts.keys;
    op->traits.memory = options->trusts_old_rows ? OP_MEMORY_NONE : OP_MEMORY_ALWAYS;
    reader->keeps_rows = !options->trusts_old_rows;
    if (format->has_tables)
        cdc_mode_init(&reader->mode, op->store, options->key_list, options->keeps_strings);
    /* The source fetches keys as it does for --meta, but no such field says the partition. */
    if (!options->adds_meta)
        op_note_output(op, TEXT("_partition"), NULL);
    const struct cdc_state_options state_options = {
        .key_list = options->key_list,
        .compare_list = options->compare_list,
        .meta = options->adds_meta ? &reader->meta : NULL,
        .has_tables = format->has_tables,
        .merges_tables = reader->tables.merges,
    };
    if (!cdc_state_init(&reader->state, op, &state_options, error) ||
        !materializer_forget_idle_keys(reader->state.upserts.materializer, options->ttl, op, error))
        return false;
    op->forgets_rows = false; /* it finds rows by their keys, so a bad old row has another cause */
    return true;
}

void reader_resume_cdc(struct reader *reader)
{
    if (reader->options.format->has_tables) {
        cdc_mode_resume(&reader->mode, reader->options.trusts_old_rows);
        const struct saved_cdc_mode *mode = cdc_mode_get(&reader->mode);
        reader->keeps_rows = !mode->trusts_old_rows;
        reader->decoder.keeps_strings = mode->keeps_strings;
        reader->decoder.keeps_nested_decimals = mode->keeps_nested_decimals;
    }
    cdc_state_resume(&reader->state);
}
