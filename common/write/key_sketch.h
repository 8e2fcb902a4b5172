/*
 * A summary, of bounded size, of the keys that a job has sent. It can prove that a key was never
 * sent, though not that one was. Its registers are those of HyperLogLog: each has the longest run
 * of zero bits among the hashes that fell to it.
 */
#pragma once

#include "state/store.h"

struct key_sketch {
    struct slab *registers;
};

void key_sketch_init(struct key_sketch *sketch, struct store *store);
void key_sketch_add(const struct key_sketch *sketch, struct text key);
void key_sketch_merge(const struct key_sketch *sketch, const struct key_sketch *from);

/* With n keys added, it finds about 12,000 in n of the others; of a few thousand, nearly all. */
bool key_sketch_lacks(const struct key_sketch *sketch, struct text key);
