#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/log.h"
#include "base/prefault.h"

enum {
    CACHE_LINE_PAIR = 128, /* processors fetch lines two at a time */
    SMALL_PAGE = 4096,
    HUGE_PAGE = 2 << 20
};

_Noreturn void memory_exhausted(void)
{
    log_line("out of memory");
    _exit(EXIT_FAILURE);
}

static void *checked(void *memory)
{
    if (!memory)
        memory_exhausted();
    return memory;
}

/* On cache lines of its own, to avoid false sharing between threads. */
void *memory_new(size_t size)
{
    size_t whole_lines = (size / CACHE_LINE_PAIR + 1) * CACHE_LINE_PAIR;
    return memset(checked(aligned_alloc(CACHE_LINE_PAIR, whole_lines)), 0, size);
}

void *memory_resize(void *memory, size_t size)
{
    return checked(realloc(memory, size ? size : 1));
}

char *memory_copy_string(const char *text, size_t size)
{
    return memcpy(memory_new(size + 1), size ? text : "", size);
}

char *memory_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(size < 0 ? NULL : text);
}

void *memory_grow_array(void *array, size_t count, size_t item_size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if (count & (count - 1))
        return array;
    return memory_resize(array, (count ? 2 * count : 1) * item_size);
}

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static size_t page_size_for(size_t region_size)
{
    return region_size >= HUGE_PAGE / 2 ? HUGE_PAGE : SMALL_PAGE;
}

void region_grow(struct region *region, size_t size)
{
    if (size <= region->size)
        return;
    size = round_up(size, page_size_for(size));

    prefault_cancel(region->data, region->size);
    void *data = region->data
                     ? mremap(region->data, region->size, size, MREMAP_MAYMOVE)
                     : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        memory_exhausted();
    *region = (struct region){.data = data, .size = size};
    region_refill(region);
}

void region_prefault(struct region *region, size_t used_size)
{
    size_t start = round_up(used_size, HUGE_PAGE);
    if (start >= region->prefaulted_size && start < region->size && !region->has_holes &&
        prefault_request(region->data + start, HUGE_PAGE))
        region->prefaulted_size = start + HUGE_PAGE;
}

size_t region_size_of_prefix(const struct region *region, size_t size)
{
    size = round_up(size, page_size_for(region->size));
    return size < region->size ? size : region->size;
}

void region_avoid_huge_pages(struct region *region)
{
    prefault_cancel(region->data, region->size);
    if (!region->has_holes)
        madvise(region->data, region->size, MADV_NOHUGEPAGE);
    region->has_holes = true;
}

void region_discard(struct region *region, size_t start, size_t end)
{
    size_t page = (size_t)getpagesize();
    start = round_up(start, page);
    end -= end % page;
    if (start >= end)
        return;
    region_avoid_huge_pages(region);
    madvise(region->data + start, end - start, MADV_DONTNEED);
}

void region_refill(struct region *region)
{
    if (page_size_for(region->size) == HUGE_PAGE)
        madvise(region->data, region->size, MADV_HUGEPAGE);
    region->has_holes = false;
}

void region_release(struct region *region)
{
    prefault_cancel(region->data, region->size);
    if (region->data)
        munmap(region->data, region->size);
    *region = (struct region){0};
}
