/* One group for each key, removed once it has had no row for its time to live (--ttl). */
#include "base/clock.h"
#include "ops/agg/grouping.h"
#include "stream/records.h"

static const struct span no_span;

struct ttl_group {
    struct group group;
    int64_t expiry_us;
};

static const struct slot_layout ttl_group_layout =
    SLOT_LAYOUT(struct ttl_group, SLOT_BASE(struct ttl_group, group, &group_layout),
                SLOT_FIELD(struct ttl_group, expiry_us));

static bool expire_idle_groups(struct agg *agg, struct error *error)
{
    struct groups *groups = &agg->groups;
    int64_t now_us = clock_wall_us();
    for (uint32_t id; (id = ttl_first_expired(&agg->ttl, now_us));) {
        if (stateful_op_is_final(&agg->stateful)) {
            if (!groups_print_final(groups, id, no_span, error))
                return false;
        } else if (!agg->ttl.settings.is_silent) {
            groups_print_delete(groups, (struct emit_key){.id = id}, no_span);
        } else if (!emitter_resolve_key(&agg->stateful.emitter, id, error)) {
            return false;
        }
        live_changes_clear(&agg->live_changes, id);
        groups_remove(groups, id);
        output_spill(agg->stateful.op.output);
    }
    return true;
}

static bool tick_with_ttl(struct op *op, struct error *error)
{
    return expire_idle_groups((struct agg *)op, error) && stateful_op_tick(op, error);
}

static void init_ttl(struct agg *agg)
{
    struct op *op = &agg->stateful.op;
    op->tick = tick_with_ttl;
    ttl_request_ticks(op);
    agg->ttl.timers = &agg->groups.keyspace.schedule;
    agg->ttl.slab = agg->groups.keyspace.table.slab;
    agg->ttl.offset = offsetof(struct ttl_group, expiry_us);
    live_changes_init(&agg->live_changes, op->store);
}

static void prefetch_with_ttl(struct op *op, const struct step *steps, size_t count)
{
    grouping_by_key.prefetch(op, steps, count);
}

static bool take_old_row(struct agg *agg, const struct group_row *row)
{
    return live_changes_take(&agg->live_changes, keyspace_find(&agg->groups.keyspace, &row->key),
                             record_of_prepared(row)->text);
}

/* The retraction of a forgotten row is dropped, which leaves of an update only its new row. */
static enum apply_result apply_with_ttl(struct agg *agg, const struct step *step,
                                        struct error *error)
{
    struct step known = *step;
    if (step->old_row && !take_old_row(agg, step->old_row))
        known.old_row = NULL;
    const struct group_row *row = step->new_row;
    if (!row)
        return known.old_row ? grouping_by_key.apply(agg, &known, error) : APPLY_DONE;

    uint32_t id = keyspace_find_or_add(&agg->groups.keyspace, &row->key, error);
    ttl_touch(&agg->ttl, id);
    if (!step->is_fact)
        live_changes_add(&agg->live_changes, id, record_of_prepared(row)->text);
    return known.old_row ? grouping_by_key.apply(agg, &known, error)
                         : groups_update(&agg->groups, id, &known, no_span, error);
}

/* The timers use processing time, so watermarks close nothing. */
static bool close_with_ttl(struct stateful_op *stateful, int64_t watermark_us, struct error *error)
{
    return watermark_us != SCHEDULE_NEVER || grouping_by_key.close(stateful, watermark_us, error);
}

const struct grouping grouping_with_ttl = {
    .layout = &ttl_group_layout,
    .init = init_ttl,
    .prefetch = prefetch_with_ttl,
    .apply = apply_with_ttl,
    .close = close_with_ttl,
};
