/* What a keyed writer does when its job's pipeline has been edited; see ops/edit.h. */
#pragma once

#include "ops/edit.h"
#include "write/writer_internal.h"

/* Records an upsert to a sink with keys, so that a rebuild can tell the rows of other writers. */
void writer_note_sent(struct writer *writer, struct text key, struct text before,
                      struct text value);

/* Finds out what the old job has sent, and from then on holds all upserts back. */
bool writer_begin_edit(struct op *op, const struct edit *edit, struct error *error);

/* Holds an upsert back. `value` has NULL data for a delete. */
void writer_hold_upsert(struct writer *writer, const struct encoder_row *row, struct text value);

/* Sends those that differ from what the output has, and the deletes for its other keys. */
bool writer_finish_edit(struct op *op, struct error *error);
