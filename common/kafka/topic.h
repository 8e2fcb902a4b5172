/* Asking the cluster about topics and offsets, and making topics. Every call has a time limit. */
#pragma once

#include "kafka/client.h"

struct kafka_topic {
    rd_kafka_topic_t *handle;
    const char *name; /* the handle's own copy */
    int32_t partition_count;
    int32_t first_leader; /* a broker that has the topic */
};

/* How to make a topic that is missing. */
struct kafka_layout {
    int32_t partitions; /* 0: do not make it */
    int32_t replicas;   /* -1: as the cluster prefers */
    bool is_compacted;
};

/* Refuses a name that Kafka would refuse. */
bool kafka_topic_check_name(const char *name, struct error *error);

/* Waits until the topic is known to exist. Release it even after a failure. */
bool kafka_topic_open(struct kafka_topic *topic, struct kafka_client *client, const char *name,
                      struct kafka_layout layout, struct error *error);
void kafka_topic_release(struct kafka_topic *topic);

/* Asks again for the partition count. Returns whether every partition has a leader. */
bool kafka_topic_refresh(struct kafka_topic *topic, struct kafka_client *client);

/* The topic's max.message.bytes, or 0 if the cluster will not tell. */
int64_t kafka_topic_size_limit(const struct kafka_topic *topic, struct kafka_client *client);

/*
 * Returns a copy of the list with each partition's offset at `when`: RD_KAFKA_OFFSET_BEGINNING,
 * RD_KAFKA_OFFSET_END (of what is committed, unless isolation.level says otherwise), or a time in
 * milliseconds. Where no message is that late, the offset is RD_KAFKA_OFFSET_END. NULL on failure.
 */
rd_kafka_topic_partition_list_t *kafka_offsets_at(struct kafka_client *client,
                                                  const rd_kafka_topic_partition_list_t *partitions,
                                                  int64_t when, struct error *error);

/* Frees a list that may be NULL. */
void kafka_offsets_free(rd_kafka_topic_partition_list_t *offsets);

/* The offsets in the "partitions" of a source's position. */
rd_kafka_topic_partition_list_t *kafka_offsets_of_position(const cJSON *position);

/* The options and the reply queue of one administrative request. */
struct kafka_request {
    rd_kafka_AdminOptions_t *options;
    rd_kafka_queue_t *replies;
};

struct kafka_request kafka_request_begin(struct kafka_client *client, int timeout_ms);
/* A reply always comes, if only to say that the time ran out. */
rd_kafka_event_t *kafka_request_end(struct kafka_request request);
