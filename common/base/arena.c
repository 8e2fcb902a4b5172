#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

enum {
    FIRST_BLOCK_SIZE = 4000
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    char data[];
};

static void start_block(struct arena *arena, struct arena_block *block)
{
    *arena = (struct arena){.next = block->data, .room = block->size, .blocks = block};
}

NEVER_INLINE void arena_add_block(struct arena *arena, size_t size)
{
    size += arena->blocks ? 2 * arena->blocks->size : FIRST_BLOCK_SIZE;
    struct arena_block *block = memory_resize(NULL, sizeof *block + size + TEXT_PADDING);
    block->older = arena->blocks;
    block->size = size;
    start_block(arena, block);
}

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
}

NEVER_INLINE void arena_reset(struct arena *arena)
{
    struct arena_block *largest = arena->blocks;
    if (!largest)
        return;
    free_blocks(largest->older);
    largest->older = NULL;
    start_block(arena, largest);
}

void arena_rewind(struct arena *arena, struct arena mark)
{
    if (arena->blocks == mark.blocks)
        *arena = mark;
    else
        start_block(arena, arena->blocks);
}

void arena_release(struct arena *arena)
{
    free_blocks(arena->blocks);
    *arena = (struct arena){0};
}

/* The room doubles at each power of two. */
void *arena_grow_array(struct arena *arena, void *array, size_t count, size_t item_size)
{
    if (count & (count - 1))
        return array;
    void *grown = arena_alloc(arena, (count ? 2 * count : 1) * item_size);
    return count ? memcpy(grown, array, count * item_size) : grown;
}

const char *arena_printf(struct arena *arena, const char *format, ...)
{
    char *printed;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&printed, format, arguments);
    va_end(arguments);
    if (size < 0)
        memory_exhausted();
    struct text copy = arena_copy(arena, (struct text){printed, (size_t)size});
    free(printed);
    return copy.data;
}
