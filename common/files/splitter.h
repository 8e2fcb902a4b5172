/*
 * Cuts the bytes of one file into messages: its lines, its objects that span or share lines, and
 * the elements of its top-level arrays. It holds one message at a time, however large the file or
 * the array, and its answers do not depend on how the bytes arrive.
 *
 * What is not JSON still becomes a message, for the decoder to reject. So does an array that never
 * closes: its message is the lone "[".
 */
#pragma once

#include "files/container.h"
#include "files/csv_notes.h"
#include "files/document_end.h"
#include "files/fingerprint.h"
#include "stream/source.h"

enum array_place {
    ARRAY_OUTSIDE,
    ARRAY_BEFORE_ELEMENT,
    ARRAY_AFTER_COMMA,
    ARRAY_AFTER_ELEMENT,
};

/* A place between two messages, from which splitting can go on in another run. */
struct splitter_mark {
    int64_t offset;
    int64_t line;
    size_t indent;
    bool is_past_indent;
    enum array_place place;
    size_t array_indent;
    int64_t array_line;
    int64_t header_offset; /* of CSV, or of a container file */
    char separator;        /* of CSV; 0 until the file's table has been found */
    bool is_container;
    int64_t block_records; /* how many of the block at `offset` have been handed out */
};

/* See files/container_splitter.h. */
struct container_splitting {
    const struct container_format *format; /* NULL if none is looked for */
    bool is_found;
    bool has_more; /* splitting again would give more messages without more text */
    struct container *reader;
    int64_t header_offset;
    size_t block_size; /* of the block at `start`; 0 until it has been opened */
    int64_t block_records_read;
    int64_t block_records_given; /* ahead of those after a resume */
};

/* See files/csv_splitter.h. */
struct csv_splitting {
    struct csv_schema *schema; /* NULL unless the file is CSV */
    bool is_paused;            /* no more text is coming soon, so the header is found without it */
    size_t sampled_size;
    const struct csv_table *table; /* NULL until the header has been found */
    int64_t header_offset;
    char separator;
    struct csv_search search;
    bool had_quote; /* in the last record, so the next is likely to have one too */

    struct csv_notes notes;

    /* For a row of totals */
    struct buffer rows; /* all so far, while they are few */
    bool has_all_rows;
    bool holds_last_row; /* since it is a total if no other follows */
};

struct splitter {
    const char *origin;
    struct buffer text;                  /* append the file's bytes here */
    int64_t text_offset;                 /* where in the file that starts */
    bool is_plain_text;                  /* each line is a message, whatever it holds */
    bool keeps_pairs_whole;              /* a -U line waits for the line after it */
    struct fingerprint_samples *samples; /* if not NULL, it owns them, and adds what it hands out */

    size_t start; /* what comes before it has been handed out */
    int64_t line; /* the line of `start` */
    size_t indent;
    bool is_past_indent;
    bool has_checked_start;
    size_t searched; /* of a line of plain text, for its end */

    bool is_in_document;
    struct document_end document_end;

    enum array_place place;
    size_t array_indent;
    int64_t array_line;
    bool array_has_broken_element;

    struct csv_splitting csv;
    struct container_splitting container;
};

/* Borrows the name. */
void splitter_init(struct splitter *splitter, const char *origin);
void splitter_release(struct splitter *splitter);

struct splitter_mark splitter_mark(const struct splitter *splitter);
/* For a new splitter, which must then get the file's bytes from the mark's offset on. */
void splitter_resume(struct splitter *splitter, const struct splitter_mark *mark);

/* Moves every whole message to the chunk; at the end of the file, all that is left. */
bool splitter_split(struct splitter *splitter, struct chunk *chunk, bool is_at_end,
                    struct error *error);

/* Adds a message on the line in hand, whose text will be at `start` in the chunk. */
static ALWAYS_INLINE struct message *splitter_add_uncopied(const struct splitter *splitter,
                                                           struct chunk *chunk, size_t start,
                                                           size_t size)
{
    struct message *message = (void *)buffer_reserve(&chunk->messages, sizeof *message);
    chunk->messages.size += sizeof *message;
    *message = (struct message){.start = start,
                                .size = size,
                                .is_plain_line = splitter->is_plain_text,
                                .partition = SOURCE_NO_PARTITION,
                                .origin = splitter->origin,
                                .position = splitter->line,
                                .timestamp_ms = -1};
    return message;
}

/* The same for a value that is copied now. */
static ALWAYS_INLINE struct message *splitter_add_message(const struct splitter *splitter,
                                                          struct chunk *chunk, struct text value,
                                                          int64_t line)
{
    struct message *message = splitter_add_uncopied(splitter, chunk, chunk->text.size, value.size);
    message->position = line;
    buffer_append(&chunk->text, value);
    buffer_append_byte(&chunk->text, '\0');
    return message;
}

/* Copies the text of those from `first` on in one piece. Each line end gives way to a NUL. */
void splitter_copy_messages(struct chunk *chunk, size_t first, struct text text);
