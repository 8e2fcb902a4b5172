/* A row for each group, and for each window if it cuts windows. */
#include "sql/plan/command_writer.h"
#include "sql/plan/push_filters.h"
#include "sql/plan/ttl.h"

static void derive(struct planner *planner, struct plan_node *node)
{
    const struct properties *input = &node->inputs[0]->properties;
    const struct aggregation *aggregate = &node->aggregate;
    bool has_window = columns_have_window(&node->columns);
    struct terms parts = {0};
    for (size_t i = 0; i < node->columns.count; i++) {
        struct column *column = &node->columns.items[i];
        const struct sql_field *field = term_as_field(column->term);
        if (field && !field->is_aggregate)
            terms_add(planner->arena, &parts, column->term);
        if (!has_window || !attribute_is_window_bound(column->attribute))
            column->attribute = ATTRIBUTE_NONE;
    }
    node->properties = (struct properties){
        .is_bounded = input->is_bounded,
        .is_updating = !node->is_final || aggregate->allowed_lateness,
        .may_delete = input->is_updating || aggregate->window,
        .watermarks = input->watermarks,
        .keys[KEY_OF_GROUP] = unique_key_of(parts),
    };
}

/*
 * A condition on the keys drops whole groups, so it may come first. It gets a command of its own
 * only before an aggregate that prints changes: a final one prints far fewer rows than it reads.
 */
static bool push(struct planner *planner, struct plan_node *node, const struct term *condition)
{
    const struct term *below =
        push_may_change_state(planner) ? push_substitute(planner, condition, &node->keys) : NULL;
    if (!below)
        return false;
    return push_condition(planner, node->inputs[0], below) ||
           (node->properties.is_updating && push_before(planner, node, 0, below));
}

static void mark(struct planner *planner, struct plan_node *node)
{
    term_mark_used(node->aggregate.window, node);
    for (size_t i = 0; i < node->keys.count; i++)
        sql_field_mark(node->keys.items[i]);
    if (node->keys.count || sql_fields_have_used(&node->outputs))
        return;
    /* cl-agg needs a key or a result. */
    const struct term *count =
        term_call(planner->arena, type_of_kind(TYPE_BIGINT), "count", (struct terms){0});
    sql_field_mark(sql_fields_add(planner, node, &node->outputs, "n", count));
}

static void lower(struct planner *planner, struct plan_node *node, struct pipeline *pipeline)
{
    const struct aggregation *aggregate = &node->aggregate;
    struct command_writer writer = command_writer_start(planner, node, pipeline, "cl-agg");
    command_writer_add_term(&writer, "--window", aggregate->window);
    command_writer_add_fields(&writer, "-k", &node->keys);
    command_writer_add_fields(&writer, "-s", &node->outputs);
    pipeline_add_flag(pipeline, "--final", node->is_final);
    pipeline_add_flag(pipeline, "--wall-clock", aggregate->uses_wall_clock);
    pipeline_add_option(pipeline, "--every", aggregate->every);
    pipeline_add_option(pipeline, "--allow-late", aggregate->allowed_lateness);
    if (!aggregate->window && !node->is_final && !node->window_end)
        ttl_add_to_node(planner, node, pipeline);
    command_writer_finish(&writer);
}

const struct node_kind node_aggregate = {
    .prints_keys = true, .derive = derive, .push = push, .mark = mark, .lower = lower};
