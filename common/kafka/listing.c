#include "kafka/listing.h"

#include <inttypes.h>

#include "kafka/topic.h"
#include "value/value.h"

typedef rd_kafka_topic_partition_list_t partition_list;

static bool add_named(partition_list *partitions, struct kafka_client *client, const char *name,
                      struct error *error)
{
    struct kafka_topic topic;
    bool exists = kafka_topic_open(&topic, client, name, (struct kafka_layout){0}, error);
    if (exists)
        rd_kafka_topic_partition_list_add_range(partitions, name, 0, topic.partition_count - 1);
    kafka_topic_release(&topic);
    return exists;
}

static bool add_all(partition_list *partitions, struct kafka_client *client, struct error *error)
{
    const rd_kafka_metadata_t *metadata = kafka_client_describe(client, NULL, error);
    if (!metadata)
        return false;
    for (int i = 0; i < metadata->topic_cnt; i++) {
        const rd_kafka_metadata_topic_t *topic = &metadata->topics[i];
        if (!text_starts_with(text_of(topic->topic), TEXT("__")))
            rd_kafka_topic_partition_list_add_range(partitions, topic->topic, 0,
                                                    topic->partition_cnt - 1);
    }
    rd_kafka_metadata_destroy(metadata);
    return true;
}

static bool write_rows(const partition_list *partitions, struct kafka_client *client,
                       struct buffer *out, struct error *error)
{
    partition_list *oldest = kafka_offsets_at(client, partitions, RD_KAFKA_OFFSET_BEGINNING, error);
    if (!oldest)
        return false;
    partition_list *latest = kafka_offsets_at(client, partitions, RD_KAFKA_OFFSET_END, error);
    bool is_found = latest != NULL;
    for (int i = 0; is_found && i < partitions->cnt; i++) {
        buffer_append(out, TEXT("{\"topic\":"));
        value_write_string(out, text_of(partitions->elems[i].topic));
        buffer_printf(
            out, ",\"partition\":%" PRId32 ",\"earliest\":%" PRId64 ",\"latest\":%" PRId64 "}\n",
            partitions->elems[i].partition, oldest->elems[i].offset, latest->elems[i].offset);
    }
    kafka_offsets_free(oldest);
    kafka_offsets_free(latest);
    return is_found;
}

bool kafka_list(const struct kafka_settings *settings, const struct option_list *topics,
                struct buffer *out, struct error *error)
{
    struct kafka_client client;
    if (!kafka_client_init(&client, RD_KAFKA_CONSUMER, settings, error))
        return false;
    partition_list *partitions = rd_kafka_topic_partition_list_new(0);
    bool is_good = topics->count || add_all(partitions, &client, error);
    for (size_t i = 0; i < topics->count && is_good; i++)
        is_good = add_named(partitions, &client, topics->values[i], error);
    if (is_good && partitions->cnt) {
        rd_kafka_topic_partition_list_sort(partitions, NULL, NULL);
        is_good = write_rows(partitions, &client, out, error);
    }
    kafka_offsets_free(partitions);
    kafka_client_release(&client);
    return is_good;
}
