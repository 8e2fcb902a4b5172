/* Finds the topics of --topic-pattern, at the start and as they are made. */
#pragma once

#include "expr/regex/name_pattern.h"
#include "kafka/consumer.h"

struct discovery {
    struct name_pattern *pattern;
    int64_t next_look_ms;
};

/*
 * The names of the topics that match, in order and with a NULL after the last; or NULL after a
 * failure. Kafka's own topics, such as __consumer_offsets, never match.
 */
const char **discovery_match(const struct name_pattern *pattern,
                             const rd_kafka_metadata_t *metadata, struct arena *arena,
                             struct error *error);

/* Adds to the consumer the topics that match now, in the order of their names. */
bool discovery_start(struct discovery *discovery, struct consumer *consumer, struct error *error);

/* Call it before each read. Every few seconds it adds new topics, to be read from their start. */
bool discovery_poll(struct discovery *discovery, struct consumer *consumer, struct error *error);

/* Fails if a topic of a job's position is gone, and had messages that the job had not read. */
bool discovery_check_position(const struct consumer *consumer, const cJSON *position,
                              struct error *error);
