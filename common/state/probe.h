/* A lookup key with its hash. It refers to no state, so any thread can build it in advance. */
#pragma once

#include "base/arena.h"
#include "state/blob.h"
#include "value/key_pack.h"

struct probe {
    struct blob image; /* a short key exactly as tables store it; of a long one, just the size */
    const char *long_key;
    uint32_t hash;
};

/* Never 0. Seeded afresh in each process, so that no input can be built to collide. */
uint32_t probe_hash(struct text text);

/* The key is padded. A long one is copied to the arena, if there is one, and otherwise borrowed. */
void probe_init(struct probe *probe, struct text key, struct arena *arena);

/* For a key that is only compared. */
void probe_init_unhashed(struct probe *probe, struct text key, struct arena *arena);

uint32_t probe_hash_inline(uint64_t first, uint64_t second);

static ALWAYS_INLINE void probe_init_packed(struct probe *probe, struct packed_key key,
                                            bool is_hashed)
{
    uint64_t first = (uint64_t)key.bytes;
    uint64_t second = (uint64_t)(key.bytes >> 64) | (uint64_t)key.size << 56;
    probe->image.words[0] = first;
    probe->image.words[1] = second;
    if (is_hashed)
        probe->hash = probe_hash_inline(first, second);
}

/* For a key that is a number. */
static inline void probe_init_integer(struct probe *probe, int64_t key)
{
    probe_init_packed(probe, (struct packed_key){(uint64_t)key, sizeof key, true}, true);
}

/* For a key that stands for a longer text: as much of its 128-bit hash as a slot holds. */
static inline void probe_init_digest(struct probe *probe, uint64_t high, uint64_t low)
{
    unsigned __int128 bytes =
        ((unsigned __int128)high << 64 | low) & key_low_bytes(KEY_PACKED_SIZE);
    probe_init_packed(probe, (struct packed_key){bytes, KEY_PACKED_SIZE, true}, true);
}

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

/* Orders by bytes. */
static inline int probe_compare(const struct probe *probe, const struct store *store,
                                const struct blob *blob)
{
    if (LIKELY(blob_is_inline(&probe->image) && blob_is_inline(blob)))
        return blob_compare_inline(&probe->image, blob);
    return text_compare_padded(probe_key(probe), blob_text(store, blob));
}

static inline bool probe_equal(const struct probe *a, const struct probe *b)
{
    return a->image.words[0] == b->image.words[0] && a->image.words[1] == b->image.words[1] &&
           (blob_is_inline(&a->image) || text_equal(probe_key(a), probe_key(b)));
}

static inline void probe_store(const struct probe *probe, struct store *store, struct blob *blob)
{
    if (blob_is_inline(&probe->image) && blob_is_inline(blob))
        *blob = probe->image;
    else
        blob_set(store, blob, probe_key(probe));
}
