/*
 * Arrays of slots that live in files, with the pages in use cached in memory.
 *
 * The cache is two queues, as in S3-FIFO. A new page joins the back of the trial queue, and one
 * that is read from its file that of the main queue. At the front of either, a page is written out
 * and dropped, unless it has been used since, in which case it joins the main queue. So keys that
 * come only once do not push out those that come again. Pages move only in page_cache_shrink(), so
 * a pointer to a slot is valid until then.
 *
 * The files are read and written, not mapped: a page fault costs several times as much as a system
 * call, and a full disk would be a signal instead of an error.
 */
#pragma once

#include <stdbool.h>

#include "base/memory.h"
#include "state/paged_file.h"

struct page_queue {
    struct page_segment *front;
    struct page_segment *back;
    size_t size; /* the bytes of its segments */
};

struct page_cache {
    struct page_queue trial;
    struct page_queue main;
    struct page_segment *spare;
    uint32_t segment_number; /* of the latest in either queue */
    size_t size_limit;
    bool *is_full; /* the cache sets this when it passes the limit */

    struct region chains; /* a hash table of the pages */
    unsigned chain_bits;
    size_t page_count;
};

struct paged_array {
    struct page_cache *cache;
    struct paged_file pages;
    size_t slot_size;
    uint32_t first_new_page; /* none from here on has been asked for */
    struct page *latest; /* that was asked for, since the next call is often for it too; or NULL */
    unsigned page_bits;  /* a page holds 2 to this power slots */
};

/* The array's file is empty at first. It holds slot N at N * slot_size. */
struct paged_array *paged_array_new(struct page_cache *cache, size_t slot_size, const char *folder);
/* Release the cache too, before it is used again. */
void paged_array_free(struct paged_array *array);

/*
 * The slot is padded, as text is. Filling the cache changes nothing that a caller can see, and
 * saying so keeps the call from slowing the code around it, which mostly does not make it.
 */
__attribute__((pure)) const void *paged_array_at(struct paged_array *array, uint32_t id);
void *paged_array_edit(struct paged_array *array, uint32_t id);
/* A hint, which reads nothing from the file. */
void paged_array_prefetch(const struct paged_array *array, uint32_t id);

/* Drops pages until the cache takes no more than this many bytes. */
void page_cache_shrink(struct page_cache *cache, size_t size);
void page_cache_release(struct page_cache *cache);
