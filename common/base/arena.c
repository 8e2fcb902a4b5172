#include "base/arena.h"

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

void arena_add_block(struct arena *arena, size_t size)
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

void arena_reset(struct arena *arena)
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
