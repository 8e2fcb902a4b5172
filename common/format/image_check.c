#include "format/image_check.h"

#include "value/nested.h"

enum {
    MOST_KEY_COLUMNS = 3
};

static bool is_blank(struct value value)
{
    if (value.type == VALUE_NULL || value.type == VALUE_BOOLEAN)
        return value.type == VALUE_NULL || !value.integer;
    if (value.type != VALUE_NUMERAL)
        return value.size == 0;
    for (size_t i = 0; i < value.size; i++) {
        if (value.text[i] != '0' && value.text[i] != '.')
            return false;
    }
    return true;
}

struct image_shape image_shape_of(struct text row)
{
    size_t filled = 0;
    size_t blank = 0;
    struct nested_cursor cursor = nested_open(row.data);
    struct value name;
    struct value value;
    while (nested_next_member(&cursor, &name, &value)) {
        if (is_blank(value))
            blank++;
        else if (++filled > MOST_KEY_COLUMNS)
            return (struct image_shape){.columns = MOST_KEY_COLUMNS + 1};
    }
    size_t columns = filled + blank > MOST_KEY_COLUMNS ? MOST_KEY_COLUMNS + 1 : filled + blank;
    return (struct image_shape){.columns = (uint8_t)columns,
                                .is_bare = blank && blank + 1 >= filled};
}

void image_check_init(struct image_check *check, struct store *store)
{
    check->fewest_columns = store_add_single(store, sizeof(uint8_t));
    rowset_init(&check->bare_rows, store, sizeof(struct entry));
}

static bool take_back_bare(struct rowset *rows, struct text row)
{
    uint32_t id = rowset_find(rows, rowset_hash(row));
    if (id)
        rowset_remove(rows, rowset_claim(rows, id));
    return id != NO_ID;
}

bool image_check_step(struct image_check *check, const struct image *old_row,
                      const struct image *new_row, struct error *error)
{
    uint8_t fewest = *(const uint8_t *)slab_at(check->fewest_columns, SINGLE_ID);
    bool is_narrowest = new_row && (!fewest || new_row->shape.columns < fewest);
    if (is_narrowest)
        fewest = new_row->shape.columns;
    if (old_row && (old_row->shape.columns < fewest ||
                    (old_row->shape.is_bare && !take_back_bare(&check->bare_rows, old_row->text))))
        return error_set(error,
                         "the old row %s seems to hold only a key, and is no row that was read; "
                         "give -k KEY to keep each key's row, or have the database log whole rows",
                         error_excerpt(old_row->text).text);
    if (is_narrowest)
        *(uint8_t *)slab_edit(check->fewest_columns, SINGLE_ID) = fewest;
    if (new_row && new_row->shape.is_bare)
        rowset_add(&check->bare_rows, rowset_hash(new_row->text));
    return true;
}
