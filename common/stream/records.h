/* The inside of a batch, for the driver that fills it and applies it. */
#pragma once

#include "stream/batch.h"
#include "stream/step.h"

enum record_state {
    RECORD_READY,   /* the operator's prepared row follows it */
    RECORD_PRINTED, /* a run of rows whose output, if any, is done */
    RECORD_CONTROL,
    RECORD_BAD,
    RECORD_EVENT, /* its text is a struct partition_event */
};

struct record {
    /* The row, the control line or the bad input. Of a printed run, only the size of its output. */
    struct text text;
    const char *problem; /* of a bad record */
    uint32_t position;   /* which line or message of the chunk, from 0 */
    uint8_t state;       /* enum record_state */
    uint8_t kind;        /* enum line_kind */
};

/*
 * Records are written by one core and often read by another, which can take as long as memory.
 * So both prefetch this far ahead.
 */
enum {
    RECORDS_AHEAD_SIZE = 4096,
    RECORDS_LINE_SIZE = 64
};

/* One thread's tools for preparing batches. */
struct batch_worker {
    const struct preparer *preparer;
    const struct decoder *decoder; /* NULL for lines */
    struct scanner *rows;
    struct scanner *envelopes;
};

void batch_worker_init(struct batch_worker *worker, const struct preparer *preparer,
                       const struct decoder *decoder);
void batch_worker_release(struct batch_worker *worker);

/* A zeroed batch is empty. */
struct batch {
    struct chunk chunk;
    struct workspace workspace;
    struct buffer records;
    size_t record_size; /* with its prepared row */
    size_t row_count;
    uint32_t position; /* of the line or message in hand; in the end, how many there were */
    int64_t first_line;
    bool is_paused;  /* the records are only a part; see batch_resume() */
    size_t progress; /* the bytes of lines, or the partition events, that are done */

    struct batch_worker *worker;
    size_t printed_size; /* how much of the printed output the records account for */
    bool ends_with_printed;
};

void batch_reset(struct batch *batch);
void batch_release(struct batch *batch);

/* Turns the chunk into records. */
void batch_prepare(struct batch *batch, struct batch_worker *worker);

/*
 * Short rows can compute long text, so preparing pauses once the batch is large, and never inside a
 * pair. When those records have been applied, this replaces them with the next.
 */
void batch_resume(struct batch *batch, struct batch_worker *worker);

/* How much has been printed that no record accounts for. The caller's record now does. */
static inline size_t batch_take_printed_size(struct batch *batch)
{
    size_t size = batch->workspace.printed.size - batch->printed_size;
    batch->printed_size += size;
    return size;
}

/*
 * For an operator whose preparer prints nothing: a ready fact needs no `apply` after all, and what
 * has been printed since the last such call is its output. Go through the records in order.
 */
static inline void batch_set_printed(struct batch *batch, const struct record *fact)
{
    struct record *record = (struct record *)fact;
    record->state = RECORD_PRINTED;
    record->text.size = batch_take_printed_size(batch);
}

/* For a record from a file or a pipe. */
static inline struct line_place batch_line_place(const struct batch *batch,
                                                 const struct record *record)
{
    if (chunk_message_count(&batch->chunk) == 0)
        return (struct line_place){batch->chunk.origin, batch->first_line + record->position};
    const struct message *message = chunk_message(&batch->chunk, record->position);
    return (struct line_place){message->origin, message->position};
}

/* Appends `FILE:LINE` or `TOPIC[PARTITION]@OFFSET`. */
void batch_write_place(const struct batch *batch, const struct record *record, struct buffer *out);

static inline const struct record *batch_first(const struct batch *batch)
{
    return (const void *)batch->records.data;
}

static inline const struct record *batch_end(const struct batch *batch)
{
    if (!batch->records.size)
        return batch_first(batch);
    return (const void *)(batch->records.data + batch->records.size);
}

static inline const struct record *batch_next(const struct batch *batch,
                                              const struct record *record)
{
    return (const void *)((const char *)record + batch->record_size);
}

static inline bool batch_has(const struct batch *batch, const struct record *record)
{
    return (uintptr_t)record - (uintptr_t)batch->records.data < batch->records.size;
}

static inline const void *record_prepared(const struct record *record)
{
    return record + 1;
}

static inline const struct record *record_of_prepared(const void *prepared)
{
    return (const struct record *)prepared - 1;
}

static inline bool record_is_ready_fact(const struct record *record)
{
    return record->state == RECORD_READY && record->kind == LINE_FACT;
}

/* Whether a step is a pair of the same bytes. Its halves must be prepared rows of a batch. */
static inline bool step_is_identity(const struct step *step)
{
    return step->old_row && step->new_row &&
           text_equal(record_of_prepared(step->old_row)->text,
                      record_of_prepared(step->new_row)->text);
}
