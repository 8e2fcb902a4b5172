/*
 * The cl-agg operator, and its groupings. A grouping assigns rows to groups and decides when a
 * group closes: by key, by key with a TTL, by fixed window, or by session.
 */
#pragma once

#include "ops/agg/groups.h"
#include "ops/agg/live_changes.h"
#include "ops/stateful_op.h"
#include "value/time/temporal.h"

struct agg {
    struct stateful_op stateful;
    const struct grouping *grouping;
    struct window window;
    struct agg_plan plan;
    struct groups groups;

    struct ttl ttl;
    struct live_changes live_changes; /* with a TTL */

    struct {
        struct value now;          /* the latest reading; it never goes back */
        int64_t next_watermark_us; /* when the next watermark is due */
        bool emits_watermarks;     /* the input has watermarks, so the output may have them */
        bool has_run_ended;
    } clock; /* with windows of processing time */

    bool uses_slices;
    struct hop_distinct *hop_distinct; /* or NULL */
    struct table segments;             /* with sessions */
    struct slab *has_saved_instants;
    struct buffer queued_ids; /* see groups_at_end.h */
    struct buffer key;
    struct arena scratch;
};

struct grouping {
    const struct slot_layout *layout; /* of struct group, with what this adds to it */
    const char *facts_only_for;       /* the option that forbids changes in the input, or NULL */

    /* `init` and `prefetch` may be NULL. */
    void (*init)(struct agg *agg);
    void (*prefetch)(struct op *op, const struct step *steps, size_t count);
    /*
     * Where each fact has just one group, finds or adds those groups, and returns how many facts it
     * handled. It may be NULL.
     */
    size_t (*find_groups)(struct agg *agg, const struct step *steps, size_t count, uint32_t *ids);
    /* It may leave a bad step half applied: the caller rolls that back. */
    enum apply_result (*apply)(struct agg *agg, const struct step *step, struct error *error);
    /* For windows that overlap: the hooks of struct op with these names. They may be NULL. */
    enum apply_result (*apply_late)(struct agg *agg, const struct step *step, struct error *error);
    bool (*check_on_time)(struct op *op, const void *row, struct error *error);
    /* NULL without windows. */
    struct span (*span_of)(const struct agg *agg, uint32_t id);
    bool (*close)(struct stateful_op *stateful, int64_t watermark_us, struct error *error);
};

extern const struct grouping grouping_by_key;
extern const struct grouping grouping_with_ttl;
extern const struct grouping grouping_by_window;
extern const struct grouping grouping_by_session;

/* Sets the hooks with which windows of processing time close by the clock:
 * processing_time_windows.c */
void agg_use_processing_time(struct agg *agg);

/* The group of a key in a fixed window or a slice, or NO_ID: grouping_window.c */
uint32_t agg_find_window(struct agg *agg, int64_t time_us, const struct probe *key);

/* Sets the time of a row that has its key: grouping_session.c */
void session_set_time(struct group_row *row, int64_t time_us, int64_t gap_us);

/* The group's window; zero without windows. */
static inline struct span agg_span_of(const struct agg *agg, uint32_t id)
{
    return agg->grouping->span_of ? agg->grouping->span_of(agg, id) : (struct span){0};
}

static inline void group_row_set_time(struct group_row *row, const struct window *window,
                                      struct value time)
{
    if (window->kind == WINDOW_SESSION)
        session_set_time(row,
                         window->has_instants ? temporal_instant_us(time) : temporal_wall_us(time),
                         window->size_us);
    else
        row->ends = window_ends_of(window, temporal_wall_us(time));
}
