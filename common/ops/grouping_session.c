/*
 * Session windows. Time is cut into stretches as long as the gap. All of a key's rows in one
 * stretch belong to one session, and a row can only join the sessions of its own stretch and the
 * two beside it. So three lookups place a row, in whatever order rows come.
 */
#include "ops/grouping.h"

/* Its timer is not moved with each row. When that rings too early, it is set again. */
struct session {
    struct group group; /* with no rows, it has closed, and is kept a while to catch late ones */
    struct span span;
    int64_t first_time_us; /* of its first row to arrive, which names it for good */
    struct list stretches;
};

/* Its key is the stretch's start and then the rows' key. */
struct stretch {
    struct entry entry;
    uint32_t session;
    struct list_links links;
};

enum {
    NEARBY_STRETCHES = 3,
    MOST_NEIGHBOURS = 2 /* one session before the row, and one after */
};

static const struct session *session_at(const struct agg *agg, uint32_t id)
{
    return (const struct session *)groups_at(&agg->groups, id);
}

static struct session *edit_session(struct agg *agg, uint32_t id)
{
    return (struct session *)groups_edit(&agg->groups, id);
}

static struct list_kind stretch_list(const struct agg *agg)
{
    return (struct list_kind){agg->stretches.slab, offsetof(struct stretch, links)};
}

static void init(struct agg *agg)
{
    table_init(&agg->stretches, agg->stage.op.store, sizeof(struct stretch));
    /* A row right at a session's end still joins it, so the session closes just after. */
    agg->stage.watermark_lag_us = US_PER_MS;
}

/* Good until the next call. */
static struct probe stretch_key(struct agg *agg, const struct group_row *row, int64_t start_us)
{
    agg->key.size = 0;
    buffer_append(&agg->key, (struct text){(const char *)&start_us, sizeof start_us});
    buffer_append_padded(&agg->key, probe_key(&row->key));
    struct probe key;
    probe_init(&key, buffer_text(&agg->key), NULL);
    return key;
}

static uint32_t session_of_stretch(struct agg *agg, const struct group_row *row, int64_t start_us)
{
    struct probe key = stretch_key(agg, row, start_us);
    const struct stretch *stretch =
        slab_at(agg->stretches.slab, table_find(&agg->stretches, NO_ID, &key));
    return stretch->session;
}

static void prefetch(struct op *op, const struct step *steps, size_t count)
{
    struct agg *agg = (struct agg *)op;
    if (!hash_index_is_large(agg->stretches.index))
        return;
    int64_t gap_us = agg->window.size_us;
    uint32_t hashes[NEARBY_STRETCHES * OP_MOST_STEPS] = {0};
    uint32_t ids[NEARBY_STRETCHES * OP_MOST_STEPS];
    size_t hash_count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct group_row *row = step_latest(&steps[i]);
        int64_t own_us = window_floor(row->time_us, gap_us);
        for (int64_t start_us = own_us - gap_us; start_us <= own_us + gap_us; start_us += gap_us) {
            struct probe key = stretch_key(agg, row, start_us);
            hashes[hash_count++] = table_hash(NO_ID, &key);
        }
    }
    table_prefetch(&agg->stretches, hashes, hash_count, ids);
    for (size_t i = 0; i < hash_count; i++) {
        const struct stretch *stretch = slab_at(agg->stretches.slab, ids[i]);
        slab_prefetch(agg->groups.keyspace.table.slab, stretch->session);
    }
}

static void give_stretch(struct agg *agg, uint32_t stretch_id, uint32_t session_id)
{
    struct stretch *stretch = slab_edit(agg->stretches.slab, stretch_id);
    stretch->session = session_id;
    list_append(stretch_list(agg), &edit_session(agg, session_id)->stretches, stretch_id);
}

/* The sessions that a row joins, the one with more rows first. */
struct neighbours {
    uint32_t ids[MOST_NEIGHBOURS];
    size_t count;
    bool has_own_stretch;
};

static struct neighbours find_neighbours(struct agg *agg, const struct group_row *row)
{
    int64_t gap_us = agg->window.size_us;
    int64_t own_us = window_floor(row->time_us, gap_us);
    struct neighbours found = {0};
    for (int64_t start_us = own_us - gap_us; start_us <= own_us + gap_us; start_us += gap_us) {
        uint32_t id = session_of_stretch(agg, row, start_us);
        if (!id)
            continue;
        found.has_own_stretch |= start_us == own_us;
        struct span span = session_at(agg, id)->span;
        bool touches = row->time_us <= span.end_us && row->time_us + gap_us >= span.start_us;
        if (touches && (!found.count || found.ids[found.count - 1] != id))
            found.ids[found.count++] = id;
    }
    if (found.count == MOST_NEIGHBOURS &&
        session_at(agg, found.ids[0])->group.rows < session_at(agg, found.ids[1])->group.rows)
        return (struct neighbours){
            {found.ids[1], found.ids[0]}, found.count, found.has_own_stretch};
    return found;
}

/* A row is late if it joins a closed session, or might join one that has been forgotten. */
static bool check_open(struct agg *agg, const struct group_row *row,
                       const struct neighbours *neighbours, struct error *error)
{
    const struct keyspace *keyspace = &agg->groups.keyspace;
    bool is_inside = false;
    for (size_t i = 0; i < neighbours->count; i++) {
        struct span span = session_at(agg, neighbours->ids[i])->span;
        if (!keyspace_check_open(keyspace, span.end_us, error))
            return false;
        is_inside |= row->time_us >= span.start_us;
    }
    return is_inside || keyspace_check_open(keyspace, row->time_us + agg->window.size_us, error);
}

static void set_timer(struct agg *agg, uint32_t id, int64_t time_us)
{
    struct schedule *schedule = &agg->groups.keyspace.schedule;
    schedule_file(schedule, id, schedule_open_pane(schedule, time_us));
}

static void widen(struct span *span, struct span other)
{
    span->start_us = other.start_us < span->start_us ? other.start_us : span->start_us;
    span->end_us = other.end_us > span->end_us ? other.end_us : span->end_us;
}

static struct emit_key emit_key_of(struct agg *agg, uint32_t id)
{
    return (struct emit_key){id, session_at(agg, id)->first_time_us};
}

static void absorb(struct agg *agg, uint32_t id, uint32_t other_id)
{
    struct groups *groups = &agg->groups;
    struct session *other = edit_session(agg, other_id);
    while (other->stretches.first) {
        uint32_t stretch = other->stretches.first;
        list_remove(stretch_list(agg), &other->stretches, stretch);
        give_stretch(agg, stretch, id);
    }
    widen(&edit_session(agg, id)->span, other->span);
    groups_merge(groups, id, other_id);
    groups_remove(groups, other_id);
}

static enum verdict apply(struct agg *agg, const struct step *step, struct error *error)
{
    struct groups *groups = &agg->groups;
    const struct group_row *row = step->new_row;
    struct neighbours neighbours = find_neighbours(agg, row);
    if (!check_open(agg, row, &neighbours, error))
        return VERDICT_NEW_IS_BAD;

    struct span own = {row->time_us, row->time_us + agg->window.size_us};
    uint32_t id = neighbours.ids[0];
    if (!id) {
        id = table_add_unindexed(&groups->keyspace.table, &row->key);
        edit_session(agg, id)->span = own;
        edit_session(agg, id)->first_time_us = row->time_us;
        set_timer(agg, id, own.end_us);
    }
    if (!neighbours.has_own_stretch) {
        struct probe key = stretch_key(agg, row, window_floor(row->time_us, agg->window.size_us));
        give_stretch(agg, table_add(&agg->stretches, NO_ID, &key), id);
    }

    bool prints = !stage_is_final(&agg->stage);
    uint32_t other = neighbours.ids[1];
    if (other && prints)
        groups_print_delete(groups, emit_key_of(agg, other), session_at(agg, other)->span);
    struct draft draft =
        prints ? groups_draft(groups, id, session_at(agg, id)->span) : (struct draft){0};
    if (other)
        absorb(agg, id, other);
    widen(&edit_session(agg, id)->span, own);
    groups_add_row(groups, id, row, true);
    if (prints && !groups_print_change(groups, emit_key_of(agg, id), &draft,
                                       session_at(agg, id)->span, false, error))
        return VERDICT_NEW_IS_BAD;
    return VERDICT_APPLIED;
}

static void forget(struct agg *agg, uint32_t id)
{
    struct session *session = edit_session(agg, id);
    while (session->stretches.first) {
        uint32_t stretch = session->stretches.first;
        list_remove(stretch_list(agg), &session->stretches, stretch);
        table_remove(&agg->stretches, stretch);
    }
    table_remove(&agg->groups.keyspace.table, id);
}

static bool close_sessions(struct stage *stage, int64_t watermark_us, struct error *error)
{
    struct agg *agg = (struct agg *)stage;
    struct schedule *schedule = &agg->groups.keyspace.schedule;
    schedule_advance(schedule, watermark_us);
    uint32_t id;
    while ((id = schedule_first_due(schedule, watermark_us))) {
        struct span span = session_at(agg, id)->span;
        bool is_early = schedule_time_of(schedule, id) < span.end_us;
        schedule_cancel(schedule, id);
        if (is_early) {
            set_timer(agg, id, span.end_us);
        } else if (session_at(agg, id)->group.rows == 0) {
            forget(agg, id);
        } else if (stage_is_final(stage) && !groups_print_final(&agg->groups, id, span, error)) {
            return false;
        } else if (watermark_us != SCHEDULE_NEVER) {
            groups_clear(&agg->groups, id);
            set_timer(agg, id, span.end_us + agg->window.size_us);
        }
    }
    return true;
}

const struct grouping grouping_by_session = {
    .group_size = sizeof(struct session),
    .facts_only_for = "--window session()",
    .init = init,
    .prefetch = prefetch,
    .apply = apply,
    .close = close_sessions,
};
