#include "state/heap.h"

const struct slot_layout heap_links_layout =
    SLOT_LAYOUT(struct heap_links, SLOT_FIELD(struct heap_links, next),
                SLOT_FIELD(struct heap_links, previous), SLOT_FIELD(struct heap_links, child));

static inline const struct heap_links *links_at(const struct heap_kind *kind, uint32_t id)
{
    return (const void *)((const char *)slab_at(kind->slab, id) + kind->offset);
}

static inline struct heap_links *edit_links(const struct heap_kind *kind, uint32_t id)
{
    return (void *)((char *)slab_edit(kind->slab, id) + kind->offset);
}

/* Melds two heaps, and returns the new top. The sibling links of a top are unused. */
static inline uint32_t meld(const struct heap_kind *kind, uint32_t a, uint32_t b)
{
    if (!a || !b)
        return a | b;
    int order = kind->compare(kind->slab->store, slab_at(kind->slab, a), slab_at(kind->slab, b));
    bool is_b_on_top = kind->has_greatest_on_top ? order < 0 : order > 0;
    uint32_t top = is_b_on_top ? b : a;
    uint32_t below = is_b_on_top ? a : b;

    struct heap_links *top_links = edit_links(kind, top);
    struct heap_links *below_links = edit_links(kind, below);
    below_links->next = top_links->child;
    below_links->previous = top;
    if (top_links->child)
        edit_links(kind, top_links->child)->previous = below;
    top_links->child = below;
    return top;
}

/* Melds siblings in pairs from the left, and then the pairs from the right. */
static uint32_t meld_siblings(const struct heap_kind *kind, uint32_t first)
{
    uint32_t pairs = NO_ID;
    while (first) {
        uint32_t second = links_at(kind, first)->next;
        uint32_t rest = second ? links_at(kind, second)->next : NO_ID;
        uint32_t pair = meld(kind, first, second);
        edit_links(kind, pair)->next = pairs;
        pairs = pair;
        first = rest;
    }
    uint32_t top = NO_ID;
    while (pairs) {
        uint32_t rest = links_at(kind, pairs)->next;
        top = meld(kind, top, pairs);
        pairs = rest;
    }
    return top;
}

void heap_add(const struct heap_kind *kind, uint32_t *heap, uint32_t id)
{
    *edit_links(kind, id) = (struct heap_links){0};
    *heap = meld(kind, *heap, id);
}

void heap_remove(const struct heap_kind *kind, uint32_t *heap, uint32_t id)
{
    struct heap_links links = *links_at(kind, id);
    uint32_t children = meld_siblings(kind, links.child);
    if (id == *heap) {
        *heap = children;
        return;
    }
    struct heap_links *previous = edit_links(kind, links.previous);
    if (previous->child == id)
        previous->child = links.next;
    else
        previous->next = links.next;
    if (links.next)
        edit_links(kind, links.next)->previous = links.previous;
    *heap = meld(kind, *heap, children);
}

void heap_add_unordered(const struct heap_kind *kind, uint32_t *heap, uint32_t id)
{
    *edit_links(kind, id) = (struct heap_links){.child = *heap};
    if (*heap) {
        struct heap_links *below = edit_links(kind, *heap);
        below->next = NO_ID;
        below->previous = id;
    }
    *heap = id;
}

void heap_restore_order(const struct heap_kind *kind, uint32_t *heap)
{
    uint32_t ordered = NO_ID;
    for (uint32_t id; (id = heap_pop_any(kind, heap));)
        heap_add(kind, &ordered, id);
    *heap = ordered;
}

void heap_prefetch_around(const struct heap_kind *kind, uint32_t id)
{
    const struct heap_links *links = links_at(kind, id);
    slab_prefetch(kind->slab, links->next);
    slab_prefetch(kind->slab, links->previous);
    if (links->child)
        slab_prefetch(kind->slab, links->child);
}

uint32_t heap_pop_any(const struct heap_kind *kind, uint32_t *heap)
{
    uint32_t id = *heap;
    if (!id)
        return NO_ID;
    struct heap_links *links = edit_links(kind, id);
    if (!links->child) {
        *heap = NO_ID;
        return id;
    }
    /* Grandchildren are lifted to stand before their parent, until the first child has none. */
    uint32_t child = links->child;
    while (links_at(kind, child)->child) {
        struct heap_links *parent = edit_links(kind, child);
        uint32_t grandchild = parent->child;
        struct heap_links *lifted = edit_links(kind, grandchild);
        parent->child = lifted->next;
        lifted->next = child;
        child = grandchild;
    }
    links->child = links_at(kind, child)->next;
    return child;
}
