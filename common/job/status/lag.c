#include "job/status/lag.h"

#include "base/log.h"
#include "job/query.h"
#include "job/status/file_ends.h"
#include "kafka/progress.h"

void lag_init(struct lag *lag, const char *folder)
{
    *lag = (struct lag){
        .folder = folder,
        .cluster = cJSON_CreateObject(),
        .whole_topics = cJSON_CreateObject(),
        .elsewhere = cJSON_CreateArray(),
        .files = cJSON_CreateArray(),
        .table_partitions = cJSON_CreateArray(),
        .table_files = cJSON_CreateArray(),
    };
    cJSON_AddArrayToObject(lag->cluster, "partitions");
    cJSON_AddArrayToObject(lag->cluster, "patterns");
}

void lag_release(struct lag *lag)
{
    cJSON *const parts[] = {lag->cluster, lag->whole_topics,     lag->elsewhere,
                            lag->files,   lag->table_partitions, lag->table_files};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        cJSON_Delete(parts[i]);
}

static bool is_on_cluster(const struct lag *lag, const cJSON *reader)
{
    return strcmp(document_string(reader, "brokers"), document_string(lag->cluster, "brokers")) ==
           0;
}

static void append_partition(cJSON *list, const cJSON *saved)
{
    cJSON *entry = document_append_object(list);
    const char *const names[] = {"topic", "partition", "offset"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        document_copy_member(entry, saved, names[i]);
}

/* A partition without an offset counts from its earliest. */
static cJSON *append_unread(struct lag *lag, const char *topic, int64_t number)
{
    cJSON *entry = document_append_object(document_member(lag->cluster, "partitions"));
    cJSON_AddStringToObject(entry, "topic", topic);
    document_add_integer(entry, "partition", number);
    document_set_flag(lag->whole_topics, topic);
    return entry;
}

static void add_pattern(struct lag *lag, const cJSON *reader)
{
    struct arena arena = {0};
    const char *pattern = query_value(reader, "topic-pattern", &arena);
    if (pattern)
        cJSON_AddItemToArray(document_member(lag->cluster, "patterns"),
                             cJSON_CreateString(pattern));
    arena_release(&arena);
}

void lag_add_reader(struct lag *lag, const cJSON *reader)
{
    const cJSON *position = document_member(reader, "position");
    if (document_member(position, "files") || document_member(reader, "paths"))
        file_ends_add(lag->files, reader, lag->folder);
    if (!document_member(lag->cluster, "brokers") && *document_string(reader, "brokers"))
        document_copy_member(lag->cluster, reader, "brokers");
    bool is_asked = is_on_cluster(lag, reader);
    if (is_asked)
        add_pattern(lag, reader);
    const cJSON *entry;
    cJSON_ArrayForEach (entry, document_member(position, "partitions")) {
        append_partition(is_asked ? document_member(lag->cluster, "partitions") : lag->elsewhere,
                         entry);
        if (is_asked && !query_has(reader, "partition"))
            document_set_flag(lag->whole_topics, document_string(entry, "topic"));
    }
    /* Where --from starts is settled only by the first checkpoint. */
    cJSON_ArrayForEach (entry, document_member(reader, "topics")) {
        if (is_asked && document_flag(reader, "reads_all"))
            append_unread(lag, document_string(entry, "name"), 0);
        else
            lag->is_unknown = true;
    }
}

void lag_set_group(struct lag *lag, const cJSON *identity)
{
    document_copy_member(lag->cluster, identity, "group");
    document_copy_member(lag->cluster, identity, "brokers");
}

static cJSON *find_entry(const cJSON *entries, const cJSON *wanted)
{
    cJSON *entry;
    cJSON_ArrayForEach (entry, entries) {
        if (strcmp(document_string(entry, "topic"), document_string(wanted, "topic")) == 0 &&
            strcmp(document_string(entry, "path"), document_string(wanted, "path")) == 0 &&
            document_integer(entry, "partition") == document_integer(wanted, "partition"))
            return entry;
    }
    return NULL;
}

/* Of the readers or pipelines that read one partition or file, the one furthest behind counts. */
static void keep_least_offsets(cJSON *list, const cJSON *entries)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, entries) {
        cJSON *known = find_entry(list, entry);
        if (!known)
            append_partition(list, entry);
        else if (document_integer(entry, "offset") < document_integer(known, "offset"))
            cJSON_SetNumberHelper(document_member(known, "offset"),
                                  (double)document_integer(entry, "offset"));
    }
}

static void add_table_files(struct lag *lag, const cJSON *reader)
{
    cJSON *files = cJSON_CreateArray();
    file_ends_add(files, reader, lag->folder);
    const cJSON *file;
    cJSON_ArrayForEach (file, files) {
        cJSON *known = find_entry(lag->table_files, file);
        if (!known)
            cJSON_AddItemToArray(lag->table_files, cJSON_Duplicate(file, true));
        else if (document_integer(file, "offset") < document_integer(known, "offset"))
            cJSON_ReplaceItemViaPointer(lag->table_files, known, cJSON_Duplicate(file, true));
    }
    cJSON_Delete(files);
}

static void move_entries(cJSON *to, cJSON *from)
{
    while (from->child)
        cJSON_AddItemToArray(to, cJSON_DetachItemViaPointer(from, from->child));
}

cJSON *lag_add_pipeline(struct lag *lag, const cJSON *identity, int64_t number,
                        const cJSON *checkpoint)
{
    cJSON *entries = cJSON_CreateArray();
    const cJSON *stage;
    cJSON_ArrayForEach (stage, document_member(checkpoint, "stages")) {
        const cJSON *position = document_member(stage, "position");
        cJSON *whole = is_on_cluster(lag, stage) ? lag->table_partitions : lag->elsewhere;
        keep_least_offsets(document_flag(stage, "is_read_whole") ? whole : entries,
                           document_member(position, "partitions"));
        if (document_member(position, "files"))
            add_table_files(lag, stage);
    }
    cJSON *first = entries->child;
    const cJSON *entry;
    cJSON_ArrayForEach (entry, entries)
        document_set_flag(lag->whole_topics, document_string(entry, "topic"));
    move_entries(document_member(lag->cluster, "partitions"), entries);
    cJSON_Delete(entries);
    if (first)
        return first;
    cJSON_ArrayForEach (entry, document_member(identity, "topics")) {
        cJSON *unread = append_unread(lag, entry->valuestring, number);
        first = first ? first : unread;
    }
    /* Format 1 named only one topic. */
    return first ? first : append_unread(lag, document_string(identity, "topic"), number);
}

static void ask_cluster(struct lag *lag, struct kafka_settings *kafka)
{
    if (!document_member(lag->cluster, "partitions")->child &&
        !document_member(lag->cluster, "patterns")->child)
        return;
    const struct kafka_property defaults[] = {
        {"bootstrap.servers", document_string(lag->cluster, "brokers")},
        {0},
    };
    const char *group = cJSON_GetStringValue(document_member(lag->cluster, "group"));
    struct error error;
    if (!kafka_settings_load(kafka, defaults, &error) ||
        !kafka_add_progress(lag->cluster, lag->whole_topics, kafka, group, &error))
        log_line("warning: the lag is unknown, because %s", error.text);
    kafka_settings_release(kafka);
}

/* Kafka knows only who has the first topic's partitions. Each pipeline's entries start with that.
 */
static void copy_owners(cJSON *entry, int count)
{
    const cJSON *owner = NULL;
    for (; count > 0; count--, entry = entry->next) {
        if (document_member(entry, "checkpoint"))
            owner = document_member(entry, "owner");
        else if (owner)
            cJSON_ReplaceItemInObject(entry, "owner", cJSON_Duplicate(owner, false));
    }
}

/* An end before the offset means that the input has been replaced. Gives the total. */
static int64_t move_with_lags(struct lag *lag, cJSON *entries, cJSON *status, const char *name)
{
    int64_t total = 0;
    cJSON *entry;
    cJSON_ArrayForEach (entry, entries) {
        if (!document_member(entry, "end"))
            cJSON_AddNullToObject(entry, "end");
        int64_t behind = document_integer(entry, "end") - document_integer(entry, "offset");
        bool is_known = cJSON_IsNumber(document_member(entry, "end")) && behind >= 0;
        cJSON_AddItemToObject(entry, "lag",
                              is_known ? cJSON_CreateNumber((double)behind) : cJSON_CreateNull());
        lag->is_unknown |= !is_known;
        total += behind;
    }
    if (entries->child)
        move_entries(cJSON_AddArrayToObject(status, name), entries);
    return total;
}

void lag_describe(struct lag *lag, cJSON *status, struct kafka_settings *kafka)
{
    cJSON *partitions = document_member(lag->cluster, "partitions");
    int shared_count = cJSON_GetArraySize(partitions);
    move_entries(partitions, lag->table_partitions);
    ask_cluster(lag, kafka);
    copy_owners(partitions->child, shared_count);
    move_entries(partitions, lag->elsewhere);
    move_entries(lag->files, lag->table_files);

    document_copy_member(status, lag->cluster, "brokers");
    int64_t total = move_with_lags(lag, partitions, status, "partitions");
    total += move_with_lags(lag, lag->files, status, "files");
    if (lag->is_unknown || (lag->may_lack_readers && !total))
        cJSON_AddNullToObject(status, "lag");
    else
        document_add_integer(status, "lag", total);
}
