/*
 * The shape cache: a fast path in front of the scanner. Rows from one producer differ mostly in
 * their values, so it learns the literal bytes between values (names and punctuation) and matches
 * them 16 at a time.
 *
 * It is a state machine. A state is the point before or after a member of the layout, and has a
 * list of transitions. A transition is some literal bytes and an action, such as "scan a string".
 *
 * A state determines which brackets are open. So a row that has only known bytes between valid
 * values is valid JSON, even if no earlier row took the same path.
 */
#pragma once

#include "json/layout.h"

/* What the scanner does after a transition's bytes match. */
enum shape_action {
    SHAPE_STRING,   /* the bytes end with the opening quote */
    SHAPE_FRACTION, /* any number, where the first one seen had a point */
    SHAPE_NUMBER,
    SHAPE_LONG_STRING, /* any string, where the first one seen was long */
    SHAPE_NULL,        /* the bytes end with the word */
    SHAPE_ANY,         /* scan a value without the cache */
    SHAPE_OPEN,        /* record the start of a wanted array or object */
    SHAPE_CLOSE,       /* record its end; the bytes end with the bracket */
    SHAPE_SKIP,        /* nothing: they end with a null that is not wanted */
    SHAPE_MORE_BYTES,
    SHAPE_END,
};

/* The masks may cover one byte past `size`, so that no text matches two transitions of a state. */
struct shape_transition {
    uint64_t words[2];
    uint64_t masks[2];
    struct shape_transition *next;        /* the transitions of the next state */
    struct shape_transition *alternative; /* NULL in the sentinel that ends each list */
    union {
        struct value *target;
        struct member *member; /* for SHAPE_ANY */
    };
    uint32_t size;
    uint8_t action; /* enum shape_action */
    uint8_t depth;  /* for SHAPE_ANY */
};

/* A zeroed cache is empty. */
struct shape_cache {
    int credit; /* the cache is used while this is positive; if negative, it counts rows up to 0 */
    struct shape_transition *start;
    size_t transition_count;
    unsigned generation; /* counts resets, which invalidate the states in the layout */
    struct arena arena;
};

void shape_cache_release(struct shape_cache *cache);

/* Call it for each valid object that the cache missed. It may learn the object's shape. */
void shape_cache_record_miss(struct shape_cache *cache, struct layout *layout, struct text object);

static inline void shape_cache_record_hit(struct shape_cache *cache)
{
    const int most_credit = 256;
    cache->credit += cache->credit < most_credit;
}

static ALWAYS_INLINE bool shape_transition_matches(const struct shape_transition *transition,
                                                   const char *at)
{
    return (text_load_word(at) & transition->masks[0]) == transition->words[0] &&
           (text_load_word(at + 8) & transition->masks[1]) == transition->words[1];
}
