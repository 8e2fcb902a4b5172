/*
 * The shortcut in front of the scanner. Rows from one program differ only in their values, so it
 * keeps all the bytes between the values of a recent row. A row that has just those bytes between
 * valid values is valid too.
 */
#pragma once

#include "json/layout.h"

enum {
    SHORTCUT_MOST_STEPS = 128,
    SHORTCUT_JOINT_SIZE = 16
};

/* What comes after a step's bytes. */
enum sequel {
    SEQUEL_STRING, /* whose quotes are among the bytes of this step and the next */
    SEQUEL_NUMBER,
    SEQUEL_ANY,
    SEQUEL_MORE_BYTES,
    SEQUEL_END,
};

struct shortcut_step {
    uint64_t words[2];
    uint64_t masks[2];
    size_t size;
    struct value *target;
    struct member *member;
    enum sequel sequel;
};

/* A zeroed shortcut is about to learn. */
struct shortcut {
    int credit; /* it is tried while this is above 0; from below, it rises with each row */
    struct shortcut_step steps[SHORTCUT_MOST_STEPS];
};

/* Call it for each valid object that the shortcut did not take. It may learn from that. */
void shortcut_note_miss(struct shortcut *shortcut, struct layout *layout, struct text object);

static inline void shortcut_note_hit(struct shortcut *shortcut)
{
    const int most_credit = 256;
    shortcut->credit += shortcut->credit < most_credit;
}

static ALWAYS_INLINE bool shortcut_step_matches(const struct shortcut_step *step, const char *at)
{
    return !(((text_load_word(at) ^ step->words[0]) & step->masks[0]) |
             ((text_load_word(at + 8) ^ step->words[1]) & step->masks[1]));
}
