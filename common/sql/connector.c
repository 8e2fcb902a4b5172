#include "sql/connector.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/clock.h"

static const struct sql_format formats[] = {
    {"json", "json", false},
    {"debezium-json", "debezium", true},
    {"canal-json", "canal", true},
    {"maxwell-json", "maxwell", true},
};

static const char *const format_options[] = {
    "ignore-parse-errors",
    "fail-on-missing-field",
    "timestamp-format.standard",
    "schema-include",
    "map-null-key.*",
    "encode.decimal-as-plain-number",
    "encode.ignore-null-fields",
    "decode.json-parser.enabled",
    NULL,
};

static void write_print(struct planner *planner, const struct sql_sink *sink,
                        struct pipeline *pipeline)
{
    (void)planner;
    (void)sink;
    pipeline_start_command(pipeline, "cl-show");
    pipeline_add(pipeline, "--print");
}

static void write_blackhole(struct planner *planner, const struct sql_sink *sink,
                            struct pipeline *pipeline)
{
    (void)planner;
    (void)sink;
    pipeline->discards_output = true;
}

static const char *const print_options[] = {"print-identifier", NULL};
static const char *const no_options[] = {NULL};
static const struct connector connector_print = {"print", print_options, .write = write_print};
static const struct connector connector_blackhole = {"blackhole", no_options,
                                                     .write = write_blackhole};

const struct setting *option_required(struct planner *planner, const struct sql_table *table,
                                      const char *key)
{
    static const struct setting empty = {"", "", ""};
    const struct setting *option = settings_find(&table->options, key);
    if (option && *option->value)
        return option;
    parser_fail(planner->parser, table->name.at, "the table %s needs the option '%s'",
                table->name.text, key);
    return &empty;
}

size_t option_choice(struct planner *planner, const struct setting *option,
                     const char *const *choices)
{
    if (!option)
        return 0;
    const char *listed = "";
    for (size_t i = 0; choices[i]; i++) {
        if (strcasecmp(option->value, choices[i]) == 0)
            return i;
        listed = arena_printf(planner->arena, "%s%s'%s'", listed,
                              !i               ? ""
                              : choices[i + 1] ? ", "
                                               : " or ",
                              choices[i]);
    }
    parser_fail(planner->parser, option->at, "'%s' = '%s' is not supported; use %s", option->key,
                option->value, listed);
    return 0;
}

bool option_is_true(struct planner *planner, const struct setting *option)
{
    return option_choice(planner, option, (const char *[]){"false", "true", NULL});
}

int64_t option_integer(struct planner *planner, const struct setting *option, int64_t least,
                       int64_t otherwise)
{
    if (!option)
        return otherwise;
    char *end;
    errno = 0;
    int64_t number = strtoll(option->value, &end, 10);
    if (!errno && *option->value && !*end && number >= least)
        return number;
    parser_fail(planner->parser, option->at, "'%s' needs a whole number%s", option->key,
                least >= 0 ? arena_printf(planner->arena, ", from %" PRId64, least) : "");
    return otherwise;
}

static const struct setting *format_setting(const struct sql_table *table)
{
    const struct setting *option = settings_find(&table->options, "value.format");
    return option ? option : settings_find(&table->options, "format");
}

const struct sql_format *format_of(struct planner *planner, const struct sql_table *table)
{
    const char *names[COUNT_OF(formats) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        names[i] = formats[i].name;
    return &formats[option_choice(planner, format_setting(table), names)];
}

const struct setting *format_option(struct planner *planner, const struct sql_table *table,
                                    const char *name)
{
    const char *key =
        arena_printf(planner->arena, "value.%s.%s", format_of(planner, table)->name, name);
    const struct setting *option = settings_find(&table->options, key);
    return option ? option : settings_find(&table->options, key + strlen("value."));
}

bool format_is_lenient(struct planner *planner, const struct sql_table *table)
{
    return option_is_true(planner, format_option(planner, table, "ignore-parse-errors"));
}

static bool matches_any(const char *key, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, key, 0) != 0)
        patterns++;
    return *patterns != NULL;
}

static bool is_format_option(const struct sql_format *format, const char *key)
{
    if (text_starts_with(text_of(key), TEXT("value.")))
        key += strlen("value.");
    size_t size = strlen(format->name);
    return strcmp(key, "format") == 0 ||
           (strncmp(key, format->name, size) == 0 && key[size] == '.' &&
            matches_any(key + size + 1, format_options));
}

static void check_options(struct planner *planner, const struct sql_table *table,
                          const struct connector *connector)
{
    static const char *const common[] = {"connector", "s*.parallelism", NULL};
    static const char *const only_false[] = {"false", NULL};
    const struct sql_format *format = format_of(planner, table);
    for (size_t i = 0; i < table->options.count; i++) {
        const struct setting *option = &table->options.items[i];
        if (!matches_any(option->key, common) && !matches_any(option->key, connector->options) &&
            !(connector->has_format && is_format_option(format, option->key)))
            parser_fail(planner->parser, option->at, "the option '%s' is not supported for %s",
                        option->key, connector->name);
    }
    if (connector->has_format && !format_setting(table))
        option_required(planner, table,
                        connector == &connector_upsert_kafka ? "value.format" : "format");
    option_choice(planner, format_option(planner, table, "fail-on-missing-field"), only_false);
    option_choice(planner, format_option(planner, table, "encode.ignore-null-fields"), only_false);
}

const struct connector *connector_of(struct planner *planner, const struct sql_table *table)
{
    static const struct connector *const connectors[] = {
        &connector_kafka,   &connector_upsert_kafka, &connector_filesystem,
        &connector_datagen, &connector_print,        &connector_blackhole,
    };
    const char *names[COUNT_OF(connectors) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(connectors); i++)
        names[i] = connectors[i]->name;
    const struct connector *connector =
        connectors[option_choice(planner, option_required(planner, table, "connector"), names)];
    check_options(planner, table, connector);
    return planner->parser->failed ? NULL : connector;
}

void connector_start_tool(const struct planner *planner, struct pipeline *pipeline,
                          const char *tool)
{
    pipeline_start_command(pipeline, tool);
    pipeline_add_option(pipeline, "--rejects", planner->request->rejects_path);
}

static bool uses_metadata(const struct sql_source *source)
{
    for (size_t i = 0; i < source->metadata.count; i++) {
        if (source->metadata.items[i]->is_used)
            return true;
    }
    return false;
}

bool connector_needs_reader(struct planner *planner)
{
    const struct sql_source *source = &planner->source;
    return planner->request->job_path || source->window_watermark || uses_metadata(source) ||
           (source->table && format_is_lenient(planner, source->table));
}

/* Flink spells lengths of time as `30 s` or `1 min`, and a bare number counts milliseconds. */
static const char *idle_time(struct planner *planner, const struct setting *option)
{
    char *unit;
    long long count = strtoll(option->value, &unit, 10);
    unit += strspn(unit, " ");
    bool is_ms = !*unit || strncasecmp(unit, "ms", 2) == 0 || strncasecmp(unit, "milli", 5) == 0;
    const char *spelled =
        arena_printf(planner->arena, "%lld%.*s", count, is_ms ? 2 : 1, is_ms ? "ms" : unit);
    int64_t ms;
    if (!text_is_digit(*option->value) || !clock_parse_duration(text_of(spelled), &ms))
        parser_fail(planner->parser, option->at, "'%s' needs a length of time, such as '30 s'",
                    option->key);
    return count ? spelled : NULL;
}

static void add_watermark(struct planner *planner, struct pipeline *pipeline)
{
    const struct sql_source *source = &planner->source;
    struct buffer text = {0};
    term_print(&text, source->window_watermark, NULL);
    pipeline_add_option(pipeline, "--watermark",
                        arena_copy(planner->arena, buffer_text(&text)).data);
    buffer_release(&text);
    const struct setting *idle =
        source->table ? settings_find(&source->table->options, "scan.watermark.idle-timeout")
                      : NULL;
    if (!idle)
        idle = settings_find(&planner->request->settings, "table.exec.source.idle-timeout");
    if (idle && idle->value)
        pipeline_add_option(pipeline, "--idle", idle_time(planner, idle));
}

void connector_start_reader(struct planner *planner, struct pipeline *pipeline, const char *format)
{
    const struct sql_table *table = planner->source.table;
    connector_start_tool(planner, pipeline, "cl-read");
    if (table && format_is_lenient(planner, table) && !planner->request->rejects_path)
        pipeline_add_option(pipeline, "--rejects", "/dev/null");
    pipeline_add_option(pipeline, "--format", format);
    if (table && format_of(planner, table)->has_changes)
        pipeline_add_option(pipeline, "-k", connector_key_list(planner->arena, table->primary_key));
    if (uses_metadata(&planner->source))
        pipeline_add(pipeline, "--meta");
    if (planner->source.window_watermark)
        add_watermark(planner, pipeline);
}

void connector_start_writer(struct planner *planner, const struct sql_sink *sink,
                            struct pipeline *pipeline)
{
    const struct sql_format *format = format_of(planner, sink->table);
    if (sink->is_updating && !format->has_changes) {
        connector_start_tool(planner, pipeline, "cl-dedup");
        pipeline_add_option(pipeline, "-k", sink->key);
    }
    connector_start_tool(planner, pipeline, "cl-write");
    if (format->has_changes)
        pipeline_add_option(pipeline, "--format", format->own_name);
}

const char *connector_key_list(struct arena *arena, struct names names)
{
    struct buffer text = {0};
    for (size_t i = 0; i < names.count; i++) {
        buffer_append(&text, i ? TEXT(",") : TEXT(""));
        lexer_write_name(&text, names.items[i].text);
    }
    const char *list = names.count ? arena_copy(arena, buffer_text(&text)).data : NULL;
    buffer_release(&text);
    return list;
}
