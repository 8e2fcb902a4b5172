/* What a writer works out for each row on any thread: its key, timestamp, headers and value. */
#pragma once

#include "write/writer_internal.h"

/* Fills in `prepared`, which is a struct encoder_row, or prints the row at once. */
enum prepare_result writer_prepare(const struct preparer *preparer, const struct row *row,
                                   void *prepared, struct workspace *workspace);

/* Spells the key that `written` already has as the key of its message. */
bool writer_prepare_message_key(const struct writer *writer, const struct row *row,
                                struct encoder_row *written, struct workspace *workspace);

/* The value of a prepared row where the format adds no envelope. */
static inline struct text writer_plain_value(const struct encoder_row *row)
{
    return row->serialized.data ? row->serialized : row->keyed.text;
}
