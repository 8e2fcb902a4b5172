/* The saved state of a ranking, and the functions that the ranking*.c files share. */
#pragma once

#include "ops/topn/ranking.h"

/* A slot of the keyspace. */
struct topn_partition {
    struct entry entry;
    struct list leaders; /* `last` is the worst; as a heap, they need only that */
    uint32_t rest;       /* a heap */
    struct list unsorted_rest;
    uint32_t leader_count;
    uint32_t retractable_leaders; /* while it is not 0, no fact may be dropped */
    uint32_t final_count;         /* facts whose ranks are final: printed, and not kept */

    /* If the ranking `cuts_facts` */
    uint32_t cutoff;          /* the worst fact that the last cut kept, or NO_ID */
    uint32_t facts_until_cut; /* 0 before the first fact */
};

/* A slot of the rowset. */
struct topn_row {
    struct entry entry;
    struct blob order;
    int64_t arrival : 61; /* counts down if the last is preferred */
    uint64_t is_fact : 1;
    uint64_t is_unsorted : 1;
    uint64_t has_rank_field : 1;
    union {
        struct heap_links heap;
        struct list_links list;
    } links;
    /*
     * 0 unless the row is a leader. In a sorted list it is the rank. In a heap it is an id for the
     * emitter, which the row that replaces this one inherits.
     */
    uint32_t position;
};

static inline const struct topn_partition *topn_partition_at(const struct ranking *ranking,
                                                             uint32_t id)
{
    return slab_at(ranking->keyspace.table.slab, id);
}

static inline struct topn_partition *topn_partition_edit(struct ranking *ranking, uint32_t id)
{
    return slab_edit(ranking->keyspace.table.slab, id);
}

static inline const struct topn_row *topn_row_at(const struct ranking *ranking, uint32_t id)
{
    return slab_at(ranking->rows.table.slab, id);
}

static inline struct topn_row *topn_row_edit(struct ranking *ranking, uint32_t id)
{
    return slab_edit(ranking->rows.table.slab, id);
}

static inline void topn_row_free(struct ranking *ranking, uint32_t id)
{
    blob_clear(ranking->list.slab->store, &topn_row_edit(ranking, id)->order);
    rowset_remove(&ranking->rows, id);
}

static inline int topn_row_compare(const struct store *store, const void *left, const void *right)
{
    const struct topn_row *a = left;
    const struct topn_row *b = right;
    int order = blob_compare(store, &a->order, &b->order);
    return order ? order : (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static inline bool topn_row_beats(const struct ranking *ranking, uint32_t a, uint32_t b)
{
    return topn_row_compare(ranking->rows.table.slab->store, topn_row_at(ranking, a),
                            topn_row_at(ranking, b)) < 0;
}

/*
 * Puts one row among the leaders in place of another, and prints what changes. Either may be
 * NO_ID. The row that leaves is then in neither leaders nor rest.
 */
void leaders_replace(struct ranking *ranking, uint32_t partition_id, uint32_t leaving,
                     uint32_t entering);

/* Prints that a row takes the position of this leader, whose slot it is about to overwrite. */
void leaders_print_overwrite(struct ranking *ranking, uint32_t partition_id, uint32_t id,
                             const struct ranked_row *row);

/* Prints a row that has its final rank. */
void leaders_print_fact(struct ranking *ranking, struct text row, bool has_rank_field,
                        uint32_t rank);

/* Appends a row as it prints at that rank. A field without a name means that ranks are not printed.
 */
void leaders_write_row(const struct row_field *field, struct buffer *out, struct text row,
                       bool has_rank_field, uint32_t rank);

/* For a sorted list whose ranks print only when they are due. */
void leaders_allow_deferring(struct ranking *ranking);
void leaders_replace_deferred(struct ranking *ranking, uint32_t partition_id,
                              struct topn_partition *partition, uint32_t leaving,
                              uint32_t entering);

/* Lets each row of the rest that beats a leader take that leader's place. */
void ranking_promote_rest(struct ranking *ranking, uint32_t partition_id);

/* Drops the unsorted facts that are not among the best N of them. It calls store_settle(). */
void ranking_cut_facts(struct ranking *ranking, uint32_t partition_id);

/* For a key_closer under --final. The second is quicker, but only for keyspace_close(). */
bool ranking_print_partition(void *context, uint32_t partition_id, struct error *error);
bool ranking_print_closing_partition(void *context, uint32_t partition_id, struct error *error);
