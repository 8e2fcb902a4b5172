#include "json/shortcut.h"

#include "value/nested.h"

enum {
    FIRST_CREDIT = 16,
    MISS_COST = 4, /* a miss wastes about what this many hits save */
    REST_ROWS = 512,
};

/* Gives the last of the steps that the bytes take, or NULL if there is no room. */
static struct shortcut_step *add_steps(struct shortcut *shortcut, size_t *count, struct text bytes)
{
    struct shortcut_step *step;
    do {
        if (*count == SHORTCUT_MOST_STEPS)
            return NULL;
        size_t size = bytes.size < SHORTCUT_JOINT_SIZE ? bytes.size : SHORTCUT_JOINT_SIZE;
        step = &shortcut->steps[(*count)++];
        *step = (struct shortcut_step){
            .words = {text_load_word(bytes.data), text_load_word(bytes.data + 8)},
            .masks = {text_word_mask(size, 0), text_word_mask(size, 1)},
            .size = size,
            .sequel = SEQUEL_MORE_BYTES,
        };
        bytes = text_between(bytes.data + size, text_end(bytes));
    } while (bytes.size);
    return step;
}

static enum sequel sequel_for(struct value value, const struct member *member)
{
    if (member->wanted_child)
        return SEQUEL_ANY;
    if (value_is_string(value))
        return SEQUEL_STRING;
    return value.type == VALUE_NUMERAL && value.text[0] != '-' ? SEQUEL_NUMBER : SEQUEL_ANY;
}

static bool learn(struct shortcut *shortcut, struct layout *layout, struct text object)
{
    /* Bytes with a line end in them would let that pass unnoticed. */
    if (memchr(object.data, '\n', object.size) || memchr(object.data, '\r', object.size))
        return false;
    size_t count = 0;
    const char *known = object.data;
    struct nested_cursor cursor = nested_open(object.data);
    struct value name;
    struct value value;
    while (nested_next_member(&cursor, &name, &value)) {
        struct member *member = layout_member(layout, &layout->root, name);
        enum sequel sequel = sequel_for(value, member);
        size_t quote_size = sequel == SEQUEL_STRING;
        const char *start = cursor.at - nested_json(value).size + quote_size;
        struct shortcut_step *step = add_steps(shortcut, &count, text_between(known, start));
        if (!step)
            return false;
        step->target = member->target;
        step->member = member;
        step->sequel = sequel;
        known = cursor.at - quote_size;
    }
    struct shortcut_step *last = add_steps(shortcut, &count, text_between(known, text_end(object)));
    if (last)
        last->sequel = SEQUEL_END;
    return last != NULL;
}

void shortcut_note_miss(struct shortcut *shortcut, struct layout *layout, struct text object)
{
    if (shortcut->credit < 0)
        shortcut->credit++;
    else if (shortcut->credit > 0)
        shortcut->credit = shortcut->credit > MISS_COST ? shortcut->credit - MISS_COST : -REST_ROWS;
    else
        shortcut->credit = learn(shortcut, layout, object) ? FIRST_CREDIT : -REST_ROWS;
}
