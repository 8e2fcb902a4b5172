#include "format/connect_schema.h"

#include <gmp.h>
#include <nettle/base64.h>

#include "format/capture.h"
#include "value/nested.h"
#include "value/number.h"

/* The bytes are an integer in two's complement, the most significant first. */
static struct text spell_integer(const uint8_t *bytes, size_t size, struct arena *arena)
{
    mpz_t integer;
    mpz_t modulus;
    mpz_inits(integer, modulus, NULL);
    mpz_import(integer, size, 1, 1, 0, 0, bytes);
    if (bytes[0] > INT8_MAX)
        mpz_setbit(modulus, 8 * size);
    mpz_sub(integer, integer, modulus);
    char *digits = mpz_get_str(arena_alloc(arena, mpz_sizeinbase(integer, 10) + 2), 10, integer);
    mpz_clears(integer, modulus, NULL);
    return text_of(digits);
}

static struct text place_point(struct text digits, int64_t scale, struct workspace *workspace)
{
    struct buffer *out = &workspace->scratch;
    out->size = 0;
    if (digits.data[0] == '-') {
        buffer_append_byte(out, '-');
        digits = text_between(digits.data + 1, text_end(digits));
    }
    for (int64_t count = (int64_t)digits.size; count <= scale; count++)
        buffer_append_byte(out, '0');
    buffer_append(out, digits);
    for (int64_t count = scale; count < 0 && digits.data[0] != '0'; count++)
        buffer_append_byte(out, '0');
    if (scale > 0) {
        char *point = buffer_reserve(out, 1) - scale;
        memmove(point + 1, point, (size_t)scale);
        *point = '.';
        out->size++;
    }
    return arena_copy(&workspace->arena, buffer_text(out));
}

static struct value decode_decimal(struct value encoded, struct value scale,
                                   struct workspace *workspace)
{
    struct arena *arena = &workspace->arena;
    if (!value_is_string(encoded) || encoded.size > NUMBER_MAX_DIGITS || scale.type == VALUE_NULL)
        return value_error();
    scale = number_from(scale, arena, &workspace->error);
    if (scale.type != VALUE_DECIMAL || scale.scale || scale.integer > NUMBER_MAX_EXPONENT ||
        scale.integer < -NUMBER_MAX_EXPONENT)
        return value_error();

    struct text text = value_string(encoded, arena);
    size_t size = BASE64_DECODE_LENGTH(text.size);
    uint8_t *bytes = arena_alloc(arena, size);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    if (!base64_decode_update(&decoder, &size, bytes, text.size, text.data) ||
        !base64_decode_final(&decoder) || size == 0)
        return value_error();
    return value_of_text(VALUE_NUMERAL,
                         place_point(spell_integer(bytes, size, arena), scale.integer, workspace));
}

/* `type` is the column's entry in the schema. A decimal that is a number already stays so. */
static struct value decode_column(struct value value, struct value type,
                                  struct workspace *workspace)
{
    struct arena *arena = &workspace->arena;
    struct value name = nested_member(type, TEXT("name"), arena);
    if (value_is_string(value) && capture_is(name, "org.apache.kafka.connect.data.Decimal")) {
        struct value parameters = nested_member(type, TEXT("parameters"), arena);
        return decode_decimal(value, nested_member(parameters, TEXT("scale"), arena), workspace);
    }
    if (value.type == VALUE_OBJECT && capture_is(name, "io.debezium.data.VariableScaleDecimal"))
        return decode_decimal(nested_member(value, TEXT("value"), arena),
                              nested_member(value, TEXT("scale"), arena), workspace);
    return value;
}

static bool mentions_decimals(struct value schema)
{
    return memmem(schema.text, schema.size, "Decimal\"", strlen("Decimal\"")) != NULL;
}

/* Moves to the next field of a struct's schema that may hold a decimal, and gives its name. */
static bool next_field(struct nested_cursor *cursor, struct value *field, struct text *name,
                       struct arena *arena)
{
    while (nested_next_element(cursor, field)) {
        if (field->type != VALUE_OBJECT || !mentions_decimals(*field))
            continue;
        struct value spelled = nested_member(*field, TEXT("field"), arena);
        if (value_is_string(spelled)) {
            *name = value_string(spelled, arena);
            return true;
        }
    }
    return false;
}

static struct nested_cursor open_fields(struct value schema, struct arena *arena)
{
    struct value fields = nested_member(schema, TEXT("fields"), arena);
    return nested_open(fields.type == VALUE_ARRAY ? fields.text : "[]");
}

static bool decode_row(struct value schema, struct value *row, struct workspace *workspace)
{
    struct arena *arena = &workspace->arena;
    struct members columns = members_read(*row, arena);
    struct nested_cursor cursor = open_fields(schema, arena);
    struct value type;
    struct text name;
    while (next_field(&cursor, &type, &name, arena)) {
        struct named_value *column = members_find(&columns, name);
        if (!column)
            continue;
        struct value decoded = decode_column(column->value, type, workspace);
        if (decoded.type == VALUE_ERROR)
            return error_set(&workspace->error,
                             "%s is %s, not the Base64 decimal that the schema says",
                             error_excerpt(name).text, value_excerpt(column->value).text);
        column->value = decoded;
    }
    *row = value_of_text(VALUE_OBJECT, members_write(&columns, &workspace->scratch));
    return true;
}

bool connect_schema_decode(struct value schema, struct value *before, struct value *after,
                           struct workspace *workspace)
{
    if (!mentions_decimals(schema))
        return true;
    struct nested_cursor cursor = open_fields(schema, &workspace->arena);
    struct value part;
    struct text name;
    while (next_field(&cursor, &part, &name, &workspace->arena)) {
        bool is_before = text_equal(name, TEXT("before"));
        struct value *row = is_before ? before : after;
        bool is_row = (is_before || text_equal(name, TEXT("after"))) && row->type == VALUE_OBJECT;
        if (is_row && !decode_row(part, row, workspace))
            return false;
    }
    return true;
}
