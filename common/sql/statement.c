#include "sql/statement.h"

#include <strings.h>

#include "sql/connector.h"
#include "sql/typing.h"

static struct columns visible_columns(struct planner *planner, const struct relation *relation)
{
    struct columns visible = {0};
    for (size_t i = 0; i < relation->columns.count; i++) {
        struct column column = relation->columns.items[i];
        if (type_is_interval(column.term->type) && column.name)
            parser_fail(planner->parser, planner->at, "%s is an INTERVAL, which JSON cannot hold",
                        column.name);
        if (column.name)
            columns_add(planner, &visible, column);
    }
    return visible;
}

static void add_name(struct arena *arena, struct names *names, struct name name)
{
    names->items = arena_grow_array(arena, names->items, names->count, sizeof name);
    names->items[names->count++] = name;
}

static bool is_written(const struct table_column *column)
{
    return !column->computed && !column->is_virtual;
}

/* The columns that the query's own go to, in its order. */
static struct names target_names(struct planner *planner, const struct statement *statement)
{
    const struct sql_table *table = statement->table;
    for (size_t i = 0; i < statement->columns.count; i++) {
        struct name name = statement->columns.items[i];
        const struct table_column *column = table_find_column(table, name.text);
        if (!column || !is_written(column))
            parser_fail(planner->parser, name.at, "%s is not a stored column of %s", name.text,
                        table->name.text);
    }
    struct names names = statement->columns;
    for (size_t i = 0; !statement->columns.count && i < table->column_count; i++) {
        if (is_written(&table->columns[i]))
            add_name(planner->arena, &names, table->columns[i].name);
    }
    return names;
}

static const struct term *spelled_as_iso(struct arena *arena, const struct term *time)
{
    struct data_type string = type_of_kind(TYPE_STRING);
    return term_call(arena, string, "replace",
                     TERMS(term_call(arena, string, "as_string", TERMS(time)),
                           term_string(arena, " "), term_string(arena, "T")));
}

static struct column fill_column(struct planner *planner, const struct statement *statement,
                                 const struct table_column *target, struct column column)
{
    static const char *const standards[] = {"SQL", "ISO-8601", NULL};
    struct data_type type = column.term->type;
    if (target->metadata)
        parser_fail(planner->parser, target->name.at,
                    "writing the metadata column %s is not supported; declare it VIRTUAL",
                    target->name.text);
    if (!typing_is_assignable(type, target->type))
        parser_fail(planner->parser, statement->query->at,
                    "%s is %s, but the column %s of %s is %s; add a CAST", column.name,
                    type_excerpt(type).text, target->name.text, statement->table->name.text,
                    type_excerpt(target->type).text);
    else if (typing_changes_value(type, target->type))
        column.term = typing_convert(planner->arena, column.term, target->type);
    if (option_choice(planner,
                      format_option(planner, statement->table, "timestamp-format.standard"),
                      standards) &&
        type_is_dated(target->type) && target->type.kind != TYPE_DATE)
        column.term = spelled_as_iso(planner->arena, column.term);
    column.name = target->name.text;
    return column;
}

/* Columns go to the sink's by position, and those that INSERT leaves out are NULL. */
static struct columns sink_columns(struct planner *planner, const struct statement *statement,
                                   struct columns given)
{
    const struct sql_table *table = statement->table;
    struct names names = target_names(planner, statement);
    if (names.count != given.count) {
        parser_fail(planner->parser, statement->query->at,
                    "the query has %zu column%s, but %s takes %zu", given.count,
                    given.count == 1 ? "" : "s", table->name.text, names.count);
        return given;
    }
    struct columns columns = {0};
    for (const struct table_column *target = table->columns;
         target < table->columns + table->column_count; target++) {
        struct column column = {.term = term_null(planner->arena, type_of_kind(TYPE_NULL))};
        for (size_t i = 0; i < names.count; i++) {
            if (strcmp(names.items[i].text, target->name.text) == 0)
                column = given.items[i];
        }
        if (is_written(target))
            columns_add(planner, &columns, fill_column(planner, statement, target, column));
    }
    return columns;
}

/* Returns whether the columns hold every part of that key. */
static bool find_key(struct arena *arena, const struct relation *relation, size_t key,
                     struct names *names)
{
    uint64_t missing = relation->keys[key].parts;
    *names = (struct names){0};
    for (size_t i = 0; i < relation->columns.count; i++) {
        const struct column *column = &relation->columns.items[i];
        if (column->key_parts[key] & missing)
            add_name(arena, names, (struct name){.text = column->name});
        missing &= ~column->key_parts[key];
    }
    return relation->keys[key].is_known && !missing;
}

/*
 * What identifies a changing row. An aggregate whose key is not selected has nothing, and each of
 * its results is then just the next row. Other rows are known by all that they hold.
 */
static struct names derive_key(struct arena *arena, const struct relation *relation)
{
    struct names names;
    for (size_t key = 0; key < KEY_COUNT; key++) {
        if (find_key(arena, relation, key, &names))
            return names;
    }
    names = (struct names){0};
    bool is_aggregate =
        relation->keys[KEY_OF_GROUP].is_known && !relation->keys[KEY_OF_RANK].is_known;
    for (size_t i = 0; !is_aggregate && i < relation->columns.count; i++)
        add_name(arena, &names, (struct name){.text = relation->columns.items[i].name});
    return names;
}

static void add_source(struct planner *planner, const struct statement *statement,
                       struct pipeline *pipeline)
{
    const struct sql_table *table = planner->source.table;
    const struct connector *connector = table ? connector_of(planner, table) : &connector_datagen;
    if (planner->is_final && !planner->source.is_bounded)
        parser_fail(planner->parser, statement->at, "--final needs an input that ends");
    term_mark(planner->source.window_watermark, NULL);
    if (connector && connector->read)
        connector->read(planner, pipeline);
    else if (table)
        parser_fail(planner->parser, statement->at, "%s can be written, but not read",
                    table->name.text);
}

static void add_sink(struct planner *planner, const struct statement *statement,
                     const struct relation *relation, struct pipeline *pipeline)
{
    const struct sql_table *table = statement->table;
    const struct connector *connector = connector_of(planner, table);
    if (!connector)
        return;
    struct names key = table->primary_key;
    if (!key.count && relation->is_updating)
        key = derive_key(planner->arena, relation);
    struct sql_sink sink = {table, statement, relation->is_updating,
                            connector_key_list(planner->arena, key)};
    if (statement->overwrites && connector != &connector_filesystem)
        parser_fail(planner->parser, statement->at, "INSERT OVERWRITE is only for files");
    if (connector->write)
        connector->write(planner, &sink, pipeline);
    else
        parser_fail(planner->parser, statement->at, "%s can be read, but not written",
                    table->name.text);
}

static const char *setting_value(const struct planner *planner, const char *key)
{
    const struct setting *setting = settings_find(&planner->request->settings, key);
    return setting ? setting->value : NULL;
}

struct pipeline statement_plan(struct planner *planner, const struct statement *statement)
{
    struct pipeline pipeline = {
        .arena = planner->arena,
        .zone = setting_value(planner, "table.local-time-zone"),
        .job_path = planner->request->job_path,
    };
    const char *mode = setting_value(planner, "execution.runtime-mode");
    planner->is_final = planner->request->is_final || (mode && strcasecmp(mode, "batch") == 0);
    if (statement->table && statement->table->view)
        parser_fail(planner->parser, statement->at, "%s is a view, which cannot be written",
                    statement->table->name.text);

    struct relation relation = plan_query(planner, statement->query, true);
    relation.columns = visible_columns(planner, &relation);
    if (statement->table)
        relation.columns = sink_columns(planner, statement, relation.columns);
    if (planner->parser->failed)
        return pipeline;
    relation_finish(planner, &relation);

    add_source(planner, statement, &pipeline);
    statement_add_stages(planner, relation.last, &pipeline);
    if (planner->is_final && relation.is_updating) {
        connector_start_tool(planner, &pipeline, "cl-dedup");
        pipeline_add(&pipeline, "--final");
        relation.is_updating = false;
    }
    if (statement->table)
        add_sink(planner, statement, &relation, &pipeline);
    return pipeline;
}
