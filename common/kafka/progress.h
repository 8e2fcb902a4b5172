/* What a cluster knows of a job's progress, for cl-job --status. */
#pragma once

#include "kafka/settings.h"

/*
 * Adds an "end" to each of the position's "partitions", and the earliest "offset" to any that has
 * none. It first appends the missing partitions of the topics that name members of `whole_topics`,
 * to which it adds those that match the position's "patterns".
 * Given a group's name, it also sets each one's "owner", to null if it has none.
 */
bool kafka_add_progress(cJSON *position, cJSON *whole_topics, const struct kafka_settings *settings,
                        const char *group, struct error *error);
