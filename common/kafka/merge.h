/*
 * Reads partitions as one sequence: always the earliest of their next messages, a tie going to the
 * earlier partition. So the order depends on the data alone, and never on how it arrives.
 */
#pragma once

#include "kafka/consumer.h"

struct merge {
    struct merge_head *heap; /* each partition's next message, the earliest on top */
    size_t heap_size;
    size_t *awaited; /* the partitions that have no message in the heap, and may yet have one */
    size_t awaited_count;
};

/* The consumer's partitions are all bounded, and each has its own queue. */
void merge_init(struct merge *merge, const struct consumer *consumer);
/* Comes before the consumer's release. A zeroed merge may be released. */
void merge_release(struct merge *merge);

/* As a source's `read`. */
enum source_status merge_read(struct merge *merge, struct consumer *consumer, struct chunk *chunk,
                              size_t wanted_size, int timeout_ms, struct error *error);
