/*
 * Pairing heaps of slots: the ordered multiset behind min, max, top-N and timers.
 *
 * Adding takes one comparison, and sorting is put off until the top is removed, in amortized
 * logarithmic time. That suits streams, where most rows come and go without ever reaching the top.
 * A heap is the id of its top, or NO_ID.
 */
#pragma once

#include "state/description.h"

/* The first two fields match struct list_links, so a slot can use one place for either. */
struct heap_links {
    uint32_t next;
    uint32_t previous; /* of a first child, its parent */
    uint32_t child;
};

struct heap_kind {
    struct slab *slab;
    size_t offset; /* of the links in a slot */
    int (*compare)(const struct store *store, const void *a, const void *b);
    bool has_greatest_on_top;
};

void heap_add(const struct heap_kind *kind, uint32_t *heap, uint32_t id);
void heap_remove(const struct heap_kind *kind, uint32_t *heap, uint32_t id);

/*
 * Adds a slot without a comparison. The heap then has no order, and so no true top, until
 * heap_restore_order(). All else works on it.
 */
void heap_add_unordered(const struct heap_kind *kind, uint32_t *heap, uint32_t id);
void heap_restore_order(const struct heap_kind *kind, uint32_t *heap);

/* Prefetches for taking a slot out of its heap, or out of a list with the same links. */
void heap_prefetch_around(const struct heap_kind *kind, uint32_t id);

/* Empties the heap in linear time, a slot with each call and in no order. Ends with NO_ID. */
uint32_t heap_pop_any(const struct heap_kind *kind, uint32_t *heap);
