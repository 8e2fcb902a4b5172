/* A key made ready for a table lookup, which is work that any thread can do in advance. */
#pragma once

#include "base/arena.h"
#include "state/blob.h"

struct probe {
    struct blob image; /* a short key exactly as tables store it; of a long one, just the size */
    const char *long_key;
    uint32_t hash;
};

/* Never 0. Seeded afresh in each process, so that no input can be built to collide. */
uint32_t probe_hash(struct text text);

/* The key is padded. A long one is copied to the arena, if there is one, and otherwise borrowed. */
void probe_init(struct probe *probe, struct text key, struct arena *arena);

/* For a key that is a number. */
void probe_init_integer(struct probe *probe, int64_t key);

/* Padded. */
static inline struct text probe_key(const struct probe *probe)
{
    if (blob_is_inline(&probe->image))
        return blob_inline_text(&probe->image);
    return (struct text){probe->long_key, probe->image.outside.size};
}

static inline bool probe_matches(const struct probe *probe, const struct store *store,
                                 const struct blob *blob)
{
    if (LIKELY(blob_is_inline(&probe->image)))
        return probe->image.words[0] == blob->words[0] && probe->image.words[1] == blob->words[1];
    return text_equal(probe_key(probe), blob_text(store, blob));
}

static inline bool probe_equal(const struct probe *a, const struct probe *b)
{
    return a->hash == b->hash && text_equal_padded(probe_key(a), probe_key(b));
}

static inline void probe_store(const struct probe *probe, struct store *store, struct blob *blob)
{
    if (blob_is_inline(&probe->image) && blob_is_inline(blob))
        *blob = probe->image;
    else
        blob_set(store, blob, probe_key(probe));
}
