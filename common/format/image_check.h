/*
 * Tells a whole old row from one that holds only its key, as PostgreSQL's do by default. That has
 * fewer columns than any row read, or blanks (null, "", 0, false) for all but the key. Since real
 * rows can be just as bare, those that are get kept, and only they may be taken back.
 */
#pragma once

#include "base/error.h"
#include "state/rowset.h"

struct image_shape {
    uint32_t columns;
    uint32_t filled; /* of those, how many are not blank */
};

/* The row is a valid, padded object. */
struct image_shape image_shape_of(struct text row);

struct image {
    struct text text;
    struct image_shape shape;
};

struct image_check {
    struct slab *least;
    struct rowset bare_rows;
};

/* It must not move afterwards. */
void image_check_init(struct image_check *check, struct store *store);

/* Either row may be NULL. Fails, and changes nothing, if the old one is not whole. */
bool image_check_step(struct image_check *check, const struct image *old_row,
                      const struct image *new_row, struct error *error);
