/*
 * Hashes of what each stage of a pipeline computes, taken from a canonical form of its options.
 *
 * Expressions count by their parsed trees. A cl-filter only adds conditions and renames: its
 * columns are substituted into the stages after it, and conditions count in any order. The
 * -w of another stage, and the -w and -s of cl-read, count as such a cl-filter.
 */
#pragma once

#include "base/arena.h"
#include "json/document.h"

struct fingerprint_call {
    uint64_t hash;
    struct text source; /* in the stage's --select */
    const char *select;
};

struct fingerprint {
    /* These cover all that leads to the stage. */
    uint64_t inputs; /* of the rows that it takes */
    uint64_t output; /* of the stream that it prints */
    uint64_t state;  /* the same, without the -w and -s of cl-read */

    /* These cover only the stage, and the cl-filter stages just before it. */
    uint64_t filters;  /* what those do to the rows that it sees */
    uint64_t own;      /* its options, less the topics of cl-read */
    uint64_t grouping; /* the same, less --select */
    uint64_t pending;  /* what filters have done to its output, which the next stage gets */

    bool is_filter; /* it has neither state nor a position, so it may come and go */
    struct fingerprint_call *aggregates; /* of cl-agg, in the order written */
    size_t aggregate_count;
};

struct fingerprint_options {
    /* To match state of format 1, leave out what it had no way to say, such as as_string(). */
    bool is_format_1;
    /* By stage: a number that tells a reader from others with the same options. It may be NULL. */
    const int *reader_ids;
    /* Whether a cl-agg --ttl of the saved job has taken changes, which it knows by their text. */
    bool has_changes_under_ttl;
};

/* `stages` are descriptions with "tool", "query" and "inputs". Gives an array in the arena. */
struct fingerprint *fingerprint_stages(const cJSON *stages, struct fingerprint_options options,
                                       struct arena *arena);
