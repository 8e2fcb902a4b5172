/* What the files of the join operator share. */
#pragma once

#include <pthread.h>

#include "ops/input_progress.h"
#include "ops/join/packed.h"
#include "ops/join/results.h"
#include "ops/join/select.h"
#include "ops/join/state.h"

struct join;

/* How rows are kept and matched: regular.c has one way, and lookup.c two. */
struct join_strategy {
    enum apply_result (*apply)(struct join *join, enum join_side side, const struct step *step);
    /* Runs when a watermark has moved, or an input has become ready or has ended. */
    void (*advance)(struct join *join);
    /* The watermark that no later result is behind, or WATERMARK_NO_TIME. */
    int64_t (*output_watermark)(const struct join *join);
};

extern const struct join_strategy join_regular;
extern const struct join_strategy join_lookup;
extern const struct join_strategy join_as_of;

/* What a join knows of each side, beside its rows. */
struct join_sides {
    uint64_t bare_bits[JOIN_SIDES]; /* of the bare names that its rows have had */
    struct blob templates[JOIN_SIDES];
};

/* See parallel.c. */
struct join_parallel {
    pthread_rwlock_t lock;       /* other threads hold it while they read the state */
    struct join *copy;           /* for them to start from; NULL while the state may change */
    enum join_side side;         /* whose facts they join */
    _Atomic uint64_t known_bits; /* the bare names that rows of that side have had */
    bool has_started;
};

struct join {
    struct op op;
    struct join_settings settings;
    const struct join_strategy *strategy;
    const struct preparer *preparers[JOIN_SIDES];

    /* The type */
    bool prints_pairs;
    bool prints_matched_left;
    bool prints_unmatched[JOIN_SIDES];

    struct join_fields fields;
    struct join_condition condition;
    struct join_select select;

    struct join_state state;
    struct slab *sides;
    struct join_results results;
    struct input_progress progress;
    struct join_parallel parallel;

    /* The watermarks, on the scale of the rows' times */
    int64_t late_before_us[JOIN_SIDES];
    int64_t closed_before_us;
    bool has_dropped_facts[JOIN_SIDES]; /* since the other side ended */
    bool has_rows[JOIN_SIDES];
    struct ttl ttl;

    /* For the step in hand */
    struct arena arena;
    struct buffer before;
    struct buffer after;
    struct value *slots;
    struct value *partner_values;
    struct error *error;
    bool has_failed; /* a result could not be computed, and the run cannot go on */
};

/* A row in hand, from the input or from the state. */
struct join_view {
    enum join_side side;
    const struct value *values;
    uint32_t key;
    uint32_t match_count;
    int64_t time_us;
    uint8_t time_index;
    bool is_inexact;
    bool is_fact;
};

static inline bool join_has_ended(const struct join *join, enum join_side side)
{
    return join->progress.inputs[side].has_ended;
}

static inline const struct join_sides *join_sides(const struct join *join)
{
    return slab_at(join->sides, SINGLE_ID);
}

/* plan.c */

/* From the settings: the type, the strategy, the expressions and the traits. */
bool join_plan(struct join *join, struct error *error);

/* pair.c */

/* Makes room for `slots` and `partner_values`. */
void join_allocate_values(struct join *join, struct arena *arena);

/* Its key is NO_ID unless the state has it. */
struct join_view join_view_input(const struct join *join, enum join_side side,
                                 const struct join_input_row *row, bool is_fact);

/* Its values are in `partner_values`, and last until the next call or until a row is added. */
struct join_view join_view_partner(struct join *join, enum join_side side, uint32_t id);

/* Its values last as long as the step. */
struct join_view join_view_copy(struct join *join, enum join_side side, uint32_t id);

/* Adds the row to the state, under its key if it can match. */
uint32_t join_keep(struct join *join, const struct join_input_row *row, struct join_view *view);

/* For two rows under one key in the state, where "007" and "7" are together. */
bool join_has_same_key(struct join *join, const struct join_view *row,
                       const struct join_view *partner);

/* For two rows with one key, whose times fit: whether they meet the rest of the condition. */
bool join_matches(struct join *join, const struct join_view *row, const struct join_view *partner);

/* Overwrites the buffer with the result. `partner` may be NULL. No text if it cannot be computed.
 */
struct text join_result(struct join *join, const struct join_view *row,
                        const struct join_view *partner, struct buffer *buffer);

/* Appends the result as a line, if it can be computed. */
void join_append_fact(struct join *join, const struct join_view *row,
                      const struct join_view *partner, struct buffer *out);

/* For a result that is printed at once and never changes. */
void join_print_fact(struct join *join, const struct join_view *row,
                     const struct join_view *partner);

/* Fails, with the reason, if the watermark of its side has passed the row. It may be NULL. */
bool join_check_in_time(const struct join *join, enum join_side side,
                        const struct join_input_row *row);

/* parallel.c */

/* Call it before a step is applied, and after the templates have seen its row. */
void join_parallel_note_step(struct join *join, enum join_side side, const struct step *step);
/* Call it when a side has shown more bare names. */
void join_parallel_note_names(struct join *join, enum join_side side);

/* The operator's `inspect`. */
void join_parallel_compute(struct op *op, struct batch *batch);

/* regular.c */

/* Sets the side's template, and corrects the results that were printed without it. */
void join_regular_set_template(struct join *join, enum join_side side, struct text row);

/* regular_ttl.c */

void join_regular_expire_keys(struct join *join);
