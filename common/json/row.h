/* The row writer: building JSON objects from names and values, and from other rows. */
#pragma once

#include "value/decimal.h"

/* `,"name":`. Made once and copied for every row. */
struct text row_label(struct arena *arena, struct text name);

/* Appends a label and its value. */
static ALWAYS_INLINE void row_write_field(struct buffer *out, struct text label, struct value value)
{
    /* The commonest three kinds share one check for room. For a decimal, `size` is small. */
    char *to = buffer_reserve(out, label.size + value.size + DECIMAL_MAX_TEXT_SIZE);
    to = text_copy_padded(to, label);
    if (value.type == VALUE_PLAIN) {
        *to++ = '"';
        to = text_copy_padded(to, value_text(value));
        *to++ = '"';
    } else if (value.type == VALUE_NUMERAL) {
        to = text_copy_padded(to, value_text(value));
    } else if (value.type == VALUE_DECIMAL) {
        to = decimal_print(to, value);
    } else {
        buffer_commit(out, to);
        value_write(out, value);
        return;
    }
    buffer_commit(out, to);
}

/* Makes a row of the fields, one at least, that were appended from `start` on. */
static inline void row_close(struct buffer *out, size_t start)
{
    out->data[start] = '{';
    buffer_append_byte(out, '}');
}

/* A field to set on existing rows. */
struct row_field {
    struct text name;
    struct text label; /* `,"name":` */
};

struct row_field row_field_named(struct arena *arena, struct text name);

/*
 * Appends the padded, valid `row` with these fields set: in place where the row has the name
 * already, so that no name stands twice, and otherwise at its end. `out` must not hold `row`.
 */
void row_write_with(struct buffer *out, struct text row, const struct row_field *fields,
                    const struct value *values, size_t count);

/* The same, and quicker, for a row that is known to lack the names. */
void row_write_adding(struct buffer *out, struct text row, const struct row_field *fields,
                      const struct value *values, size_t count);
