/*
 * The rows that each group can still take back, for cl-agg --ttl. Without them, the retraction of a
 * forgotten row would be taken from the key's next group. A row is kept as a digest of its text.
 */
#pragma once

#include "state/list.h"
#include "state/table.h"

struct live_changes {
    struct table digests; /* their owner is the group */
    struct slab *lists;   /* of the digests, by group */
};

void live_changes_init(struct live_changes *changes, struct store *store);

void live_changes_add(const struct live_changes *changes, uint32_t group, struct text row);

/* False if the group, which may be NO_ID, has no such row. */
bool live_changes_take(const struct live_changes *changes, uint32_t group, struct text row);

void live_changes_clear(const struct live_changes *changes, uint32_t group);
