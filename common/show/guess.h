/*
 * Guesses how to sort a changelog that came without -k or -o, from how its rows change.
 *
 * Fields that no update changes are its key, so an aggregate is sorted by its groups. One of them
 * that counts up from 1 is a rank: then rows are sorted by what tells the leaders apart, and by
 * rank. Fields are known by their position.
 */
#pragma once

#include "value/value.h"

enum {
    GUESS_MOST_FIELDS = 64,
    GUESS_MOST_INSERTS = 128,
};

/* A bit for each position. */
typedef uint64_t field_set;

struct sort_plan {
    field_set fields;
    field_set rank; /* at most one field, which sorts last */
};

struct row_sketch {
    uint64_t hashes[GUESS_MOST_FIELDS];
    uint8_t ranks[GUESS_MOST_FIELDS]; /* 0 where the value could be no rank */
};

/* A zeroed guess has seen nothing. */
struct guess {
    struct row_sketch inserts[GUESS_MOST_INSERTS];
    size_t insert_count;
    size_t update_count;
    field_set changed;
    bool starts_with_window;
};

/* Takes in an update, or an insert if `old` is no text. Only the early ones cost any time. */
void guess_see(struct guess *guess, struct text old_row, struct text new_row);

struct sort_plan guess_plan(const struct guess *guess);

/* Appends text that sorts by bytes as the row does under the plan. */
void sort_plan_write(struct sort_plan plan, struct text row, struct buffer *out);
