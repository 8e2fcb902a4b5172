#include "json/shape_cache.h"

#include "value/nested.h"
#include "value/number/decimal.h"
#include "json/scanner.h"

enum {
    FIRST_CREDIT = 16,
    MISS_COST = 4, /* a miss wastes about what this many hits save */
    BACKOFF_ROWS = 4096,
    LONG_STRING_SIZE = 40,

    /* Past these, the full scan is as fast. */
    MOST_TRANSITIONS = 2048,
    MOST_ALTERNATIVES = 16,
    MOST_DEPTH = 8,

    /* Masks for the byte after a transition's own */
    PEEK_NONE = 0,
    PEEK_DIGIT = 0xF0,
    PEEK_BYTE = 0xFF,
};

/* A walk through one valid row, which adds the transitions that are missing. */
struct learner {
    struct shape_cache *cache;
    struct layout *layout;
    struct shape_transition *transitions; /* of the current state */
    const char *at;
    bool has_marked_irregular;
};

static struct shape_transition *new_sentinel(struct shape_cache *cache)
{
    struct shape_transition *transition = arena_alloc(&cache->arena, sizeof *transition);
    *transition =
        (struct shape_transition){.words = {1}}; /* with empty masks, that matches nothing */
    cache->transition_count++;
    return transition;
}

static void reset(struct shape_cache *cache)
{
    arena_reset(&cache->arena);
    cache->transition_count = 0;
    cache->generation++;
    cache->start = new_sentinel(cache);
}

void shape_cache_release(struct shape_cache *cache)
{
    arena_release(&cache->arena);
}

static struct shape_transition *transitions_of(struct shape_cache *cache, struct shape_state *state)
{
    if (state->generation != cache->generation)
        *state = (struct shape_state){new_sentinel(cache), cache->generation};
    return state->transitions;
}

/* Follows this transition from the current state, and adds it there first if it is new. */
static bool follow_or_add(struct learner *learner, struct shape_transition wanted,
                          unsigned char peek)
{
    unsigned char *masks = memset(wanted.masks, 0xFF, wanted.size);
    if (peek)
        masks[wanted.size] = peek;
    wanted.words[0] = text_load_word(learner->at) & wanted.masks[0];
    wanted.words[1] = text_load_word(learner->at + 8) & wanted.masks[1];

    struct shape_cache *cache = learner->cache;
    struct shape_transition *transition = learner->transitions;
    size_t passed_count = 0;
    for (; transition->alternative && !shape_transition_matches(transition, learner->at);
         transition = transition->alternative)
        passed_count++;
    if (!transition->alternative) {
        if (passed_count == MOST_ALTERNATIVES || cache->transition_count >= MOST_TRANSITIONS)
            return false;
        *transition = wanted;
        transition->alternative = new_sentinel(cache);
        if (transition->action == SHAPE_MORE_BYTES)
            transition->next = new_sentinel(cache);
    }
    learner->transitions = transition->next;
    learner->at += wanted.size;
    return true;
}

/* Covers the bytes up to `end`, with as many transitions before the last as that takes. */
static bool follow_bytes(struct learner *learner, const char *end, struct shape_transition last,
                         unsigned char peek)
{
    const struct shape_transition full = {.size = sizeof full.words, .action = SHAPE_MORE_BYTES};
    while (end - learner->at + (peek != PEEK_NONE) > full.size) {
        if (!follow_or_add(learner, full, PEEK_NONE))
            return false;
    }
    last.size = (uint32_t)(end - learner->at);
    return follow_or_add(learner, last, peek);
}

static bool learn_value(struct learner *learner, struct member *member, struct value value,
                        const char *end, unsigned depth);

static bool learn_contents(struct learner *learner, struct member *parent, struct value container,
                           unsigned depth)
{
    struct layout *layout = learner->layout;
    struct nested_cursor cursor = nested_open(container.text);
    struct value name;
    struct value value;
    bool is_object = container.type == VALUE_OBJECT;
    while (is_object ? nested_next_member(&cursor, &name, &value)
                     : nested_next_element(&cursor, &value)) {
        struct member *member =
            is_object ? layout_member(layout, parent, name) : layout_elements(layout, parent);
        /* The untracked member is shared by many objects, so it cannot be a state. */
        if (member == &layout->untracked || !learn_value(learner, member, value, cursor.at, depth))
            return false;
    }
    return true;
}

static bool learn_container(struct learner *learner, struct member *member, struct value container,
                            unsigned depth)
{
    if (member->target == &learner->layout->ignored)
        return learn_contents(learner, member, container, depth);
    struct shape_transition open = {
        .next = transitions_of(learner->cache, &member->before),
        .target = member->target,
        .action = SHAPE_OPEN,
    };
    struct shape_transition close = {
        .next = transitions_of(learner->cache, &member->after),
        .target = member->target,
        .action = SHAPE_CLOSE,
    };
    return follow_bytes(learner, container.text, open, PEEK_BYTE) &&
           learn_contents(learner, member, container, depth) &&
           follow_bytes(learner, text_end(value_text(container)), close, PEEK_NONE);
}

static bool learn_whole_value(struct learner *learner, struct member *member, const char *start,
                              const char *end, unsigned depth)
{
    struct shape_transition transition = {
        .next = transitions_of(learner->cache, &member->after),
        .target = member->target,
    };
    /* Only the full scan clears the children of an earlier member of the same name. */
    if (*start == '"' && !member->wanted_bits) {
        transition.action = end - start > LONG_STRING_SIZE ? SHAPE_LONG_STRING : SHAPE_STRING;
        return follow_bytes(learner, start + 1, transition, PEEK_NONE);
    }
    if (text_is_digit(*start) && !member->wanted_bits) {
        transition.action = *decimal_skip_digits(start) == '.' ? SHAPE_FRACTION : SHAPE_NUMBER;
        return follow_bytes(learner, start, transition, PEEK_DIGIT);
    }
    if (*start == 'n') {
        transition.action = member->target == &learner->layout->ignored ? SHAPE_SKIP : SHAPE_NULL;
        return follow_bytes(learner, start + SCANNER_NULL_SIZE, transition, PEEK_NONE);
    }
    transition.action = SHAPE_ANY;
    transition.member = member;
    transition.depth = (uint8_t)depth;
    return follow_bytes(learner, start, transition, text_is_digit(*start) ? PEEK_DIGIT : PEEK_BYTE);
}

static bool learn_value(struct learner *learner, struct member *member, struct value value,
                        const char *end, unsigned depth)
{
    if (!value_is_nested(value) || member->is_irregular || depth == MOST_DEPTH) {
        bool is_learnt =
            learn_whole_value(learner, member, end - nested_json(value).size, end, depth);
        learner->at = end;
        return is_learnt;
    }
    if (learn_container(learner, member, value, depth + 1))
        return true;
    member->is_irregular = !learner->has_marked_irregular;
    learner->has_marked_irregular = true;
    return false;
}

/* Returns whether the cache has gained transitions. */
static bool learn(struct shape_cache *cache, struct layout *layout, struct text object)
{
    /* A cached line end would escape the scanner's checks for line ends. */
    if (memchr(object.data, '\n', object.size) || memchr(object.data, '\r', object.size))
        return false;
    size_t earlier_count = cache->transition_count;
    struct learner learner = {cache, layout, cache->start, object.data, false};
    const struct shape_transition last = {.action = SHAPE_END};
    if (learn_contents(&learner, &layout->root, value_of_text(VALUE_OBJECT, object), 1) &&
        follow_bytes(&learner, text_end(object), last, PEEK_NONE))
        return cache->transition_count > earlier_count;
    /* The transitions into an irregular member would shadow the one that scans it whole. */
    if (learner.has_marked_irregular)
        reset(cache);
    return false;
}

void shape_cache_record_miss(struct shape_cache *cache, struct layout *layout, struct text object)
{
    if (cache->credit < 0) {
        cache->credit++;
        return;
    }
    if (cache->credit == 0) {
        reset(cache);
        cache->credit = FIRST_CREDIT;
    }
    if (!learn(cache, layout, object))
        cache->credit = cache->credit > MISS_COST ? cache->credit - MISS_COST : -BACKOFF_ROWS;
}
