#include "kafka/discovery.h"

#include <stdlib.h>

enum {
    LOOK_INTERVAL_MS = 3000,
    LOOK_TIMEOUT_MS = 5000,
};

static bool has_topic(const struct consumer *consumer, const char *name)
{
    for (size_t i = 0; i < consumer->topic_count; i++) {
        if (strcmp(consumer->topics[i]->topic.name, name) == 0)
            return true;
    }
    return false;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char **discovery_match(const struct name_pattern *pattern,
                             const rd_kafka_metadata_t *metadata, struct arena *arena,
                             struct error *error)
{
    const char **names = arena_new(arena, ((size_t)metadata->topic_cnt + 1) * sizeof *names);
    size_t count = 0;
    for (int i = 0; i < metadata->topic_cnt; i++) {
        struct text name = text_of(metadata->topics[i].topic);
        bool matches = false;
        if (!text_starts_with(name, TEXT("__")) &&
            !name_pattern_test(pattern, name, arena, &matches, error))
            return NULL;
        if (matches)
            names[count++] = name.data;
    }
    qsort(names, count, sizeof *names, compare_names);
    return names;
}

/* Frees the metadata. */
static bool add_matches(const struct discovery *discovery, struct consumer *consumer,
                        const rd_kafka_metadata_t *metadata, struct error *error)
{
    struct arena arena = {0};
    const char **name = discovery_match(discovery->pattern, metadata, &arena, error);
    bool is_good = name != NULL;
    for (; is_good && *name; name++)
        is_good = has_topic(consumer, *name) || consumer_add_topic(consumer, *name, error);
    arena_release(&arena);
    rd_kafka_metadata_destroy(metadata);
    return is_good;
}

bool discovery_start(struct discovery *discovery, struct consumer *consumer, struct error *error)
{
    const rd_kafka_metadata_t *metadata = kafka_client_describe(&consumer->client, NULL, error);
    discovery->next_look_ms = clock_steady_ms() + LOOK_INTERVAL_MS;
    return metadata && add_matches(discovery, consumer, metadata, error);
}

/* Once there is a topic, consumer_check_cluster() is what notices an outage. */
bool discovery_poll(struct discovery *discovery, struct consumer *consumer, struct error *error)
{
    struct kafka_client *client = &consumer->client;
    if (clock_steady_ms() < discovery->next_look_ms ||
        (consumer->topic_count && client->outage_since_ms))
        return true;
    const rd_kafka_metadata_t *metadata;
    bool is_answering = !rd_kafka_metadata(client->handle, true, NULL, &metadata, LOOK_TIMEOUT_MS);
    discovery->next_look_ms = clock_steady_ms() + LOOK_INTERVAL_MS;
    if (!consumer->topic_count && !kafka_client_check_outage(client, is_answering, error))
        return false;
    return !is_answering || add_matches(discovery, consumer, metadata, error);
}

bool discovery_check_position(const struct consumer *consumer, const cJSON *position,
                              struct error *error)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, document_member(position, "partitions")) {
        const char *name = document_string(entry, "topic");
        if (document_integer(entry, "offset") < document_integer(entry, "end") &&
            !has_topic(consumer, name))
            return error_set(error,
                             "the topic %s was deleted before the job had read all of it; "
                             "--skip-removed goes on without it",
                             name);
    }
    return true;
}
