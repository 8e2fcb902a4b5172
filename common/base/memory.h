/* Allocation that cannot fail: when memory runs out, the process says so and exits with 1. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/compiler.h"

_Noreturn void memory_exhausted(void);

/* These are released with free(). */
void *memory_new(size_t size); /* zeroed */
void *memory_resize(void *memory, size_t size);
char *memory_copy_string(const char *text, size_t size);
char *memory_format(const char *format, ...) PRINTF_LIKE(1);

/* Returns `array` with room for one item after its `count`. It must only ever grow this way. */
void *memory_grow_array(void *array, size_t count, size_t item_size);

/* Zeroed memory for state. It grows without copying and, once large, sits on huge pages. */
struct region {
    char *data;
    size_t size;
    bool has_holes;         /* see region_discard() */
    size_t prefaulted_size; /* see region_prefault() */
};

/* Makes the region at least `size` bytes long. Its data may move. */
void region_grow(struct region *region, size_t size);
void region_release(struct region *region);

/* Has an idle thread touch the huge page after the first `used_size` bytes, if the region has it.
 */
void region_prefault(struct region *region, size_t used_size);

/* The memory that the region takes when this much of its start is in use. */
size_t region_size_of_prefix(const struct region *region, size_t size);

/*
 * Gives back the pages that lie wholly between two offsets; they read as zeros from then on. The
 * region leaves huge pages, which would fill the holes again, until region_refill().
 */
void region_discard(struct region *region, size_t start, size_t end);
void region_avoid_huge_pages(struct region *region);
void region_refill(struct region *region);
