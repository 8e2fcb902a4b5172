/*
 * cl-read: print the rows of Kafka topics or of files as records. Of change data and upserts it
 * keeps the live rows; otherwise it keeps next to nothing.
 */
#include <stdlib.h>

#include "base/memory.h"
#include "files/file_source.h"
#include "format/csv_input.h"
#include "format/line_pattern.h"
#include "job/protocol/link.h"
#include "kafka/consumer.h"
#include "kafka/listing.h"
#include "kafka/source.h"
#include "read/reader.h"
#include "runtime/csv_options.h"
#include "runtime/schema_option_rows.h"
#include "runtime/ttl_options.h"
#include "runtime/watermark_options.h"
#include "schema/avro/container.h"
#include "schema/connect.h"
#include "schema/deserializer.h"
#include "stream/limit.h"
#include "tool/tool.h"

struct request {
    struct kafka_settings settings;
    struct kafka_source_options kafka;
    struct option_list topic_lists;
    const char *from;
    const char *to;
    bool lists;

    bool follows;
    int64_t count;
    int64_t duration_ms;
    const char *format;
    struct reader_options reading;
    struct csv_input_options csv_options;
    struct csv_input csv;
    const char *pattern_text;
    struct line_pattern pattern;
    struct schema_options schemas;
    struct deserializer deserializer;
    struct avro_container_format avro_files;
};

/* Splits the lists at their commas, in place. */
static void add_topics(struct tool *tool, struct option_list *topics, struct option_list lists)
{
    struct error error;
    for (size_t i = 0; i < lists.count; i++) {
        for (char *rest = lists.values[i], *name; (name = strsep(&rest, ","));) {
            if (!kafka_topic_check_name(name, &error))
                tool_die_usage(tool, "%s", error.text);
            for (size_t earlier = 0; earlier < topics->count; earlier++) {
                if (strcmp(topics->values[earlier], name) == 0)
                    tool_die_usage(tool, "the topic %s is named twice", name);
            }
            topics->values = memory_grow_array(topics->values, topics->count, sizeof name);
            topics->values[topics->count++] = name;
        }
    }
}

static void resolve_kafka_options(struct tool *tool, struct request *request)
{
    struct kafka_source_options *kafka = &request->kafka;
    add_topics(tool, &kafka->topics, request->topic_lists);
    add_topics(tool, &kafka->topics, tool->operands);
    tool->operands.count = 0;
    kafka->is_bounded |= request->to != NULL;
    const struct reader_options *reading = &request->reading;
    bool keeps_rows =
        reading->format->is_keyed || (reading->format->has_tables && !reading->trusts_old_rows);
    kafka->wants_meta = reading->adds_meta || keeps_rows;
    kafka->marks_ready = reading->marks_ready;
    kafka->reports_idle = reading->watermark.expression || keeps_rows;

    struct error error;
    if (request->follows)
        tool_die_usage(tool, "--follow is for files; a topic is followed unless -e is given");
    if (kafka->is_ordered && !kafka->is_bounded)
        tool_die_usage(tool, "--ordered needs an end: give -e or --to");
    if (request->from && !bound_parse_start(&kafka->range.from, request->from, &error))
        tool_die_usage(tool, "--from: %s", error.text);
    if (request->to && !bound_parse_end(&kafka->range.to, request->to, &error))
        tool_die_usage(tool, "--to: %s", error.text);
    if (kafka->range.from.kind == kafka->range.to.kind &&
        kafka->range.from.number > kafka->range.to.number)
        tool_die_usage(tool, "--from is after --to");
    if (kafka->range.from.group && kafka->range.to.group)
        tool_die_usage(tool, "only one of --from and --to can name a group");
    if (kafka->topic_pattern &&
        (kafka->topics.count || request->lists || kafka->partition != SOURCE_NO_PARTITION))
        tool_die_usage(tool, "--topic-pattern does not go with named topics, -p or -L");
    if (!consumer_load_settings(&request->settings, &error))
        tool_die_usage(tool, "%s", error.text);
    if (getenv(LINK_GROUP_VARIABLE))
        consumer_shorten_queue(&request->settings);
}

static void open_schemas(struct tool *tool, struct request *request)
{
    struct deserializer *deserializer = &request->deserializer;
    if (request->reading.format != &deserializer->format)
        return;
    struct error error;
    struct registry_settings *registry = &deserializer->registry.settings;
    registry->timeout_ms = request->settings.timeout_ms;
    if ((!request->schemas.has_no_registry &&
         !registry_settings_load(registry, request->schemas.registry, request->settings.given,
                                 &error)) ||
        !deserializer_open(deserializer, &error))
        tool_die_usage(tool, "%s", error.text);
}

/* Gives NULL after a listing. */
static struct source *open_topics(struct tool *tool, struct request *request)
{
    resolve_kafka_options(tool, request);
    open_schemas(tool, request);
    struct error error;
    struct source *source = NULL;
    if (request->lists
            ? !kafka_list(&request->settings, &request->kafka.topics, &tool->output.buffer, &error)
            : !(source = kafka_source_new(&request->settings, &request->kafka, &error)))
        tool_die(tool, "%s", error.text);
    kafka_settings_release(&request->settings);
    free(request->kafka.topics.values);
    return source;
}

static struct source *open_files(struct tool *tool, struct request *request)
{
    if (kafka_settings_are_given(&request->settings))
        tool_die_usage(tool, "no topic: give -t TOPIC, or -L to list them");
    if (request->from || request->to || request->kafka.is_ordered ||
        request->kafka.partition != SOURCE_NO_PARTITION)
        tool_die_usage(tool, "--from, --to, -p and --ordered are for topics");
    if (request->follows && request->kafka.is_bounded)
        tool_die_usage(tool, "--follow and -e contradict each other");
    const struct format *format = request->reading.format;
    request->avro_files = avro_container_format(request->schemas.sql_types);
    request->avro_files.format.is_required = request->schemas.codec != NULL;
    return file_source_new(
        tool->operands.values, tool->operands.count,
        (struct file_source_options){
            .marks_ready = request->reading.marks_ready,
            .follows = request->follows,
            .skips_removed = request->kafka.range.skips_removed,
            .is_plain_text = format->is_plain_text,
            .container = format->is_plain_text ? NULL : &request->avro_files.format,
            .csv = request->csv.format.name ? &request->csv.schema : NULL,
        });
}

static void apply_csv_options(struct tool *tool, struct request *request, bool reads_kafka)
{
    const struct csv_input_options *options = &request->csv_options;
    struct reader_options *reading = &request->reading;
    if (reading->format->decoder != &csv_decoder) {
        if (csv_input_options_are_given(options))
            tool_die_usage(tool, "the options of CSV need --format csv or --format tsv");
        return;
    }
    if (reads_kafka && (!options->columns || options->has_header || options->skipped_lines))
        tool_die_usage(tool, "a topic has no header; name its columns with --columns");
    struct error error;
    if (!csv_input_init(&request->csv, reading->format, options, reading->skips_unparsable, &error))
        tool_die_usage(tool, "%s", error.text);
    reading->format = &request->csv.format;
}

static void apply_pattern(struct tool *tool, struct request *request)
{
    if (!request->pattern_text)
        return;
    if (request->format && request->reading.format != &format_text)
        tool_die_usage(tool, "--pattern reads lines of text, not --format %s", request->format);
    struct error error;
    if (!line_pattern_init(&request->pattern, request->pattern_text, &error))
        tool_die_usage(tool, "--pattern: %s", error.text);
    request->reading.format = &request->pattern.format;
}

static void apply_schema_options(struct tool *tool, struct request *request, bool reads_kafka)
{
    struct schema_options *schemas = &request->schemas;
    struct reader_options *reading = &request->reading;
    struct error error;
    if (!reads_kafka && !schema_options_suit_files(schemas, FORMAT_READ))
        tool_die_usage(tool, "schemas and registries are for topics: give -t TOPIC. An Avro file "
                             "has its own schema");
    if (!schema_options_resolve(schemas, reading->format, &error))
        tool_die_usage(tool, "%s", error.text);
    if (reading->key_list && reading->format == &format_connect)
        reading->format = &format_connect_upsert;
    if (!reads_kafka || !schema_suits_format(reading->format))
        return;
    if (reading->key_list && reading->format == &format_json && schema_options_are_given(schemas))
        reading->format = &format_upsert;
    deserializer_init(&request->deserializer, reading->format, schemas);
    reading->format = &request->deserializer.format;
}

static struct reader *make_reader(struct tool *tool, struct request *request, bool reads_kafka)
{
    struct error error;
    struct reader_options *reading = &request->reading;
    reading->format = reads_kafka ? &format_json : &format_file;
    if (request->format && !(reading->format = schema_options_find_format(
                                 &request->schemas, request->format, FORMAT_READ, &error)))
        tool_die_usage(tool, "--format: %s", error.text);
    apply_pattern(tool, request);
    apply_csv_options(tool, request, reads_kafka);
    apply_schema_options(tool, request, reads_kafka);
    if (reading->format->is_keyed && !reads_kafka && !reading->key_list)
        tool_die_usage(tool, "a file has no message keys, so --format upsert needs -k KEY");
    reading->adds_meta |= reading->extra_meta != NULL;
    reading->watermark.is_live =
        reads_kafka ? !request->kafka.is_bounded && !request->to : request->follows;
    struct reader *reader = reader_new(reading, &error);
    if (!reader)
        tool_die_usage(tool, "%s", error.text);
    return reader;
}

static enum exit_status run(struct tool *tool, struct request *request)
{
    bool reads_kafka = request->topic_lists.count || request->kafka.topic_pattern || request->lists;
    struct reader *reader = make_reader(tool, request, reads_kafka);
    struct op *op = reader_op(reader);
    if (request->csv.format.name)
        csv_input_want(&request->csv, tool_wanted_fields(tool, op));
    struct source *source = reads_kafka ? open_topics(tool, request) : open_files(tool, request);
    if (!source) {
        op->free(op);
        return tool_finish(tool);
    }
    struct source *limited = limit_new(source, request->count, request->duration_ms);
    struct source *fetching = deserializer_wrap_source(&request->deserializer, limited);
    return tool_run(tool, op, reader_wrap_source(reader, fetching, limited != source),
                    reader_decoder(reader));
}

int main(int argc, char **argv)
{
    struct request request = {
        .kafka = {.partition = SOURCE_NO_PARTITION, .range.to.kind = BOUND_LATEST},
        .count = LIMIT_NONE,
        .duration_ms = LIMIT_NONE,
    };
    kafka_settings_init(&request.settings);
    const struct option_row options[] = {
        {'t', "topic", "TOPIC,...", "read these topics", .list = &request.topic_lists,
         .is_in_query = true},
        {0, "topic-pattern", "REGEX", "read the topics whose names match, new ones too",
         .string = &request.kafka.topic_pattern, .is_in_query = true},
        {0, "from", "START",
         "earliest (default), latest, OFFSET, PARTITION=OFFSET,..., -COUNT, TIME or group:NAME",
         .string = &request.from},
        {0, "to", "END", "stop before OFFSET, PARTITION=OFFSET,..., TIME or group:NAME",
         .string = &request.to},
        {'e', "exit", NULL, "stop at the end as it was at the start",
         .flag = &request.kafka.is_bounded},
        {'c', "count", "COUNT", "stop after COUNT messages", .number = &request.count},
        {0, "for", "DURATION", "stop after this long, as 10s", .duration_ms = &request.duration_ms},
        {'p', "partition", "N", "read only this partition", .number = &request.kafka.partition,
         .is_in_query = true, .most = INT32_MAX},
        {0, "ordered", NULL, "merge the partitions by timestamp; needs -e or --to",
         .flag = &request.kafka.is_ordered},
        {0, "skip-removed", NULL,
         "go on although unread messages of a topic, or lines of a log, are gone",
         .flag = &request.kafka.range.skips_removed},
        {'L', "list", NULL, "list topics, partitions and offsets", .flag = &request.lists},
        {'f', "follow", NULL, "wait for more in the files, as tail -F does",
         .flag = &request.follows},
        {0, "mark-ready", NULL, "print !ready once what was there at the start has been read",
         .flag = &request.reading.marks_ready},
        {0, "format", "FORMAT",
         "json (default), changelog, debezium, canal, maxwell, upsert, text, csv, tsv, "
         "logfmt, avro, protobuf, json-schema, debezium-avro or connect",
         .string = &request.format, .is_in_query = true},
        {0, "pattern", "REGEX", "read lines of text, and make fields of the named groups",
         .string = &request.pattern_text, .is_in_query = true},
        SCHEMA_READ_OPTIONS(&request.schemas),
        {0, "table", "[DB.]TABLE", "read only this table's changes; * matches any text",
         .string = &request.reading.table, .is_in_query = true},
        {0, "database-pattern", "REGEX", "read only the changes of databases whose names match",
         .string = &request.reading.database_regex, .is_in_query = true},
        {0, "table-pattern", "REGEX", "read only the changes of tables whose names match",
         .string = &request.reading.table_regex, .is_in_query = true},
        {'k', "key", "LIST", "the table's key, in place of the one that the messages give",
         .string = &request.reading.key_list, .is_in_query = true},
        {0, "compare", "LIST", "with no key, match an old row by these columns only",
         .string = &request.reading.compare_list},
        {0, "trust-old-rows", NULL, "keep no rows, and believe each message's old row",
         .flag = &request.reading.trusts_old_rows},
        ttl_option(&request.reading.ttl),
        ttl_silent_option(&request.reading.ttl),
        {0, "keep-strings", NULL, "leave Canal's values the strings that were sent",
         .flag = &request.reading.keeps_strings},
        {0, "skip-unparsable", NULL, "skip messages that cannot be parsed",
         .flag = &request.reading.skips_unparsable},
        {0, "meta", NULL, "add _topic, _partition, _offset, _timestamp, _key and _headers",
         .flag = &request.reading.adds_meta, .is_in_query = true},
        {0, "extra-meta", "LIST",
         "as --meta, with timestamp_type, leader_epoch, envelope or schema",
         .string = &request.reading.extra_meta, .is_in_query = true},
        {0, "meta-prefix", "TEXT", "start those names with TEXT, in place of _",
         .string = &request.reading.meta_prefix, .is_in_query = true},
        {'w', "where", "CONDITION", "print only the rows for which this is true",
         .string = &request.reading.where, .is_in_query = true},
        {'s', "select", "LIST", "print these expressions, as cl-filter does",
         .string = &request.reading.select, .is_in_query = true},
        {0, "changes", NULL, "print facts as +I changes", .flag = &request.reading.tags_facts,
         .is_in_query = true},
        CSV_INPUT_OPTIONS(&request.csv_options),
        {0},
    };
    struct tool tool = {
        .name = "cl-read",
        .synopsis = "[options] (-t TOPIC... | [FILE...])",
        .summary =
            "Print the rows of Kafka topics or of JSON, CSV or Avro files, one record a line.",
        .example = "cl-read -b localhost:9092 -t clicks --from -1h -e",
        .options = options,
        .shared_options = {watermark_options(&request.reading.watermark), request.settings.options},
    };
    tool_start(&tool, argc, argv);
    enum exit_status status = run(&tool, &request);
    csv_input_release(&request.csv);
    line_pattern_release(&request.pattern);
    deserializer_release(&request.deserializer);
    arena_release(&request.schemas.arena);
    return (int)status;
}
