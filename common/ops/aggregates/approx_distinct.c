/*
 * approx_count_distinct, by a theta sketch: a group keeps the hashes below a threshold, and scales
 * their number by the share of all hashes that lie there. Only facts lower the threshold. Changes
 * are all kept, since retractions could otherwise leave too small a sample.
 */
#include <math.h>

#include "ops/aggregates/multiset.h"

enum {
    MOST_HASHES = 8192 /* the standard error is 1 / sqrt of this: 1.1% */
};

struct sketch {
    uint64_t threshold; /* 0 while every hash is kept */
    uint32_t hashes;    /* a heap with the greatest on top; unordered while there is no threshold */
    uint32_t size;
};

static const struct slot_layout sketch_layout =
    SLOT_LAYOUT(struct sketch, SLOT_FIELD(struct sketch, threshold),
                SLOT_FIELD(struct sketch, hashes), SLOT_FIELD(struct sketch, size));

static bool init(struct aggregate *aggregate, struct value parameter, struct error *error)
{
    (void)parameter;
    (void)error;
    aggregate->own = arena_new(aggregate->arena, sizeof(struct multiset));
    multiset_init(aggregate->own, aggregate);
    aggregate->is_distinct = aggregate->lists_distinct = false;
    return true;
}

/* FNV-1a, then SplitMix64's finalizer. Saved state holds these, so they must never change. */
static uint64_t stable_hash(struct text key)
{
    uint64_t hash = 0xCBF29CE484222325;
    for (size_t i = 0; i < key.size; i++)
        hash = (hash ^ (unsigned char)key.data[i]) * 0x100000001B3;
    hash = (hash ^ hash >> 30) * 0xBF58476D1CE4E5B9;
    hash = (hash ^ hash >> 27) * 0x94D049BB133111EB;
    return hash ^ hash >> 31;
}

/* Big-endian, so that keys sort as their hashes do. */
static struct probe key_of(uint64_t hash)
{
    struct probe key;
    probe_init_integer(&key, (int64_t)__builtin_bswap64(hash));
    return key;
}

static void replace_key(struct probe *key)
{
    *key = key_of(stable_hash(probe_key(key)));
}

static uint64_t hash_in(const struct blob *key)
{
    return __builtin_bswap64(key->words[0]);
}

static uint64_t hash_at(const struct multiset *set, uint32_t id)
{
    return hash_in(&multiset_at(set, id)->entry.key);
}

static bool is_sampled(const struct sketch *sketch, uint64_t hash)
{
    return !sketch->threshold || hash < sketch->threshold;
}

static void remove_hash(const struct multiset *set, struct sketch *sketch, uint32_t id)
{
    heap_remove(&set->greatest_first, &sketch->hashes, id);
    table_remove(&set->values, id);
    sketch->size--;
}

static void order_hashes(const struct multiset *set, struct sketch *sketch)
{
    if (!sketch->threshold)
        heap_restore_order(&set->greatest_first, &sketch->hashes);
}

/* The hashes must be in order. */
static void lower_threshold(const struct multiset *set, struct sketch *sketch, uint64_t threshold)
{
    sketch->threshold = threshold;
    while (sketch->hashes && !is_sampled(sketch, hash_at(set, sketch->hashes)))
        remove_hash(set, sketch, sketch->hashes);
}

static bool add_hash(const struct multiset *set, struct accumulator accumulator, uint64_t hash,
                     bool is_fact)
{
    struct sketch *sketch = accumulator.state;
    if (!is_sampled(sketch, hash))
        return false;
    struct probe key = key_of(hash);
    uint32_t id = multiset_add(set, accumulator.group, &key, 1, is_fact);
    if (multiset_at(set, id)->count > 1)
        return false;
    if (sketch->threshold)
        heap_add(&set->greatest_first, &sketch->hashes, id);
    else
        heap_add_unordered(&set->greatest_first, &sketch->hashes, id);
    if (++sketch->size > MOST_HASHES && is_fact) {
        order_hashes(set, sketch);
        lower_threshold(set, sketch, hash_at(set, sketch->hashes));
    }
    return true;
}

static bool add(const struct aggregate *aggregate, struct accumulator accumulator,
                const struct operand *operand, bool is_fact)
{
    return add_hash(aggregate->own, accumulator, hash_in(&operand->key.image), is_fact);
}

static bool retract(const struct aggregate *aggregate, struct accumulator accumulator,
                    const struct operand *operand)
{
    const struct multiset *set = aggregate->own;
    if (!is_sampled(accumulator.state, hash_in(&operand->key.image)))
        return true;
    uint32_t id = multiset_retract(set, accumulator.group, &operand->key, 1);
    if (id && !multiset_at(set, id)->count)
        remove_hash(set, accumulator.state, id);
    return id != NO_ID;
}

static void merge(const struct aggregate *aggregate, struct accumulator into,
                  struct accumulator from)
{
    const struct multiset *set = aggregate->own;
    const struct sketch *other = from.state;
    if (other->threshold && is_sampled(into.state, other->threshold)) {
        order_hashes(set, into.state);
        lower_threshold(set, into.state, other->threshold);
    }
    struct arena arena = {0};
    const uint32_t *ids = multiset_list(set, other->hashes, other->size, &arena);
    for (size_t i = 0; i < other->size; i++)
        add_hash(set, into, hash_at(set, ids[i]), true);
    arena_release(&arena);
}

static struct value result(const struct aggregate *aggregate, struct accumulator accumulator,
                           const struct eval *eval)
{
    (void)aggregate;
    (void)eval;
    const struct sketch *sketch = accumulator.state;
    if (!sketch->threshold)
        return value_integer(sketch->size);
    return value_integer(llround(sketch->size * 0x1p64 / (double)sketch->threshold));
}

static void clear(const struct aggregate *aggregate, struct accumulator accumulator)
{
    multiset_clear(aggregate->own, &((struct sketch *)accumulator.state)->hashes);
}

const struct aggregate_function approx_distinct_aggregates[] = {
    {"approx_count_distinct", RETURNS_DISTINCT_COUNT, .key_use = KEY_ALWAYS, .most_arguments = 1,
     .state = &sketch_layout, .init = init, .replace_key = replace_key, .add = add,
     .retract = retract, .merge = merge, .result = result, .clear = clear},
    {0},
};
