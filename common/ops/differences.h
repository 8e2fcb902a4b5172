/*
 * Compares two tables by key: the rows that an output has been sent, and those that it should have.
 * It is no part of a checkpoint.
 */
#pragma once

#include "base/error.h"

struct differences;
struct store;

/* The texts are padded, and last until the visitor returns. */
struct difference {
    struct text key;
    struct text sent;   /* NULL data: the key is new */
    struct text wanted; /* NULL data: the key must be deleted */
    struct text note;   /* of the wanted row */
};

typedef bool difference_visitor(void *context, const struct difference *difference,
                                struct error *error);

/* It gets as much memory as the stage's own store. */
struct differences *differences_new(const struct store *owner);
/* NULL may be freed. */
void differences_free(struct differences *differences);

/* Each replaces the key's row, or removes it if `row` has NULL data. The texts need no padding. */
void differences_set_sent(struct differences *differences, struct text key, struct text row);
void differences_set_wanted(struct differences *differences, struct text key, struct text row,
                            struct text note);

/* Visits each key that has a sent row. */
void differences_visit_sent_keys(struct differences *differences,
                                 void (*visit)(void *context, struct text key), void *context);

/* Has rows count as different even if they are equal, since they are now written otherwise. */
void differences_include_equal(struct differences *differences);

/* Visits the keys to delete and then those to write, and says on standard error how many. */
bool differences_send(struct differences *differences, difference_visitor *visit, void *context,
                      struct error *error);
