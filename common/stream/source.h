/*
 * Where input comes from. A source fills chunks, with whole lines or with framed messages.
 * The driver calls it from one thread at a time, though not always the same one.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"
#include "stream/line.h"
#include "json/document.h"

enum {
    SOURCE_NO_PARTITION = -1
};

/* What few readers need of a Kafka message. */
struct message_details {
    struct text headers;        /* a JSON object */
    struct text sent_key;       /* its bytes, though a schema may turn the key into JSON */
    const char *timestamp_type; /* by Kafka's name for it */
    int32_t leader_epoch;       /* negative if it is unknown */
};

/* A Kafka message, or one document of a file. */
struct message {
    size_t start; /* of its value in the chunk's text, where a NUL follows it */
    size_t size;
    bool is_tombstone;
    bool is_plain_line;   /* of a file of text, so it is neither a change nor a control line */
    bool is_bad;          /* the source could not decode it, and says why in `problem` */
    bool is_footer;       /* of a CSV file: a total of its rows, or a note below them */
    int32_t partition;    /* SOURCE_NO_PARTITION in a file */
    const char *origin;   /* the topic or file; it lives as long as the source */
    int64_t position;     /* the offset, or the line of the file */
    int64_t timestamp_ms; /* negative if there is none */
    struct text key;      /* in the chunk's arena; no text if there is none */
    const struct message_details *details; /* in the chunk's arena; NULL unless asked for */
    union {
        const struct csv_table *table; /* the columns of its CSV file, or NULL */
        const char *problem;           /* in the chunk's arena */
    };
};

enum partition_state {
    PARTITION_OPENED,    /* sent for each known one, before any message */
    PARTITION_BEHIND,    /* it may have more than has been read */
    PARTITION_CAUGHT_UP, /* it has no more for now */
    PARTITION_ENDED,     /* for good */

    /* These are about the whole source, and name no partition. */
    PARTITIONS_READY, /* what they held at the start has been read; sent only if asked for */
    PARTITIONS_IDLE,  /* they have ended for this run of a job, and --idle has passed since */
};

/* A change in the state of a partition or a file, in order with the messages. */
struct partition_event {
    const char *origin;
    int32_t partition;
    enum partition_state state;
    bool has_siblings; /* its topic has other partitions, read or not */
    int64_t wall_us;
    size_t messages_before; /* in its chunk */
};

/* In a job, some chunks are followed by a checkpoint. */
struct checkpoint_place {
    cJSON *position; /* from the source's `save`; NULL for no checkpoint */
    enum run_end end;
};

struct chunk {
    struct buffer text;
    struct arena arena;

    /* Lines: the text ends with a newline. */
    const char *origin;
    bool starts_origin; /* line numbers start again at 1 */
    size_t input;       /* which of the operator's inputs they are from */
    bool ends_input;

    /* Messages */
    struct buffer messages; /* an array of struct message */
    struct buffer events;   /* an array of struct partition_event */

    struct checkpoint_place place;
};

static inline size_t chunk_message_count(const struct chunk *chunk)
{
    return chunk->messages.size / sizeof(struct message);
}

static inline const struct message *chunk_message(const struct chunk *chunk, size_t index)
{
    return (const struct message *)(const void *)chunk->messages.data + index;
}

/* Copies the value into the chunk. The caller fills in the rest before adding another. */
static inline struct message *chunk_add_message(struct chunk *chunk, struct text value)
{
    struct message *message = (void *)buffer_reserve(&chunk->messages, sizeof *message);
    chunk->messages.size += sizeof *message;
    *message = (struct message){.start = chunk->text.size, .size = value.size, .timestamp_ms = -1};
    buffer_append(&chunk->text, value);
    buffer_append_byte(&chunk->text, '\0');
    return message;
}

static inline size_t chunk_event_count(const struct chunk *chunk)
{
    return chunk->events.size / sizeof(struct partition_event);
}

static inline const struct partition_event *chunk_event(const struct chunk *chunk, size_t index)
{
    return (const struct partition_event *)(const void *)chunk->events.data + index;
}

/* Fills in the time and the place. */
static inline void chunk_add_event(struct chunk *chunk, struct partition_event event)
{
    event.wall_us = clock_wall_us();
    event.messages_before = chunk_message_count(chunk);
    buffer_append(&chunk->events, (struct text){(const char *)&event, sizeof event});
}

enum source_status {
    SOURCE_MORE, /* the chunk may be empty, if the wait ran out */
    SOURCE_ENDED,
    SOURCE_FAILED, /* what the chunk holds is still processed, before the failure is reported */
};

struct source {
    /*
     * Fills an empty chunk with about `wanted_size` bytes, or with less if no more is at hand. It
     * waits, for `timeout_ms` at most, only while the chunk is empty.
     */
    enum source_status (*read)(struct source *source, struct chunk *chunk, size_t wanted_size,
                               int timeout_ms, struct error *error);
    void (*free)(struct source *source);

    /*
     * Comes before the first read; it may be NULL. Outside a job, `restore` is NULL. In a job the
     * end of the input is not the end of time, and `restore` may have a "position" to go on from
     * and the one "partition" to read.
     */
    bool (*start)(struct source *source, const cJSON *restore, struct error *error);

    /* These are NULL unless the source can resume. What it reads, for cl-job; and how far it is. */
    cJSON *(*describe)(struct source *source);
    cJSON *(*save)(struct source *source);
    /* Takes back the last message read, so that `save` leaves it to the next run. */
    void (*unread)(struct source *source, const struct message *message);
};
