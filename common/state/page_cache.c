#include "state/page_cache.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    PAGE_SIZE_WANTED = 128, /* in a larger page, a hot slot keeps more cold ones in memory */
    SEGMENT_SIZE = 128 << 10,
    FIRST_CHAIN_BITS = 9,
    CHAINS_PER_LINE = 8,
    TRIAL_PART = 8, /* of the cache, once the main queue wants the rest */
};

struct page {
    struct page *next; /* in its chain */
    struct paged_array *array;
    uint32_t number;
    uint32_t segment_number;
    bool is_used; /* again, some time after it joined a queue */
    bool is_dirty;
    alignas(max_align_t) char slots[];
};

/* A part of a queue, with its pages one after another. */
struct page_segment {
    struct page_segment *next;
    struct region region;
    size_t used;
};

static size_t slots_size(const struct paged_array *array)
{
    return array->slot_size << array->page_bits;
}

static size_t page_size(const struct paged_array *array)
{
    const size_t unit = alignof(struct page);
    return sizeof(struct page) + (slots_size(array) + unit - 1) / unit * unit;
}

/* Pages in a row have their chains in one cache line, since they often come and go together. */
static struct page **chain_of(const struct paged_array *array, uint32_t number)
{
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    uint64_t line = ((uint64_t)array->pages.file.fd << 32) + number / CHAINS_PER_LINE;
    size_t first = line * golden_ratio >> (64 - array->cache->chain_bits);
    struct page **chains = (void *)array->cache->chains.data;
    return &chains[first ^ number % CHAINS_PER_LINE];
}

static void chain_in(struct page *page)
{
    struct page **chain = chain_of(page->array, page->number);
    page->next = *chain;
    *chain = page;
}

static void chain_out(const struct page *page)
{
    struct page **link = chain_of(page->array, page->number);
    while (*link != page)
        link = &(*link)->next;
    *link = page->next;
}

static void grow_chains(struct page_cache *cache)
{
    struct region old = cache->chains;
    cache->chain_bits = old.data ? cache->chain_bits + 1 : FIRST_CHAIN_BITS;
    cache->chains = (struct region){0};
    region_grow(&cache->chains, sizeof(struct page *) << cache->chain_bits);
    struct page **chains = (void *)old.data;
    for (size_t i = 0; i < old.size / sizeof(struct page *); i++) {
        for (struct page *page = chains[i], *next; page; page = next) {
            next = page->next;
            chain_in(page);
        }
    }
    region_release(&old);
}

static void free_segment(struct page_segment *segment)
{
    if (segment)
        region_release(&segment->region);
    free(segment);
}

static size_t size_of(const struct page_cache *cache)
{
    return cache->trial.size + cache->main.size;
}

static void add_segment(struct page_cache *cache, struct page_queue *queue, size_t least_size)
{
    struct page_segment *segment = cache->spare ? cache->spare : memory_new(sizeof *segment);
    cache->spare = NULL;
    *segment = (struct page_segment){.region = segment->region};
    region_grow(&segment->region, least_size > SEGMENT_SIZE ? least_size : SEGMENT_SIZE);
    *(queue->back ? &queue->back->next : &queue->front) = segment;
    queue->back = segment;
    queue->size += segment->region.size;
    cache->segment_number++;
    *cache->is_full |= size_of(cache) > cache->size_limit;
}

/* Puts a page at the back of the queue. The caller fills its slots. */
static struct page *enqueue(struct page_queue *queue, struct paged_array *array, uint32_t number)
{
    struct page_cache *cache = array->cache;
    size_t padded_size = page_size(array) + TEXT_PADDING;
    if (!queue->back || queue->back->used + padded_size > queue->back->region.size)
        add_segment(cache, queue, padded_size);
    struct page *page = (void *)(queue->back->region.data + queue->back->used);
    queue->back->used += page_size(array);
    *page =
        (struct page){.array = array, .number = number, .segment_number = cache->segment_number};
    if (++cache->page_count >> (cache->chain_bits - 1))
        grow_chains(cache);
    chain_in(page);
    return page;
}

static void dequeue(const struct page *page)
{
    struct paged_array *array = page->array;
    size_t size = slots_size(array);
    chain_out(page);
    if (array->latest == page)
        array->latest = NULL;
    array->cache->page_count--;
    if (page->is_used) {
        struct page *copy = enqueue(&array->cache->main, array, page->number);
        copy->is_dirty = page->is_dirty;
        memcpy(copy->slots, page->slots, size);
    } else if (page->is_dirty) {
        paged_file_write(&array->pages, page->number, page->slots);
    }
}

static void prefetch_chain(const struct page *page)
{
    prefetch_line(chain_of(page->array, page->number));
}

static void prefetch_first_of_chain(const struct page *page)
{
    prefetch_line(*chain_of(page->array, page->number));
}

static ALWAYS_INLINE void for_each_page(const struct page_segment *segment,
                                        void (*visit)(const struct page *))
{
    for (size_t offset = 0; offset < segment->used;) {
        const struct page *page = (const void *)(segment->region.data + offset);
        offset += page_size(page->array);
        visit(page);
    }
}

void page_cache_shrink(struct page_cache *cache, size_t size)
{
    while (size_of(cache) > size) {
        bool is_trial_over = cache->trial.size > size / TRIAL_PART || !cache->main.size;
        struct page_queue *queue = is_trial_over ? &cache->trial : &cache->main;
        struct page_segment *segment = queue->front;
        queue->front = segment->next;
        queue->back = queue->front ? queue->back : NULL;
        for_each_page(segment, prefetch_chain);
        for_each_page(segment, prefetch_first_of_chain);
        for_each_page(segment, dequeue);
        queue->size -= segment->region.size;
        if (!cache->spare && size && segment->region.size == SEGMENT_SIZE)
            cache->spare = segment;
        else
            free_segment(segment);
    }
}

static void release_queue(const struct page_queue *queue)
{
    for (struct page_segment *segment = queue->front, *next; segment; segment = next) {
        next = segment->next;
        free_segment(segment);
    }
}

void page_cache_release(struct page_cache *cache)
{
    release_queue(&cache->trial);
    release_queue(&cache->main);
    free_segment(cache->spare);
    region_release(&cache->chains);
    *cache = (struct page_cache){0};
}

struct paged_array *paged_array_new(struct page_cache *cache, size_t slot_size, const char *folder)
{
    struct paged_array *array = memory_new(sizeof *array);
    *array = (struct paged_array){.cache = cache, .slot_size = slot_size};
    while (2 * slots_size(array) <= PAGE_SIZE_WANTED)
        array->page_bits++;
    paged_file_open(&array->pages, slots_size(array), folder);
    if (!cache->chains.data)
        grow_chains(cache);
    return array;
}

void paged_array_free(struct paged_array *array)
{
    if (array)
        paged_file_close(&array->pages);
    free(array);
}

static NEVER_INLINE struct page *read_page(struct paged_array *array, uint32_t number)
{
    struct page_cache *cache = array->cache;
    bool is_new = number >= array->first_new_page;
    if (is_new)
        array->first_new_page = number + 1;
    struct page *page = enqueue(is_new ? &cache->trial : &cache->main, array, number);
    paged_file_read(&array->pages, number, page->slots);
    return page;
}

static ALWAYS_INLINE struct page *find_page(struct paged_array *array, uint32_t number)
{
    if (array->latest && array->latest->number == number)
        return array->latest;
    struct page *page = *chain_of(array, number);
    while (page && (page->number != number || page->array != array))
        page = page->next;
    return array->latest = page ? page : read_page(array, number);
}

static ALWAYS_INLINE char *find_slot(struct paged_array *array, uint32_t id, bool is_edit)
{
    uint32_t number = id >> array->page_bits;
    struct page *page = find_page(array, number);
    /* The uses that come right after the first say nothing about how hot a page is. */
    page->is_used |= array->cache->segment_number - page->segment_number > 2;
    page->is_dirty |= is_edit;
    return page->slots + (id - (number << array->page_bits)) * array->slot_size;
}

NEVER_INLINE void paged_array_prefetch(const struct paged_array *array, uint32_t id)
{
    uint32_t number = id >> array->page_bits;
    const struct page *first = *chain_of(array, number);
    if (!first)
        return;
    prefetch_line(first);
    prefetch_line(first->slots + (id - (number << array->page_bits)) * array->slot_size);
}

NEVER_INLINE const void *paged_array_at(struct paged_array *array, uint32_t id)
{
    return find_slot(array, id, false);
}

NEVER_INLINE void *paged_array_edit(struct paged_array *array, uint32_t id)
{
    return find_slot(array, id, true);
}
