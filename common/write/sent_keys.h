/*
 * A record, of bounded size, of the keys that a job has sent to a topic or a table. A rebuild uses
 * it to prove that the rows which it reads back are the job's own.
 *
 * It has a list of the live keys' hashes, until they are too many, and two checksums. Equal
 * checksums prove that an output has the same keys; unequal ones prove nothing.
 */
#pragma once

#include "state/table.h"

struct sent_keys {
    struct table list;
    struct slab *summary;
};

void sent_keys_init(struct sent_keys *keys, struct store *store);

/* `is_new` is whether the output lacks the key, as far as the writer knows. */
void sent_keys_add(const struct sent_keys *keys, struct text key, bool is_new);
void sent_keys_remove(const struct sent_keys *keys, struct text key);

/* For an output that has keys which were never recorded. */
void sent_keys_drop_list(const struct sent_keys *keys);

void sent_keys_clear(const struct sent_keys *keys);
void sent_keys_copy(const struct sent_keys *keys, const struct sent_keys *from);

/* To record an output that is read back: each message with a value, and each key that is live. */
void sent_keys_add_message(const struct sent_keys *keys, struct text key);
void sent_keys_add_row(const struct sent_keys *keys, struct text key);

bool sent_keys_has_list(const struct sent_keys *keys);
bool sent_keys_lists(const struct sent_keys *keys, struct text key);

/* Whether either checksum is the same in both. */
bool sent_keys_match(const struct sent_keys *a, const struct sent_keys *b);
