/* The rows that are about to be shown, top to bottom. */
#pragma once

#include "base/buffer.h"

enum {
    LISTING_MOST_ON_TERMINAL = 1000
};

struct listed_row {
    struct text text;       /* a padded JSON object, valid until the next step */
    uint32_t changed_frame; /* the first frame that showed it so; 0 to leave it unmarked */
};

struct listing {
    struct buffer rows; /* an array of struct listed_row */
    uint64_t total;     /* with those left out */
    bool is_tail;       /* those left out come before these, not after */
};

static inline void listing_add(struct listing *listing, struct listed_row row)
{
    buffer_append(&listing->rows, (struct text){(const char *)&row, sizeof row});
}

static inline size_t listing_count(const struct listing *listing)
{
    return listing->rows.size / sizeof(struct listed_row);
}

static inline const struct listed_row *listing_row(const struct listing *listing, size_t index)
{
    return (const struct listed_row *)(const void *)listing->rows.data + index;
}
