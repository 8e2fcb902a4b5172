/* A join as a cl-join command. */
#include "sql/nodes/join.h"

#include "sql/plan/command_writer.h"
#include "sql/plan/substitute.h"
#include "sql/plan/ttl.h"

struct plan_node *join_merge_project(struct planner *planner, const struct plan_node *project)
{
    struct plan_node *node = project->inputs[0];
    for (size_t i = 0; i < project->outputs.count; i++) {
        struct sql_field *field = project->outputs.items[i];
        field->term =
            substitute_columns(planner, field->term, &node->columns, &node->join.selected);
        field->node = node;
    }
    node->outputs = project->outputs;
    node->columns = project->columns;
    node->properties = project->properties;
    node->join.has_projection = true;
    return node;
}

static void mark(struct planner *planner, struct plan_node *node)
{
    for (size_t i = 0; i < node->conditions.count; i++)
        term_mark_used(node->conditions.items[i], node);
    term_mark_used(node->join.time, node);
    if (!sql_fields_have_used(&node->outputs))
        sql_field_mark(
            sql_fields_add(planner, node, &node->outputs, "n", term_integer(planner->arena, 1)));
}

/* Such a term is cheap to compute for each pair, and is NULL for a missing side. */
static bool only_reads(const struct term *term)
{
    while (term->reading || term->kind == TERM_MEMBER)
        term = term->arguments[0];
    return term->kind == TERM_FIELD;
}

/* After a filter a projection costs no command, and makes the rows smaller. */
static bool is_needless(const struct plan_node *node)
{
    if (node->kind != &node_project || node->inputs[0]->kind == &node_filter)
        return false;
    for (size_t i = 0; i < node->columns.count; i++) {
        if (term_as_field(node->columns.items[i].term)->is_used &&
            !only_reads(node->project.selected.items[i].term))
            return false;
    }
    return true;
}

static void skip_projection(struct planner *planner, struct plan_node *node, enum sql_side side)
{
    const struct plan_node *project = node->inputs[side];
    const struct columns *from = &project->columns;
    const struct columns *to = &project->project.selected;
    for (size_t i = 0; i < node->conditions.count; i++)
        node->conditions.items[i] =
            substitute_columns(planner, node->conditions.items[i], from, to);
    for (size_t i = 0; i < node->outputs.count; i++) {
        struct sql_field *field = node->outputs.items[i];
        if (field->is_used)
            field->term = substitute_columns(planner, field->term, from, to);
    }
    if (node->join.time)
        node->join.time = substitute_columns(planner, node->join.time, from, to);
    node->inputs[side] = project->inputs[0];
}

void join_prepare_inputs(struct planner *planner, struct plan_node *node)
{
    for (enum sql_side side = 0; side < SIDE_COUNT; side++) {
        while (is_needless(node->inputs[side]))
            skip_projection(planner, node, side);
    }
    /* By this name on both sides, a watermark closes the window. */
    for (size_t i = 0; node->join.method == JOIN_METHOD_WINDOW && i < SIDE_COUNT; i++) {
        struct sql_field *end = term_as_field(node->join.time->arguments[i]);
        end->name = "window_end";
        end->has_fixed_name = true;
    }
}

static bool is_among(const struct sql_fields *fields, const struct sql_field *field)
{
    for (size_t i = 0; i < fields->count; i++) {
        if (fields->items[i] == field)
            return true;
    }
    return false;
}

static bool prints(const struct plan_node *node, const struct sql_field *field)
{
    if (!node->input_count)
        return is_among(&node->source.stored, field) || is_among(&node->source.metadata, field);
    return field->node == node || (node->kind->passes_fields && prints(node->inputs[0], field));
}

/* Writes `l.` or `r.` before a field. */
static const struct term *qualify(struct planner *planner, const struct term *term, void *context)
{
    const struct plan_node *node = context;
    if (term->kind != TERM_FIELD)
        return NULL;
    const char *name = prints(node->inputs[SIDE_LEFT], term->field) ? "l" : "r";
    const struct term *side = term_field(planner->arena, sql_field_new(planner, NULL, name, NULL),
                                         type_of_kind(TYPE_NULL), READING_COMPUTED);
    struct term *member = term_call(planner->arena, term->type, term->field->name, TERMS(side));
    member->kind = TERM_MEMBER;
    return member;
}

static void put(struct command_writer *writer, const struct term *term)
{
    bool reads_member = writer->reads_member || term_reads_member(term, writer->node);
    command_writer_put(writer, substitute(writer->planner, term, qualify, (void *)writer->node));
    writer->reads_member = reads_member;
}

/* Two strings are keys by their bytes. Two times that tools wrote need not be parsed. */
static const struct term *as_keys(struct arena *arena, const struct term *condition)
{
    const struct term *test = term_as_equality(condition);
    if (!test)
        return condition;
    const struct term *a = test->arguments[0];
    const struct term *b = test->arguments[1];
    if (type_is_string(a->type) && type_is_string(b->type))
        test =
            term_test(arena, test->name, TERMS(term_by_bytes(arena, a), term_by_bytes(arena, b)));
    else if (a->reading == READING_COMPUTED && b->reading == READING_COMPUTED &&
             a->type.kind == TYPE_TIMESTAMP && b->type.kind == TYPE_TIMESTAMP)
        test = term_test(arena, test->name, TERMS(term_as_key(arena, a), term_as_key(arena, b)));
    return term_is_call(condition, "not") ? term_test(arena, "not", TERMS(test)) : test;
}

static void add_conditions(struct command_writer *writer)
{
    struct arena *arena = writer->planner->arena;
    const struct terms *conditions = &writer->node->conditions;
    struct terms tests = {0};
    for (size_t i = 0; i < conditions->count; i++)
        terms_add(arena, &tests, as_keys(arena, conditions->items[i]));
    if (!tests.count)
        terms_add(arena, &tests, term_boolean(arena, true));
    put(writer, tests.count == 1 ? tests.items[0] : term_test(arena, "and", tests));
    command_writer_add_option(writer, "--on");
}

static void add_outputs(struct command_writer *writer)
{
    const struct sql_fields *outputs = &writer->node->outputs;
    for (size_t i = 0; i < outputs->count; i++) {
        const struct sql_field *field = outputs->items[i];
        if (!field->is_used)
            continue;
        put(writer, field->term);
        if (!field->term->field || strcmp(field->term->field->name, field->name) != 0) {
            buffer_append(&writer->value, TEXT(" as "));
            lexer_write_name(&writer->value, field->name);
        }
    }
    command_writer_add_option(writer, "-s");
}

/* Whether cl-join might take something in the term for a time bound. */
static bool may_look_timed(const struct term *term)
{
    bool is_so = term->field ? strcmp(term->field->name, "window_end") == 0
                             : term->kind == TERM_LITERAL && term->value.type == VALUE_INTERVAL;
    for (size_t i = 0; !is_so && i < term->count; i++)
        is_so = may_look_timed(term->arguments[i]);
    return is_so;
}

static void add_method(struct command_writer *writer)
{
    const struct plan_node *node = writer->node;
    enum join_method method = node->join.method;
    if (method == JOIN_METHOD_TEMPORAL) {
        put(writer, node->join.time);
        command_writer_add_option(writer, "--as-of");
    } else if (method == JOIN_METHOD_LOOKUP) {
        pipeline_add(writer->pipeline, "--lookup");
    } else if (!join_is_timed(node)) {
        pipeline_add_flag(
            writer->pipeline, "--unbounded",
            may_look_timed(term_test(writer->planner->arena, "and", node->conditions)));
        if (!node->is_final)
            ttl_add_to_node(writer->planner, node, writer->pipeline);
    } else {
        /* This decides on --plain-names, without which equal window ends would be the bound. */
        writer->reads_member = method == JOIN_METHOD_INTERVAL;
    }
}

static void lower(struct planner *planner, struct plan_node *node, struct pipeline *pipeline)
{
    static const char *const types[] = {
        [SQL_JOIN_LEFT] = "left", [SQL_JOIN_RIGHT] = "right", [SQL_JOIN_FULL] = "full",
        [SQL_JOIN_SEMI] = "semi", [SQL_JOIN_ANTI] = "anti",
    };
    struct command_writer writer = command_writer_start_plain(planner, node, pipeline, "cl-join");
    pipeline_add_option(pipeline, "--type", types[node->join.type]);
    add_conditions(&writer);
    add_outputs(&writer);
    add_method(&writer);
    pipeline_add_flag(pipeline, "--final", node->is_final);
    pipeline_add_flag(pipeline, "--no-watermarks",
                      !node->properties.watermarks && node_combine_inputs(node).watermarks);
    command_writer_finish(&writer);

    const char *const *paths = node->join.paths;
    if (paths[SIDE_LEFT])
        pipeline_add(pipeline, paths[SIDE_LEFT]);
    if (paths[SIDE_LEFT] || paths[SIDE_RIGHT])
        pipeline_add(pipeline, paths[SIDE_RIGHT] ? paths[SIDE_RIGHT] : "-");
}

const struct node_kind node_join = {.derive = join_derive,
                                    .push = join_take_condition,
                                    .count_timed_inputs = join_count_timed_inputs,
                                    .mark = mark,
                                    .lower = lower};
