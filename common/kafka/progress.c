#include "kafka/progress.h"

#include "kafka/discovery.h"
#include "kafka/topic.h"

/* Sets that member of each partition that lacks it. */
static bool add_offsets(cJSON *position, const char *name, int64_t which,
                        struct kafka_client *client, struct error *error)
{
    rd_kafka_topic_partition_list_t *partitions = kafka_offsets_of_position(position);
    rd_kafka_topic_partition_list_t *found = kafka_offsets_at(client, partitions, which, error);
    cJSON *entry = document_member(position, "partitions")->child;
    for (int i = 0; found && i < found->cnt; i++, entry = entry->next) {
        if (!document_member(entry, name))
            document_add_integer(entry, name, found->elems[i].offset);
    }
    bool is_known = found != NULL;
    kafka_offsets_free(partitions);
    kafka_offsets_free(found);
    return is_known;
}

static bool has_partition(const cJSON *entries, const char *topic, int number)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, entries) {
        if (document_integer(entry, "partition") == number &&
            strcmp(document_string(entry, "topic"), topic) == 0)
            return true;
    }
    return false;
}

static bool add_matching_topics(cJSON *whole_topics, const char *text,
                                const rd_kafka_metadata_t *metadata, struct error *error)
{
    struct name_pattern *pattern = name_pattern_new(text, error);
    struct arena arena = {0};
    const char **name = pattern ? discovery_match(pattern, metadata, &arena, error) : NULL;
    bool is_good = name != NULL;
    for (; is_good && *name; name++)
        document_set_flag(whole_topics, *name);
    arena_release(&arena);
    name_pattern_free(pattern);
    return is_good;
}

static void add_new_partitions(cJSON *position, const cJSON *whole_topics,
                               const rd_kafka_metadata_t *metadata)
{
    cJSON *entries = document_member(position, "partitions");
    for (int i = 0; i < metadata->topic_cnt; i++) {
        const rd_kafka_metadata_topic_t *topic = &metadata->topics[i];
        int count = document_member(whole_topics, topic->topic) ? topic->partition_cnt : 0;
        for (int number = 0; number < count; number++) {
            if (has_partition(entries, topic->topic, number))
                continue;
            cJSON *entry = document_append_object(entries);
            cJSON_AddStringToObject(entry, "topic", topic->topic);
            document_add_integer(entry, "partition", number);
        }
    }
}

static bool check_topics_exist(const cJSON *position, const rd_kafka_metadata_t *metadata,
                               const struct kafka_client *client, struct error *error)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, document_member(position, "partitions")) {
        const char *name = document_string(entry, "topic");
        int i = 0;
        while (i < metadata->topic_cnt && strcmp(metadata->topics[i].topic, name) != 0)
            i++;
        if (i == metadata->topic_cnt)
            return error_set(error, "there is no topic %s on %s", name, client->brokers.text);
    }
    return true;
}

static const char *find_owner(const rd_kafka_ConsumerGroupDescription_t *group,
                              const cJSON *partition)
{
    for (size_t i = 0; i < rd_kafka_ConsumerGroupDescription_member_count(group); i++) {
        const rd_kafka_MemberDescription_t *member =
            rd_kafka_ConsumerGroupDescription_member(group, i);
        const rd_kafka_topic_partition_list_t *held =
            rd_kafka_MemberAssignment_partitions(rd_kafka_MemberDescription_assignment(member));
        if (held &&
            rd_kafka_topic_partition_list_find(held, document_string(partition, "topic"),
                                               (int32_t)document_integer(partition, "partition")))
            return rd_kafka_MemberDescription_client_id(member);
    }
    return NULL;
}

static bool add_owners(cJSON *position, struct kafka_client *client, const char *name,
                       struct error *error)
{
    struct kafka_request request = kafka_request_begin(client, KAFKA_START_TIMEOUT_MS);
    rd_kafka_DescribeConsumerGroups(client->handle, &name, 1, request.options, request.replies);
    rd_kafka_event_t *reply = kafka_request_end(request);
    bool is_known =
        !rd_kafka_event_error(reply) || error_set(error, "cannot describe the group %s: %s", name,
                                                  rd_kafka_event_error_string(reply));
    if (is_known) {
        const rd_kafka_ConsumerGroupDescription_t *group =
            *rd_kafka_DescribeConsumerGroups_result_groups(
                rd_kafka_event_DescribeConsumerGroups_result(reply), &(size_t){0});
        cJSON *partition;
        cJSON_ArrayForEach (partition, document_member(position, "partitions")) {
            const char *owner = find_owner(group, partition);
            cJSON_AddItemToObject(partition, "owner",
                                  owner ? cJSON_CreateString(owner) : cJSON_CreateNull());
        }
    }
    rd_kafka_event_destroy(reply);
    return is_known;
}

bool kafka_add_progress(cJSON *position, cJSON *whole_topics, const struct kafka_settings *settings,
                        const char *group, struct error *error)
{
    struct kafka_client client;
    const rd_kafka_metadata_t *metadata = NULL;
    bool is_known = kafka_client_init(&client, RD_KAFKA_CONSUMER, settings, error) &&
                    (metadata = kafka_client_describe(&client, NULL, error)) &&
                    check_topics_exist(position, metadata, &client, error);
    const cJSON *pattern;
    cJSON_ArrayForEach (pattern, document_member(position, "patterns"))
        is_known =
            is_known && add_matching_topics(whole_topics, pattern->valuestring, metadata, error);
    if (is_known)
        add_new_partitions(position, whole_topics, metadata);
    is_known = is_known &&
               add_offsets(position, "offset", RD_KAFKA_OFFSET_BEGINNING, &client, error) &&
               add_offsets(position, "end", RD_KAFKA_OFFSET_END, &client, error) &&
               (!group || add_owners(position, &client, group, error));
    if (metadata)
        rd_kafka_metadata_destroy(metadata);
    kafka_client_release(&client);
    return is_known;
}
