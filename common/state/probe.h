/* A key made ready for a table lookup, which is work that any thread can do in advance. */
#pragma once

#include "base/arena.h"
#include "state/blob.h"

struct probe {
    struct blob image; /* a short key exactly as tables store it; of a long one, just the size */
    const char *long_key;
    uint32_t hash;
};

/* Seeded afresh in each process, so that no input can be built to collide. */
uint32_t probe_hash(struct text text);

/* The key is padded. A long one is copied to the arena, if there is one, and otherwise borrowed. */
void probe_init(struct probe *probe, struct text key, struct arena *arena);

/* Padded. */
static inline struct text probe_key(const struct probe *probe)
{
    if (blob_is_inline(&probe->image))
        return blob_inline_text(&probe->image);
    return (struct text){probe->long_key, probe->image.outside.size};
}
