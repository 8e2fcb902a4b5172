/*
 * What the scanner remembers of recent rows: a tree of the members seen, each with the bytes that
 * led up to its value and the member that came next. When those bytes come again, one comparison
 * both validates them and tells whether the value is wanted.
 */
#pragma once

#include "value/value.h"
#include "json/fields.h"

enum {
    LAYOUT_HEAD_SIZE = 48,
    LAYOUT_SLOT_STEP = 4, /* there is room for this many values past the last */
    LAYOUT_BUCKETS = 1024
};

struct member {
    /* From after the `{` or `,` up to the value, as ` "name": `. The masks cover its first 16
     * bytes. */
    uint64_t masks[2];
    char head[LAYOUT_HEAD_SIZE];
    size_t head_size;
    bool needs_care;         /* its head is longer than the masks, or it has wanted children */
    struct value *target;    /* its slot, or a place that nobody reads */
    struct member *next;     /* the guess at what follows it */
    struct member *original; /* itself, unless it is another spelling of that member's head */
    struct member *respelled;
    struct member *first;    /* the guess at what starts its object */
    struct member *elements; /* stands for the elements of its array; made when first needed */
    struct member *wanted_child;
    struct member *wanted_sibling;

    bool was_seen;
    struct text name;
    struct text nearest_name; /* while it is wanted and unseen: the most similar name met */
    size_t nearest_distance;
    const struct member *parent;
    struct member *same_bucket;
};

struct layout {
    struct member root;
    struct member stranger; /* stands for any member that there was no room to remember */
    struct member **wanted; /* by slot */
    struct value *values;   /* by slot */
    struct value ignored;
    size_t slot_count;
    size_t member_count;
    size_t comparison_count; /* of names, for hints */
    struct member *buckets[LAYOUT_BUCKETS];
    struct member *recent[LAYOUT_BUCKETS]; /* see layout_recent() */
    struct arena arena;
    struct buffer decoded_name;
};

/* The layout must not move afterwards. */
void layout_init(struct layout *layout, const struct fields *fields);
void layout_release(struct layout *layout);

/* Gives the member with this name, or the stranger. */
struct member *layout_member(struct layout *layout, const struct member *parent, struct value name);
/* The same, and it remembers its head, which the scanner has validated. */
struct member *layout_learn(struct layout *layout, struct member *parent, struct value name,
                            struct text head);
struct member *layout_elements(struct layout *layout, struct member *array);

/* Sets the wanted fields below this member to NULL. */
void layout_clear_below(const struct member *parent);

/* Enough for a member that does not need care. */
static ALWAYS_INLINE bool layout_head_starts(const struct member *member, const char *at)
{
    uint64_t first = (text_load_word(at) & member->masks[0]) ^ text_load_word(member->head);
    uint64_t second =
        (text_load_word(at + 8) & member->masks[1]) ^ text_load_word(member->head + 8);
    return !(first | second);
}

static ALWAYS_INLINE bool layout_head_ends(const struct member *member, const char *at)
{
    /* A word may overlap the one before. */
    for (size_t end = member->head_size; end > sizeof member->masks; end -= 8) {
        if (text_load_word(at + end - 8) != text_load_word(member->head + end - 8))
            return false;
    }
    return true;
}

static inline bool layout_head_matches(const struct member *member, const char *at)
{
    return layout_head_starts(member, at) && layout_head_ends(member, at);
}

/* A second guess, for members that come in any order: the last one whose head began like this. */
static inline struct member **layout_recent(struct layout *layout, const struct member *parent,
                                            struct text start)
{
    const uint64_t odd_mixer = 0x9E3779B97F4A7C15;
    size_t size = start.size < 16 ? start.size : 16;
    uint64_t first = text_load_word(start.data) & text_word_mask(size, 0);
    uint64_t second = text_load_word(start.data + 8) & text_word_mask(size, 1);
    uint64_t hash = (first + (uintptr_t)parent + 3 * second + start.size) * odd_mixer;
    return &layout->recent[hash / (UINT64_MAX / LAYOUT_BUCKETS + 1)];
}
