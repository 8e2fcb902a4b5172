#include "write/key_sketch.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "state/description.h"

enum {
    REGISTER_BITS = 14
};

struct mark {
    uint32_t id;
    uint8_t rank;
};

/* The hash is saved, so it has no seed. */
static struct mark mark_of(struct text key)
{
    uint64_t hash = XXH3_64bits(key.data, key.size);
    return (struct mark){
        .id = 1 + (uint32_t)(hash % (1 << REGISTER_BITS)),
        .rank = (uint8_t)(1 + __builtin_clzll(hash | 1 << REGISTER_BITS)),
    };
}

static uint8_t rank_at(const struct key_sketch *sketch, uint32_t id)
{
    if (id > sketch->registers->counts.last_id)
        return 0;
    return *(const uint8_t *)slab_at(sketch->registers, id);
}

static void raise_to(const struct key_sketch *sketch, struct mark mark)
{
    if (mark.rank <= rank_at(sketch, mark.id))
        return;
    slab_extend_to(sketch->registers, mark.id);
    *(uint8_t *)slab_edit(sketch->registers, mark.id) = mark.rank;
}

void key_sketch_init(struct key_sketch *sketch, struct store *store)
{
    sketch->registers = store_add_side_slab(store, sizeof(uint8_t));
    slab_describe(sketch->registers, "history.keys", &uint8_layout);
}

void key_sketch_add(const struct key_sketch *sketch, struct text key)
{
    raise_to(sketch, mark_of(key));
}

void key_sketch_merge(const struct key_sketch *sketch, const struct key_sketch *from)
{
    for (uint32_t id = 1; id <= from->registers->counts.last_id; id++)
        raise_to(sketch, (struct mark){id, rank_at(from, id)});
}

bool key_sketch_lacks(const struct key_sketch *sketch, struct text key)
{
    struct mark mark = mark_of(key);
    return mark.rank > rank_at(sketch, mark.id);
}
