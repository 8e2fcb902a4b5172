#include "state/probe.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A random secret, where a mere seed would leave some collisions that hold for every seed. */
static unsigned char secret[XXH3_SECRET_SIZE_MIN];

static __attribute__((constructor)) void draw_secret(void)
{
    arc4random_buf(secret, sizeof secret);
}

static inline uint32_t narrow(uint64_t hash)
{
    return (uint32_t)hash | 1;
}

uint32_t probe_hash(struct text text)
{
    return narrow(XXH3_64bits_withSecret(text.data, text.size, secret, sizeof secret));
}

/* A fixed length spares the hash its branches on the length. */
static ALWAYS_INLINE void init_short(struct probe *probe, struct blob image)
{
    probe->image = image;
    probe->hash = narrow(XXH3_64bits_withSecret(&image, sizeof image, secret, sizeof secret));
}

static NEVER_INLINE void init_long(struct probe *probe, struct text key, struct arena *arena)
{
    probe->image = (struct blob){.outside.size = (uint32_t)key.size};
    probe->image.inside.size = BLOB_IS_OUTSIDE;
    probe->long_key = arena ? arena_copy(arena, key).data : key.data;
    probe->hash = probe_hash(key);
}

void probe_init(struct probe *probe, struct text key, struct arena *arena)
{
    if (key.size > BLOB_INLINE_SIZE)
        init_long(probe, key, arena);
    else
        init_short(probe, key.size ? blob_inline(key) : (struct blob){0});
}

void probe_init_integer(struct probe *probe, int64_t key)
{
    struct blob image = {.words = {(uint64_t)key, 0}};
    image.inside.size = sizeof key;
    init_short(probe, image);
}
