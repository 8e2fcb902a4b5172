/*
 * How far a job is behind its input as that is now: in messages for a topic, and in bytes for
 * files. A lag that cannot be known is null.
 */
#pragma once

#include "kafka/settings.h"

struct lag {
    const char *folder;
    bool may_lack_readers; /* so a total of 0 proves nothing */
    bool is_unknown;

    /* The login is for one cluster: that of the group, or else of the first reader. */
    cJSON *cluster;      /* its "brokers", "partitions" and "patterns", and the "group" */
    cJSON *whole_topics; /* an object; new partitions of these are read too */
    cJSON *elsewhere;    /* the partitions on other clusters */
    cJSON *files;

    /* What a group's readers have read beside the partitions that are shared out. */
    cJSON *table_partitions;
    cJSON *table_files;
};

void lag_init(struct lag *lag, const char *folder);
void lag_release(struct lag *lag);

/* Takes a stage of a checkpoint, or a source that a run has noted before its first. */
void lag_add_reader(struct lag *lag, const cJSON *reader);

/* For a group. A pipeline's checkpoint may be NULL. Gives the entry of its first topic. */
void lag_set_group(struct lag *lag, const cJSON *identity);
cJSON *lag_add_pipeline(struct lag *lag, const cJSON *identity, int64_t number,
                        const cJSON *checkpoint);

/* Asks the cluster, and adds "brokers", "partitions", "files" and "lag" to the status. */
void lag_describe(struct lag *lag, cJSON *status, struct kafka_settings *kafka);
