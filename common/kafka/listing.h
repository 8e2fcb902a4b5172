/* What a cluster holds, as rows. */
#pragma once

#include "base/buffer.h"
#include "kafka/settings.h"

/*
 * Appends a line for each partition, in order, with its offsets. With no topics
 * named, it lists all but Kafka's own.
 */
bool kafka_list(const struct kafka_settings *settings, const struct option_list *topics,
                struct buffer *out, struct error *error);
