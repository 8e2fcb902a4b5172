#include "sql/plan/lower.h"

#include "base/file.h"
#include "sql/connectors/connector.h"
#include "sql/nodes/join.h"
#include "sql/plan/fold_commands.h"
#include "sql/plan/fold_filters.h"
#include "sql/plan/settle_cases.h"
#include "sql/plan/star.h"

/* Puts the fields that are columns in the columns' order. Those without a term cannot move. */
static void arrange(struct sql_fields *fields, const struct columns *columns)
{
    size_t placed = 0;
    while (placed < fields->count && !fields->items[placed]->term)
        placed++;
    for (size_t i = 0; i < columns->count; i++) {
        struct sql_field *wanted = term_as_field(columns->items[i].term);
        for (size_t at = placed; at < fields->count; at++) {
            if (fields->items[at] == wanted) {
                fields->items[at] = fields->items[placed];
                fields->items[placed++] = wanted;
                break;
            }
        }
    }
}

/* Tries to make the node's records the result, by renaming and reordering their fields. */
static bool adopt_records(struct planner *planner, struct plan_node *node,
                          const struct columns *columns)
{
    struct plan_node *maker = node;
    while (maker->kind->passes_fields)
        maker = maker->inputs[0];
    arrange(&maker->keys, columns);
    arrange(&maker->outputs, columns);

    struct sql_fields fields = node_printed_fields(planner, node);
    if (fields.count != columns->count)
        return false;
    for (size_t i = 0; i < fields.count; i++) {
        const struct sql_field *field = fields.items[i];
        if (field != term_as_field(columns->items[i].term) ||
            (field->has_fixed_name && strcmp(field->name, columns->items[i].name) != 0))
            return false;
    }
    for (size_t i = 0; i < fields.count; i++)
        fields.items[i]->name = columns->items[i].name;
    return true;
}

/* Gives a node that prints the input's rows as records of exactly these columns. */
static struct plan_node *shape_records(struct planner *planner, struct plan_node *input,
                                       const struct columns *columns)
{
    if (!star_is_among(columns) && node_stores(input, columns) &&
        adopt_records(planner, input, columns))
        return input;
    struct plan_node *project = node_new(planner, &node_project, input);
    project->properties = input->properties;
    for (size_t i = 0; i < columns->count; i++) {
        struct sql_field *field =
            sql_field_new(planner, project, columns->items[i].name, columns->items[i].term);
        sql_field_mark(sql_fields_append(planner, &project->outputs, field));
    }
    return project;
}

/* Each input of a union prints the union's fields, under their names. */
static void shape_branches(struct planner *planner, struct plan_node *node)
{
    for (size_t input = 0; input < node->input_count; input++) {
        struct columns columns = {0};
        for (size_t i = 0; i < node->outputs.count; i++) {
            const struct sql_field *field = node->outputs.items[i];
            if (field->is_used)
                columns_add(planner, &columns,
                            (struct column){.name = field->name,
                                            .term = node->branches[input].items[i].term});
        }
        node->inputs[input] = shape_records(planner, node->inputs[input], &columns);
    }
}

/* One cl-filter does both a filter and the projection after it. */
static struct plan_node *absorb_filter(struct planner *planner, struct plan_node *node)
{
    (void)planner;
    if (node->kind == &node_project && node->inputs[0]->kind == &node_filter) {
        node->conditions = node->inputs[0]->conditions;
        node->inputs[0] = node->inputs[0]->inputs[0];
    }
    return node;
}

static bool is_name_taken(const struct sql_fields *fields, size_t index)
{
    const struct sql_field *field = fields->items[index];
    for (size_t i = 0; i < fields->count; i++) {
        const struct sql_field *other = fields->items[i];
        if (i != index && (i < index || other->has_fixed_name) && other->name &&
            strcmp(other->name, field->name) == 0)
            return true;
    }
    return false;
}

/* The field that took this one's place when a projection was merged, or else this one. */
static const struct sql_field *current_field(const struct sql_field *field)
{
    if (!field->term)
        return field;
    const struct sql_fields lists[] = {field->node->keys, field->node->outputs};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (size_t i = 0; i < lists[list].count; i++) {
            if (lists[list].items[i]->term == field->term)
                return lists[list].items[i];
        }
    }
    return field;
}

/* A field that no column names is called after the first field that it reads. */
static const char *borrowed_name(const struct term *term)
{
    while (term && term->count)
        term = term->arguments[0];
    const char *name = term && term->field ? current_field(term->field)->name : NULL;
    return name ? name : "value";
}

static void name_fields(struct planner *planner, struct plan_node *node)
{
    struct sql_fields fields = node_printed_fields(planner, node);
    for (size_t i = 0; i < fields.count; i++) {
        struct sql_field *field = fields.items[i];
        const char *stem = field->name = field->name ? field->name : borrowed_name(field->term);
        for (size_t number = 2; is_name_taken(&fields, i); number++)
            field->name = arena_printf(planner->arena, "%s_%zu", stem, number);
    }
    if (node->kind == &node_union)
        shape_branches(planner, node);
    if (node->kind == &node_join)
        join_prepare_inputs(planner, node);
    for (size_t i = 0; i < node->input_count; i++)
        name_fields(planner, node->inputs[i]);
}

/* A join takes one path for each side. Gives it, if the scan has left just one file to be read. */
static const char *take_file(struct planner *planner, const struct plan_node *scan,
                             struct pipeline *pipeline)
{
    if (pipeline->file_count == 1 && !file_is_stream(pipeline->files[0])) {
        pipeline->file_count = 0;
        return pipeline->files[0];
    }
    if (pipeline->file_count) {
        connector_start_reader(planner, &scan->source, pipeline, NULL);
        pipeline_add_files(pipeline);
    }
    return NULL;
}

static void add_commands(struct planner *planner, struct plan_node *node, struct pipeline *pipeline)
{
    struct commands inputs = {0};
    for (size_t i = 0; i < node->input_count; i++) {
        add_commands(planner, node->inputs[i], pipeline);
        if (node->kind == &node_join)
            node->join.paths[i] = take_file(planner, node->inputs[i], pipeline);
        pipeline_end_branch(pipeline, &inputs);
    }
    pipeline->ends = inputs;
    pipeline->has_watermarks = node->properties.watermarks != WATERMARKS_NONE;
    if (!planner->parser->failed)
        node->kind->lower(planner, node, pipeline);
}

void lower_plan(struct planner *planner, struct plan_node *sink, struct pipeline *pipeline)
{
    sink->inputs[0] = shape_records(planner, sink->inputs[0], &sink->columns);
    name_fields(planner, sink);
    star_lower(planner, sink);
    if (planner->parser->failed)
        return;
    node_rewrite(planner, sink, absorb_filter);
    node_rewrite(planner, sink, settle_cases);
    node_rewrite(planner, sink, fold_filter);
    add_commands(planner, sink, pipeline);
    if (!planner->parser->failed)
        fold_commands(pipeline);
    pipeline_number_secrets(pipeline);
    pipeline->is_bounded = sink->properties.is_bounded;
}
