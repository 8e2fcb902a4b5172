/*
 * Recognises a note below a table. A spreadsheet pads it with separators to the table's width, so
 * only its place tells it from data: it follows an empty row, and has words in its first cell
 * alone.
 */
#pragma once

#include "files/csv_table.h"

struct csv_notes {
    int64_t gap_line;      /* the last line of the latest empty row or note */
    bool is_double_spaced; /* one row lay between the last two empty ones, so they mark nothing */
};

/* Whether a record has words in its first cell, and only separators after that. */
bool csv_notes_has_shape(const struct csv_table *table, struct text record);

static inline bool csv_notes_needs_row(const struct csv_table *table, struct text record)
{
    return record.size == 0 || text_end(record)[-1] == table->syntax.separator;
}

/* Give it each row that it needs, with its first and last line. Says whether that is a note. */
bool csv_notes_take_row(struct csv_notes *notes, const struct csv_table *table, struct text record,
                        int64_t first_line, int64_t last_line);
