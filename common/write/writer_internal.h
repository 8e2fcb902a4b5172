/* What writer.c shares with writer_prepare.c and writer_edit.c. */
#pragma once

#include "format/encoder.h"
#include "format/omit.h"
#include "ops/differences.h"
#include "ops/keys.h"
#include "write/partition_path.h"
#include "write/sent_keys.h"
#include "write/writer.h"

/* What a rebuild must know of the upserts that a job has sent. */
struct writer_history {
    bool has_unkept_rows; /* that the materializer has never seen */
};

struct writer {
    struct op op;
    struct writer_options options;
    struct encoder encoder;
    struct keys keys;
    const struct expr *timestamp;
    const struct expr *headers;
    const struct expr *check;
    struct omit omit;
    struct partition_path partition;
    const struct expr *partition_time;
    struct serializers serializers;
    bool has_schemas;
    bool prints_lines; /* so the line of a fact may go straight to the output, from any thread */

    /* For upserts */
    struct materializer *materializer;
    struct slab *has_seen_changes; /* until then, the materializer is not used */
    struct row_field deleted_field;
    bool is_applying_fact;
    struct slab *history;
    struct sent_keys sent_keys;      /* to a sink with keys */
    struct differences *differences; /* while an edit holds them back; else NULL */
    bool has_read_back;
    bool may_have_read_others; /* rows of other writers, so it must delete none */
    struct workspace edit_workspace;
    struct buffer spelled_key;
};

static inline bool writer_has_seen_changes(const struct writer *writer)
{
    return *(const bool *)slab_at(writer->has_seen_changes, SINGLE_ID);
}

static inline const struct writer_history *writer_history(const struct writer *writer)
{
    return slab_at(writer->history, SINGLE_ID);
}

static inline struct writer_history *writer_edit_history(struct writer *writer)
{
    return slab_edit(writer->history, SINGLE_ID);
}

/* Sends a key's new value or, if that has NULL data, deletes the key, whose row was `before`. */
void writer_send_upsert(struct writer *writer, const struct encoder_row *row, struct text before,
                        struct text value);
