/* Avro's binary encoding to JSON, in one pass that allocates nothing but its output. */
#include <inttypes.h>
#include <math.h>

#include "schema/avro/decode_logical.h"
#include "schema/avro/wire.h"
#include "schema/column_path.h"
#include "schema/scalar.h"
#include "value/number/number.h"
#include "json/row.h"

struct decoding {
    struct avro_cursor cursor;
    struct buffer *out;
    size_t out_limit;
    unsigned depth;
    uint64_t empty_items_left;
    struct error *error;
    struct column_path path;
};

static bool decode_nested(struct decoding *decoding, const struct avro_type *type);

static __attribute__((cold)) bool fail_cut(struct decoding *decoding)
{
    return error_set(
        decoding->error,
        "runs past the end of the data, which is cut short or was written with another schema");
}

static __attribute__((cold)) bool fail_wrong(struct decoding *decoding, const char *what,
                                             int64_t found)
{
    return error_set(decoding->error, "has %s %" PRId64 ", which its type does not allow", what,
                     found);
}

static ALWAYS_INLINE bool check_size(struct decoding *decoding)
{
    return LIKELY(decoding->out->size <= decoding->out_limit) ||
           error_set(decoding->error, "takes the row over the limit of 64 MiB");
}

static ALWAYS_INLINE bool check_depth(struct decoding *decoding)
{
    return LIKELY(decoding->depth < VALUE_MAX_DEPTH) ||
           error_set(decoding->error, "is nested past the limit of %d levels", VALUE_MAX_DEPTH);
}

/* The branch of a union, or the symbol of an enum. */
static ALWAYS_INLINE const struct avro_member *take_member(struct decoding *decoding,
                                                           const struct avro_type *type)
{
    int64_t index;
    if (UNLIKELY(!avro_take_long(&decoding->cursor, &index)))
        fail_cut(decoding);
    else if (UNLIKELY((uint64_t)index >= type->member_count))
        fail_wrong(decoding, type->kind == AVRO_ENUM ? "symbol" : "branch", index);
    else
        return &type->members[index];
    return NULL;
}

static ALWAYS_INLINE bool decode_integer(struct decoding *decoding, const struct avro_type *type)
{
    int64_t integer;
    if (UNLIKELY(!avro_take_long(&decoding->cursor, &integer)))
        return fail_cut(decoding);
    if (UNLIKELY(type->kind == AVRO_INT && integer != (int32_t)integer))
        return fail_wrong(decoding, "the value", integer);
    struct buffer *out = decoding->out;
    if (type->logical != AVRO_PLAIN)
        return avro_write_time(out, type, integer, decoding->error);
    char *to = buffer_reserve(out, DECIMAL_MAX_TEXT_SIZE);
    buffer_commit(out, decimal_print(to, value_integer(integer)));
    return true;
}

static ALWAYS_INLINE bool decode_string(struct decoding *decoding)
{
    struct text text;
    if (UNLIKELY(!avro_take_bytes(&decoding->cursor, &text)))
        return fail_cut(decoding);
    return LIKELY(scalar_write_utf8(decoding->out, text)) ||
           error_set(decoding->error, "is a string that is not UTF-8");
}

static bool decode_real(struct decoding *decoding, const struct avro_type *type)
{
    float narrow;
    double wide;
    struct text bytes;
    bool is_float = type->kind == AVRO_FLOAT;
    if (!avro_take_fixed(&decoding->cursor, is_float ? sizeof narrow : sizeof wide, &bytes))
        return fail_cut(decoding);
    if (is_float) {
        memcpy(&narrow, bytes.data, sizeof narrow);
        scalar_write_float(decoding->out, narrow);
    } else {
        memcpy(&wide, bytes.data, sizeof wide);
        value_write(decoding->out, value_double(wide));
    }
    return true;
}

static bool decode_boolean(struct decoding *decoding)
{
    struct text byte;
    if (!avro_take_fixed(&decoding->cursor, 1, &byte))
        return fail_cut(decoding);
    if (*byte.data & ~1)
        return fail_wrong(decoding, "the value", (unsigned char)*byte.data);
    if (*byte.data)
        buffer_append(decoding->out, TEXT("true"));
    else
        buffer_append(decoding->out, TEXT("false"));
    return true;
}

static bool decode_bytes(struct decoding *decoding, const struct avro_type *type)
{
    struct text bytes;
    if (type->kind == AVRO_FIXED ? !avro_take_fixed(&decoding->cursor, type->size, &bytes)
                                 : !avro_take_bytes(&decoding->cursor, &bytes))
        return fail_cut(decoding);
    if (type->logical == AVRO_DURATION && !check_depth(decoding))
        return false;
    return avro_write_bytes(decoding->out, type, bytes, decoding->error);
}

static ALWAYS_INLINE bool decode_value(struct decoding *decoding, const struct avro_type *type)
{
    const struct avro_member *member;
    if (type->kind == AVRO_UNION) {
        if (UNLIKELY(!(member = take_member(decoding, type))))
            return false;
        type = member->type;
    }
    switch (type->kind) {
    case AVRO_NULL:
        buffer_append(decoding->out, TEXT("null"));
        return true;
    case AVRO_BOOLEAN:
        return decode_boolean(decoding);
    case AVRO_INT:
    case AVRO_LONG:
        return decode_integer(decoding, type);
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        return decode_real(decoding, type);
    case AVRO_STRING:
        return decode_string(decoding);
    case AVRO_BYTES:
    case AVRO_FIXED:
        return decode_bytes(decoding, type);
    case AVRO_ENUM:
        if ((member = take_member(decoding, type)))
            buffer_append_padded(decoding->out, member->label);
        return member != NULL;
    default:
        return decode_nested(decoding, type);
    }
}

/* Every member was written after a comma, and the first comma becomes the bracket. */
static void close_nested(struct buffer *out, size_t start, const char brackets[2])
{
    char *to = buffer_reserve(out, 2) + (out->size == start);
    out->data[start] = brackets[0];
    *to = brackets[1];
    buffer_commit(out, to + 1);
}

/* A string of up to 16 bytes that is ASCII and needs no escapes. */
static ALWAYS_INLINE char *put_short_string(char *to, struct avro_cursor *cursor)
{
    const size_t word_size = sizeof(uint64_t);
    unsigned zigzag = (unsigned char)*cursor->at;
    size_t size = zigzag / 2;
    if (zigzag % 2 || size > 2 * word_size || size >= avro_remaining(cursor))
        return NULL;
    const char *text = cursor->at + 1;
    uint64_t word = text_load_word(text);
    uint64_t unusual = (value_special_bytes(word) | word) & text_word_mask(size, 0);
    if (size > word_size) {
        word = text_load_word(text + word_size);
        unusual |= (value_special_bytes(word) | word) & text_word_mask(size, 1);
    }
    if (unusual & 0x8080808080808080)
        return NULL;
    memcpy(to + 1, text, 2 * word_size);
    to[0] = to[size + 1] = '"';
    cursor->at = text + size;
    return to + size + 2;
}

/* Gives NULL for anything else, and for any fault, which decode_value() then explains. */
static ALWAYS_INLINE char *put_common_value(char *to, struct avro_cursor *cursor,
                                            const struct avro_type *type)
{
    int64_t integer;
    if (type->kind == AVRO_UNION) {
        if (!avro_take_long(cursor, &integer) || (uint64_t)integer >= type->member_count)
            return NULL;
        type = type->members[integer].type;
    }
    if (type->kind == AVRO_STRING)
        return put_short_string(to, cursor);
    if (type->kind == AVRO_NULL)
        return stpcpy(to, "null");
    if (type->kind == AVRO_DOUBLE) {
        double real;
        struct text bytes;
        memcpy(&real, cursor->at, sizeof real);
        bool is_usual = avro_take_fixed(cursor, sizeof real, &bytes) && isfinite(real);
        return is_usual ? number_print_double(to, real) : NULL;
    }
    if ((type->kind != AVRO_LONG && type->kind != AVRO_INT) || type->logical != AVRO_PLAIN ||
        !avro_take_long(cursor, &integer) ||
        (type->kind == AVRO_INT && integer != (int32_t)integer))
        return NULL;
    return decimal_print(to, value_integer(integer));
}

/*
 * Decodes fields for as long as they are of the commonest kinds, and gives the first that is not.
 * It keeps its place in the input and the output in registers, which makes a row much faster.
 */
static ALWAYS_INLINE const struct avro_member *decode_common_fields(struct decoding *decoding,
                                                                    const struct avro_member *field,
                                                                    const struct avro_member *end)
{
    struct avro_cursor cursor = decoding->cursor;
    buffer_reserve(decoding->out, 8 * ROW_ROOM);
    struct row_cursor row = row_cursor_at_end(decoding->out);
    for (; field < end && field->label.size <= ROW_SHORT_SIZE && row.limit - row.to > ROW_ROOM;
         field++) {
        struct avro_cursor after = cursor;
        memcpy(row.to, field->label.data, ROW_SHORT_SIZE);
        char *to = put_common_value(row.to + field->label.size, &after, field->type);
        if (!to)
            break;
        row.to = to;
        cursor = after;
    }
    decoding->cursor.at = cursor.at;
    buffer_commit(decoding->out, row.to);
    return field;
}

static bool decode_record(struct decoding *decoding, const struct avro_type *type)
{
    struct buffer *out = decoding->out;
    size_t start = out->size;
    const struct avro_member *end = type->members + type->member_count;
    for (const struct avro_member *field = type->members;
         (field = decode_common_fields(decoding, field, end)) < end; field++) {
        buffer_append_padded(out, field->label);
        if (UNLIKELY(!decode_value(decoding, field->type) || !check_size(decoding)))
            return column_path_add_name(&decoding->path, field->name);
    }
    close_nested(out, start, "{}");
    return true;
}

static bool decode_variable_decimal(struct decoding *decoding)
{
    int64_t scale;
    struct text unscaled;
    if (!avro_take_long(&decoding->cursor, &scale) ||
        !avro_take_bytes(&decoding->cursor, &unscaled))
        return fail_cut(decoding);
    return avro_write_decimal(decoding->out, unscaled, scale, decoding->error);
}

static bool take_count(struct decoding *decoding, const struct avro_type *type, uint64_t *count)
{
    if (!avro_take_count(&decoding->cursor, count))
        return fail_cut(decoding);
    if (type->kind == AVRO_MAP || !type->item->is_empty)
        return *count <= avro_remaining(&decoding->cursor) || fail_cut(decoding);
    if (*count > decoding->empty_items_left)
        return error_set(decoding->error, "is over the limit of %d items that take no bytes",
                         AVRO_MAX_EMPTY_ITEMS);
    decoding->empty_items_left -= *count;
    return true;
}

static bool decode_item(struct decoding *decoding, const struct avro_type *type, size_t index)
{
    struct buffer *out = decoding->out;
    buffer_append_byte(out, ',');
    size_t key_start = out->size;
    if (type->kind == AVRO_MAP) {
        if (!decode_string(decoding))
            return false;
        buffer_append_byte(out, ':');
    }
    size_t key_end = out->size;
    if (decode_value(decoding, type->item) && check_size(decoding))
        return true;
    if (type->kind == AVRO_ARRAY)
        return column_path_add_index(&decoding->path, index);
    const char *key = out->data + key_start + strlen("\"");
    return column_path_add_name(&decoding->path,
                                text_between(key, out->data + key_end - strlen("\":")));
}

static NEVER_INLINE bool decode_items(struct decoding *decoding, const struct avro_type *type)
{
    size_t start = decoding->out->size;
    size_t index = 0;
    for (uint64_t count; take_count(decoding, type, &count);) {
        if (count == 0) {
            close_nested(decoding->out, start, type->kind == AVRO_MAP ? "{}" : "[]");
            return true;
        }
        for (; count; count--) {
            if (!decode_item(decoding, type, index++))
                return false;
        }
    }
    return false;
}

static bool decode_nested(struct decoding *decoding, const struct avro_type *type)
{
    if (type->logical == AVRO_VARIABLE_DECIMAL)
        return decode_variable_decimal(decoding);
    if (!check_depth(decoding))
        return false;
    decoding->depth++;
    bool is_decoded =
        type->kind == AVRO_RECORD ? decode_record(decoding, type) : decode_items(decoding, type);
    decoding->depth--;
    return is_decoded;
}

bool avro_decode_next(const struct avro_type *type, struct avro_cursor *cursor, struct buffer *json,
                      struct error *error)
{
    /* The text of the path is left as it is: clearing it would take as long as a field does. */
    struct decoding decoding;
    decoding.cursor.at = cursor->at;
    decoding.cursor.end = cursor->end;
    decoding.out = json;
    decoding.out_limit = json->size + VALUE_MAX_TEXT_SIZE - VALUE_MAX_DEPTH;
    decoding.depth = 0;
    decoding.empty_items_left = AVRO_MAX_EMPTY_ITEMS;
    decoding.error = error;
    decoding.path.size = 0;
    if (!decode_value(&decoding, type) || !check_size(&decoding))
        return column_path_report(&decoding.path, "the value", error);
    cursor->at = decoding.cursor.at;
    return true;
}

bool avro_decode(const struct schema *schema, struct text body, struct buffer *json,
                 struct error *error)
{
    struct avro_cursor cursor = {body.data, text_end(body)};
    if (!avro_decode_next(((const struct avro_schema *)schema)->root, &cursor, json, error))
        return false;
    size_t excess = avro_remaining(&cursor);
    return excess == 0 ||
           error_set(error,
                     "%zu byte%s left after the Avro value, so it was written with another schema",
                     excess, excess == 1 ? " is" : "s are");
}
