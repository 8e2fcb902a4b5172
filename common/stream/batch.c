#include "stream/records.h"

#include <inttypes.h>

#include "value/nested.h"

enum {
    PAUSE_SIZE = 8 << 20
};

void batch_worker_init(struct batch_worker *worker, const struct preparer *preparer,
                       const struct decoder *decoder)
{
    *worker = (struct batch_worker){
        .preparer = preparer,
        .decoder = decoder,
        .rows = scanner_new(&preparer->fields),
        .envelopes = decoder && decoder->fields.count ? scanner_new(&decoder->fields) : NULL,
    };
}

void batch_worker_release(struct batch_worker *worker)
{
    scanner_free(worker->rows);
    scanner_free(worker->envelopes);
}

static void drop_records(struct batch *batch)
{
    arena_reset(&batch->workspace.arena);
    batch->workspace.printed.size = 0;
    batch->records.size = 0;
    batch->row_count = 0;
    batch->printed_size = 0;
    batch->ends_with_printed = false;
    batch->is_paused = false;
}

void batch_reset(struct batch *batch)
{
    batch->chunk.text.size = 0;
    batch->chunk.messages.size = 0;
    batch->chunk.events.size = 0;
    batch->chunk.starts_origin = false;
    batch->chunk.ends_input = false;
    arena_reset(&batch->chunk.arena);
    batch->position = 0;
    batch->progress = 0;
    drop_records(batch);
}

void batch_release(struct batch *batch)
{
    cJSON_Delete(batch->chunk.place.position);
    buffer_release(&batch->chunk.text);
    buffer_release(&batch->chunk.messages);
    buffer_release(&batch->chunk.events);
    arena_release(&batch->chunk.arena);
    arena_release(&batch->workspace.arena);
    buffer_release(&batch->workspace.scratch);
    buffer_release(&batch->workspace.printed);
    buffer_release(&batch->records);
}

struct workspace *batch_workspace(struct batch *batch)
{
    return &batch->workspace;
}

static inline struct record *next_record(struct batch *batch)
{
    return (void *)buffer_reserve(&batch->records, batch->record_size);
}

static inline void add_record(struct batch *batch, struct record *record, enum record_state state,
                              enum line_kind kind, struct text text)
{
    *record = (struct record){text, NULL, batch->position, (uint8_t)state, (uint8_t)kind};
    batch->records.size += batch->record_size;
    batch->ends_with_printed = state == RECORD_PRINTED;
}

static ALWAYS_INLINE void add_ready(struct batch *batch, struct record *record,
                                    const struct row *row)
{
    add_record(batch, record, RECORD_READY, row->kind, row->text);
    for (size_t offset = 0; offset < batch->record_size; offset += RECORDS_LINE_SIZE)
        prefetch_line_to_write((char *)record + RECORDS_AHEAD_SIZE + offset);
}

static NEVER_INLINE void add_bad(struct batch *batch, enum line_kind kind, struct text text)
{
    struct workspace *workspace = &batch->workspace;
    workspace->printed.size = batch->printed_size;
    struct record *record = next_record(batch);
    add_record(batch, record, RECORD_BAD, kind, text);
    record->problem = arena_copy(&workspace->arena, text_of(workspace->error.text)).data;
}

/* Neighbouring printed facts share one record, so that the serial side does no work for each. */
static inline void add_printed(struct batch *batch, struct record *record)
{
    if (batch->ends_with_printed)
        record = (void *)((char *)record - batch->record_size);
    else
        add_record(batch, record, RECORD_PRINTED, LINE_FACT, (struct text){0});
    record->text.size += batch_take_printed_size(batch);
}

/* Whether a +U that came next could be the second half of a pair. */
static bool may_end_inside_pair(const struct batch *batch)
{
    if (batch->records.size == 0)
        return true;
    const struct record *last =
        (const void *)(batch->records.data + batch->records.size - batch->record_size);
    return last->kind == LINE_UPDATE_OLD || last->kind == LINE_CONTROL;
}

/* A skipped row needs a record only to end a pair. Without one, a run of facts stays whole. */
static NEVER_INLINE void add_unapplied(struct batch *batch, struct record *record,
                                       enum prepare_result result)
{
    if (result == PREPARE_SKIPPED && !may_end_inside_pair(batch))
        return;
    batch->ends_with_printed = false;
    add_printed(batch, record);
}

static ALWAYS_INLINE void prepare_row(struct batch *batch, const struct preparer *preparer,
                                      const struct row *row)
{
    struct record *record = next_record(batch);
    batch->workspace.memo.known = 0;
    enum prepare_result result = preparer->prepare(preparer, row, record + 1, &batch->workspace);
    batch->row_count++;
    if (result == PREPARE_READY)
        add_ready(batch, record, row);
    else if (result == PREPARE_PRINTED)
        add_printed(batch, record);
    else if (result == PREPARE_BAD)
        add_bad(batch, row->kind, row->text);
    else
        add_unapplied(batch, record, result);
}

void batch_add_control(struct batch *batch, struct text line)
{
    add_record(batch, next_record(batch), RECORD_CONTROL, LINE_CONTROL, text_trim(line));
}

/* Names the likely cause when a whole file is in another format. */
static void add_hint(struct text body, struct error *error)
{
    body = text_trim(body);
    if (body.size == 0)
        return;
    char first = body.data[0];
    char last = body.data[body.size - 1];
    if (first == '[')
        error_suffix(error, "; this looks like a JSON array, which cl-read FILE turns into lines");
    else if (first == '{' && (last == '{' || last == '[' || last == ','))
        error_suffix(error,
                     "; this looks like pretty-printed JSON, which cl-read FILE turns into lines");
    else if (!memchr(body.data, '{', body.size) &&
             (memchr(body.data, ',', body.size) || memchr(body.data, ';', body.size) ||
              memchr(body.data, '\t', body.size)))
        error_suffix(error, "; this looks like CSV, and records are JSON objects, one a line");
}

/* Deals with a line that did not end right after a valid object. Returns its newline. */
static NEVER_INLINE const char *finish_odd_line(struct batch *batch, struct row *row,
                                                const char *object_end)
{
    const char *body = row->text.data;
    const char *newline = rawmemchr(body, '\n');
    struct text line = text_between(body, newline);
    if (row->kind == LINE_CONTROL && !line_is_cancelled(line)) {
        batch_add_control(batch, line);
    } else if (object_end && text_trim(text_between(object_end, newline)).size == 0) {
        row->text = text_between(body, object_end);
        prepare_row(batch, batch->worker->preparer, row);
    } else if (line.size && line_is_cancelled(line)) {
        /* What follows says who died; a capture that lacks it must still not pass for whole. */
        batch_add_control(batch, TEXT("!failed"));
    } else if (row->kind != LINE_BLANK || line.size) {
        struct error *error = &batch->workspace.error;
        if (object_end)
            error_set(error, "more text follows the object; a line holds one record, and cl-read "
                             "FILE splits objects that share a line");
        else if (row->kind == LINE_BLANK)
            error_set(error, "the line starts with a NUL byte");
        else
            add_hint(line, error);
        batch->row_count++;
        add_bad(batch, row->kind == LINE_BLANK ? LINE_FACT : row->kind, line);
    }
    return newline;
}

static inline bool is_large(const struct batch *batch)
{
    size_t computed_size = arena_recent_size(&batch->workspace.arena) + batch->printed_size;
    return batch->records.size + computed_size > PAUSE_SIZE;
}

static NEVER_INLINE bool pause_before_line(struct batch *batch, const char *line)
{
    batch->progress = (size_t)(line - batch->chunk.text.data);
    batch->is_paused =
        !may_end_inside_pair(batch) || (*line == '-' && line_classify(&line) == LINE_UPDATE_OLD);
    return batch->is_paused;
}

static NEVER_INLINE void prepare_lines(struct batch *batch, struct batch_worker *worker)
{
    struct scanner *scanner = worker->rows;
    const struct preparer *preparer = worker->preparer;
    struct row row = {.fields = scanner_values(scanner), .memo = &batch->workspace.memo};
    const char *end = text_end(buffer_text(&batch->chunk.text));
    for (const char *at = batch->chunk.text.data + batch->progress; at < end;
         at++, batch->position++) {
        if (UNLIKELY(is_large(batch)) && pause_before_line(batch, at))
            return;
        row.kind = *at == '{' ? LINE_FACT : line_classify(&at);
        row.text.data = at;
        at = row.kind < LINE_CONTROL ? scanner_scan_line(scanner, at, &batch->workspace.error)
                                     : NULL;
        if (LIKELY(at && *at == '\n')) {
            row.text.size = (size_t)(at - row.text.data);
            prepare_row(batch, preparer, &row);
        } else {
            at = finish_odd_line(batch, &row, at);
        }
    }
}

static ALWAYS_INLINE void prepare_decoded(struct batch *batch, enum line_kind kind,
                                          struct text text, const void *note)
{
    struct row row = {kind,
                      text,
                      scanner_values(batch->worker->rows),
                      chunk_message(&batch->chunk, batch->position),
                      note,
                      &batch->workspace.memo};
    prepare_row(batch, batch->worker->preparer, &row);
}

bool batch_add_row(struct batch *batch, enum line_kind kind, struct text text)
{
    struct workspace *workspace = &batch->workspace;
    struct scanner *scanner = batch->worker->rows;
    struct value object = scanner_scan_document(scanner, text, &workspace->error);
    if (object.type == VALUE_ERROR) {
        if (!text_starts_with(text_trim(text), TEXT("{")))
            add_hint(text, &workspace->error);
        return false;
    }
    if (object.type != VALUE_OBJECT)
        return error_set(&workspace->error, "expected a JSON object, not %s",
                         value_excerpt(object).text);
    if (UNLIKELY(scanner_spanned_lines(scanner))) {
        struct buffer compact = {0};
        nested_write_compact(&compact, value_text(object));
        text = arena_copy(&workspace->arena, buffer_text(&compact));
        buffer_release(&compact);
        return batch_add_row(batch, kind, text);
    }
    prepare_decoded(batch, kind, value_text(object), NULL);
    return true;
}

void batch_add_valid_row(struct batch *batch, enum line_kind kind, struct text text,
                         const void *note)
{
    if (batch->worker->preparer->fields.count)
        scanner_scan_document(batch->worker->rows, text, &batch->workspace.error);
    prepare_decoded(batch, kind, text, note);
}

struct buffer *batch_passing_output(struct batch *batch)
{
    return batch->worker->preparer->passes_facts ? &batch->workspace.printed : NULL;
}

void batch_add_passed_row(struct batch *batch)
{
    buffer_append_byte(&batch->workspace.printed, '\n');
    batch->row_count++;
    add_printed(batch, next_record(batch));
}

void batch_replace_key(struct batch *batch, struct text key)
{
    struct message *messages = (void *)batch->chunk.messages.data;
    messages[batch->position].key = key;
}

struct value *batch_fields(struct batch *batch)
{
    return scanner_values_to_fill(batch->worker->rows);
}

void batch_add_fields(struct batch *batch, struct text text)
{
    prepare_decoded(batch, LINE_FACT, text, NULL);
}

void batch_add_note(struct batch *batch, struct text text, const void *note)
{
    prepare_decoded(batch, LINE_FACT, text, note);
}

/* Takes back the records and the output of a message that turned out bad. */
static void drop_since(struct batch *batch, size_t records_size, size_t printed_size)
{
    size_t excess = batch->printed_size - printed_size;
    for (size_t at = records_size; at < batch->records.size; at += batch->record_size) {
        const struct record *dropped = (const void *)(batch->records.data + at);
        excess -= dropped->state == RECORD_PRINTED ? dropped->text.size : 0;
    }
    if (excess) {
        struct record *earlier = (void *)(batch->records.data + records_size - batch->record_size);
        earlier->text.size -= excess;
    }
    batch->records.size = records_size;
    batch->printed_size = printed_size;
}

static void prepare_messages(struct batch *batch, struct batch_worker *worker, size_t count)
{
    for (; batch->position < count; batch->position++) {
        if (UNLIKELY(is_large(batch)) && !may_end_inside_pair(batch)) {
            batch->is_paused = true;
            return;
        }
        const struct message *message = chunk_message(&batch->chunk, batch->position);
        struct text value = {batch->chunk.text.data + message->start, message->size};
        size_t records_size = batch->records.size;
        size_t printed_size = batch->printed_size;
        size_t row_count = batch->row_count;
        if (UNLIKELY(message->is_bad))
            error_set(&batch->workspace.error, "%s", message->problem);
        else if (worker->decoder->decode(worker->decoder, message, value, worker->envelopes, batch))
            continue;
        drop_since(batch, records_size, printed_size);
        batch->row_count = row_count + 1;
        memset(next_record(batch), 0, batch->record_size);
        add_bad(batch, LINE_FACT, value);
    }
}

static void prepare_messages_and_events(struct batch *batch, struct batch_worker *worker)
{
    for (; batch->progress < chunk_event_count(&batch->chunk); batch->progress++) {
        const struct partition_event *event = chunk_event(&batch->chunk, batch->progress);
        prepare_messages(batch, worker, event->messages_before);
        if (batch->is_paused)
            return;
        add_record(batch, next_record(batch), RECORD_EVENT, LINE_CONTROL,
                   (struct text){(const char *)event, sizeof *event});
    }
    prepare_messages(batch, worker, chunk_message_count(&batch->chunk));
}

/* The rows inside envelopes are seldom scanned again, so they get no index unless they will be. */
static void load_scanners(struct batch_worker *worker, struct text text)
{
    /* A registry's frame starts with a zero. Any JSON among such messages is indexed by itself. */
    if (worker->decoder && (worker->decoder->reads_no_json || text.data[0] == 0))
        text.size = 0;
    if (worker->envelopes)
        scanner_load(worker->envelopes, text);
    if (!worker->envelopes || worker->preparer->fields.count)
        scanner_load(worker->rows, text);
}

void batch_prepare(struct batch *batch, struct batch_worker *worker)
{
    batch->worker = worker;
    batch->record_size = sizeof(struct record) + (worker->preparer->prepared_size + 7) / 8 * 8;
    if (batch->chunk.text.size)
        load_scanners(worker, buffer_text(&batch->chunk.text));
    if (worker->decoder)
        prepare_messages_and_events(batch, worker);
    else if (batch->chunk.text.size)
        prepare_lines(batch, worker);
}

void batch_resume(struct batch *batch, struct batch_worker *worker)
{
    drop_records(batch);
    batch_prepare(batch, worker);
}

void batch_write_place(const struct batch *batch, const struct record *record, struct buffer *out)
{
    const struct message *message =
        chunk_message_count(&batch->chunk) ? chunk_message(&batch->chunk, record->position) : NULL;
    struct line_place place = batch_line_place(batch, record);
    if (!message || message->partition == SOURCE_NO_PARTITION)
        buffer_printf(out, "%s:%" PRId64, place.origin, place.line);
    else
        buffer_printf(out, "%s[%" PRId32 "]@%" PRId64, message->origin, message->partition,
                      message->position);
}
