/*
 * A chunk of input turned into prepared records: all the work that needs no state, and so may run
 * on any thread. The records are then applied in input order.
 */
#pragma once

#include "stream/line.h"
#include "stream/source.h"
#include "value/memo.h"
#include "json/scanner.h"

/* A scanned row, as `prepare` sees it. */
struct row {
    enum line_kind kind;
    struct text text;              /* a valid object on one line; it lives as long as the batch */
    const struct value *fields;    /* by slot; only for this call, though their text lives on */
    const struct message *message; /* that it came in, or NULL */
    const void *note;  /* from its decoder to the preparer, or NULL; only for this call */
    struct memo *memo; /* the workspace's, or NULL */
};

/* Copies the text as the two words that were just stored: one wide load would have to wait. */
static inline struct text row_text(const struct row *row)
{
    return text_between(row->text.data, text_end(row->text));
}

/* Where a line of input stood. The origin lives as long as the source. */
struct line_place {
    const char *origin;
    int64_t line;
};

/* What `prepare` may write to. */
struct workspace {
    struct arena arena;    /* lives as long as the batch */
    struct buffer scratch; /* anyone may reset it */
    struct buffer printed; /* see PREPARE_PRINTED */
    struct error error;
    struct memo memo;
};

/* Frees what was allocated since `mark`, an earlier copy of the arena. The memo may refer to it. */
static inline void workspace_rewind(struct workspace *workspace, struct arena mark)
{
    if (workspace->arena.next != mark.next) {
        arena_rewind(&workspace->arena, mark);
        workspace->memo.known = 0;
    }
}

enum prepare_result {
    PREPARE_READY,   /* `prepared` is filled in, for `apply` */
    PREPARE_PRINTED, /* needs no `apply`: its output, if any, was appended to `printed` */
    PREPARE_BAD,     /* a bad record; the workspace has the reason */
    PREPARE_SKIPPED, /* the row is dropped; a -U before it is then a delete */
    /* Printed or skipped, but with a record of its own, since `prepared` holds something. */
    PREPARE_PRINTED_APART,
};

struct preparer;

/* Only a fact may be PREPARE_PRINTED. */
typedef enum prepare_result prepare_function(const struct preparer *preparer, const struct row *row,
                                             void *prepared, struct workspace *workspace);

/* The pure half of an operator. */
struct preparer {
    struct fields fields;
    size_t prepared_size;
    prepare_function *prepare;
    bool ignores_text; /* it looks only at a row's fields */
    bool passes_facts; /* it would only print each fact as it is */
};

struct batch;

/* Turns messages into rows. Without one, a chunk is read as lines. */
struct decoder {
    struct fields fields; /* what it wants from the envelope, if it scans one */
    const void *settings; /* of a format that has options */
    bool reads_no_json;   /* so the chunk need not be indexed */
    /*
     * Calls batch_add_row() for each row in the value, which a NUL follows. Returning false, with
     * the reason in the workspace, rejects the whole message and drops the rows added for it.
     * `envelope` is this thread's scanner for `fields`, loaded with the chunk; NULL without fields.
     */
    bool (*decode)(const struct decoder *decoder, const struct message *message, struct text value,
                   struct scanner *envelope, struct batch *batch);
};

struct workspace *batch_workspace(struct batch *batch);

/*
 * For decoders: scans and prepares one row. Its text is padded, is followed by a NUL, and lives as
 * long as the batch; if it spans lines it is made compact. Returns false, with the reason in the
 * workspace, unless the text is one JSON object.
 */
bool batch_add_row(struct batch *batch, enum line_kind kind, struct text text);

/*
 * The same for a padded object on one line that is known to be valid. It need have no NUL after it,
 * and is scanned only if the preparer wants fields.
 */
void batch_add_valid_row(struct batch *batch, enum line_kind kind, struct text text,
                         const void *note);

/*
 * For a decoder that writes its rows. If the preparer passes facts, this gives the output, and else
 * NULL. Append a valid row there, and call batch_add_passed_row(). Copying the row instead would
 * have to wait for every store that wrote it.
 */
struct buffer *batch_passing_output(struct batch *batch);
void batch_add_passed_row(struct batch *batch);

/*
 * For a decoder whose preparer ignores the text: fill in each of its fields, and add the row
 * without writing it as JSON. The text stands for it in messages.
 */
struct value *batch_fields(struct batch *batch);
void batch_add_fields(struct batch *batch, struct text text);

/* For decoders: has the preparer see a note alone. The text stands for it among the rejects. */
void batch_add_note(struct batch *batch, struct text text, const void *note);

/* For decoders: gives the message in hand another key, which lives as long as the batch. */
void batch_replace_key(struct batch *batch, struct text key);

/* For decoders: adds a control line, whose text lives as long as the batch. */
void batch_add_control(struct batch *batch, struct text line);
