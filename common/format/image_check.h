/*
 * Tells a whole old row from one that holds only its key, as PostgreSQL's do by default. That has
 * either too few columns, or blanks (null, "", 0, false) for all but the key. Since real rows can
 * look the same, those that do are kept, and only they may be taken back.
 */
#pragma once

#include "base/error.h"
#include "state/rowset.h"

struct image_shape {
    uint8_t columns; /* counted only until the row is plainly more than a key */
    bool is_bare;
};

/* The row is a valid, padded object. */
struct image_shape image_shape_of(struct text row);

struct image {
    struct text text;
    struct image_shape shape;
};

struct image_check {
    struct slab *fewest_columns; /* of any new row; 0 before the first */
    struct rowset bare_rows;
};

/* It must not move afterwards. */
void image_check_init(struct image_check *check, struct store *store);

/* Either row may be NULL. Fails, and changes nothing, if the old one is not whole. */
bool image_check_step(struct image_check *check, const struct image *old_row,
                      const struct image *new_row, struct error *error);
