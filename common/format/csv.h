/* Writing `csv` or `tsv`. The columns are those of the first row. */
#pragma once

#include <stdatomic.h>

#include "files/csv_syntax.h"
#include "format/omit.h"
#include "state/store.h"
#include "stream/batch.h"
#include "json/members.h"

struct csv_output_options {
    struct csv_syntax_options syntax;
    bool has_no_header;
};

struct csv {
    struct csv_syntax syntax;
    bool has_header;
    bool joins_arrays;     /* rather than writing them as JSON */
    struct omit omit;      /* fields that a row may still have, and that get no column */
    bool is_quoted[256];   /* the bytes that put a cell in quotes */
    bool is_ordinary[256]; /* those that need neither quotes nor an escape */

    struct slab *first_row;  /* a blob; empty until the header has been written */
    struct members columns;  /* named by that row */
    atomic_bool has_columns; /* from then on, any thread may call csv_write_row() */
    struct arena names;
    struct workspace workspace; /* of the thread that applies */
};

void csv_init(struct csv *csv, struct store *store);
bool csv_configure(struct csv *csv, const struct csv_output_options *options, bool is_tsv,
                   struct error *error);
void csv_release(struct csv *csv);

/* Appends the padded row as a line without its end. The workspace gets the cause of a failure. */
bool csv_write_row(const struct csv *csv, struct text row, struct buffer *out,
                   struct workspace *workspace);
