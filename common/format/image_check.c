#include "format/image_check.h"

#include "value/nested.h"

enum {
    MOST_BARE_VALUES = 3
};

static bool is_zero(struct text numeral)
{
    for (size_t i = 0; i < numeral.size && (numeral.data[i] | 0x20) != 'e'; i++) {
        if (numeral.data[i] > '0')
            return false;
    }
    return true;
}

static bool is_blank(struct value value)
{
    if (value.type == VALUE_NUMERAL)
        return is_zero(value_text(value));
    if (value.type == VALUE_BOOLEAN)
        return !value.integer;
    return value.type == VALUE_NULL || value.size == 0;
}

/* It runs for every row, and the calls of the walk would cost more than the walk. */
__attribute__((flatten)) struct image_shape image_shape_of(struct text row)
{
    struct image_shape shape = {0};
    struct nested_cursor cursor = nested_open(row.data);
    struct value name;
    struct value value;
    while (nested_next_member(&cursor, &name, &value)) {
        shape.columns++;
        shape.filled += !is_blank(value);
    }
    return shape;
}

static bool is_bare(struct image_shape shape)
{
    uint32_t blank = shape.columns - shape.filled;
    return blank && shape.filled <= MOST_BARE_VALUES && shape.filled <= blank + 1;
}

struct least {
    struct image_shape shape; /* each number is the least of any new row */
    bool has_rows;
};

void image_check_init(struct image_check *check, struct store *store)
{
    check->least = store_add_single(store, sizeof(struct least));
    rowset_init(&check->bare_rows, store, sizeof(struct entry));
}

static struct least least_with(struct least least, struct image_shape shape)
{
    if (!least.has_rows || shape.columns < least.shape.columns)
        least.shape.columns = shape.columns;
    if (!least.has_rows || shape.filled < least.shape.filled)
        least.shape.filled = shape.filled;
    least.has_rows = true;
    return least;
}

/* Updates get more trust: a read from the middle meets many that fill a blank in an unseen row. */
static bool may_be_blanked(const struct image *old_row, const struct image *new_row)
{
    return !new_row || is_bare(old_row->shape);
}

static bool take_back(struct image_check *check, const struct image *row, struct image_shape least,
                      bool is_doubted)
{
    if (row->shape.columns < least.columns || (is_doubted && row->shape.filled < least.filled))
        return false;
    if (!is_bare(row->shape))
        return true;
    struct rowset *rows = &check->bare_rows;
    uint32_t id = rowset_find(rows, rowset_hash(row->text));
    if (id)
        rowset_remove(rows, rowset_claim(rows, id));
    return id != NO_ID;
}

bool image_check_step(struct image_check *check, const struct image *old_row,
                      const struct image *new_row, struct error *error)
{
    struct least least = *(const struct least *)slab_at(check->least, SINGLE_ID);
    if (new_row)
        least = least_with(least, new_row->shape);
    if (old_row && !take_back(check, old_row, least.shape, may_be_blanked(old_row, new_row)))
        return error_set(error,
                         "the old row %s seems to hold only a key, and is no row that was read; "
                         "give -k KEY to keep each key's row, or have the database log whole rows",
                         error_excerpt(old_row->text).text);
    *(struct least *)slab_edit(check->least, SINGLE_ID) = least;
    if (new_row && is_bare(new_row->shape))
        rowset_add(&check->bare_rows, rowset_hash(new_row->text));
    return true;
}
