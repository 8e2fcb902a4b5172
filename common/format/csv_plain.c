#include "format/csv_plain.h"

#include "base/utf8.h"
#include "format/csv_value.h"
#include "value/time/temporal.h"

enum {
    MOST_COLUMNS = 1024,
    LONGEST_RECORD = 1 << 20,
    LONGEST_NUMBER = 18, /* so that it fits a decimal */
};

bool csv_plain_suits(const struct csv_schema *schema)
{
    const struct csv_syntax *syntax = &schema->syntax;
    return !schema->has_decimal_comma && (!syntax->quote || syntax->quote == '"') &&
           (!syntax->escape || syntax->escape == '\\') && syntax->separator != '\\' &&
           syntax->separator != '"' && syntax->separator != '\'' &&
           !(syntax->null.size && memchr(syntax->null.data, '"', syntax->null.size));
}

/* The separators of a block of a record, and the bytes that need a closer look. */
struct block {
    uint64_t separators;
    uint64_t others;
};

static ALWAYS_INLINE struct block classify(const char *at, size_t size, signed char separator)
{
    struct block block = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < TEXT_BLOCK_SIZE; i += sizeof(text_vector)) {
        text_vector bytes = text_load_vector(at + i);
        block.separators |= text_match_bits(bytes == separator) << i;
        /* The bytes are signed, so those past ASCII are less than a space. */
        block.others |=
            text_match_bits((bytes < ' ') | (bytes == '"') | (bytes == '\\') | (bytes == '\''))
            << i;
    }
    block.separators &= csv_bits_within(size);
    block.others &= csv_bits_within(size) & ~block.separators;
    return block;
}

/* What a search for the cells of a record has seen so far. */
struct cutting {
    bool is_quoted;
    bool has_quotes;
    bool is_ascii;
};

/*
 * Takes the separators within quotes out of the block. A quote must stand at the edge of its cell,
 * and an apostrophe at a cell's start may guard a formula.
 */
static bool look_closer(const struct csv_syntax *syntax, struct text record, size_t offset,
                        struct block *block, struct cutting *cutting)
{
    uint64_t quoted = cutting->is_quoted ? UINT64_MAX : 0;
    for (uint64_t others = block->others; others; others &= others - 1) {
        int bit = __builtin_ctzll(others);
        const char *at = record.data + offset + bit;
        bool is_first = at == record.data || at[-1] == syntax->separator;
        if (*at == '"') {
            bool is_last = at + 1 == text_end(record) || at[1] == syntax->separator;
            if (!syntax->quote || !(cutting->is_quoted ? is_last : is_first))
                return false;
            cutting->is_quoted = !cutting->is_quoted;
            cutting->has_quotes = true;
            quoted ^= UINT64_MAX << bit;
        } else if (*at == '\'') {
            if (is_first || at[-1] == '"')
                return false;
        } else if ((signed char)*at < 0) {
            cutting->is_ascii = false;
        } else {
            return false;
        }
    }
    /* JSON would need an escape for a separator such as a tab. */
    if (syntax->separator < ' ' && (block->separators & quoted))
        return false;
    block->separators &= ~quoted;
    return true;
}

/* Cell N lies from `starts[N]` up to the separator before `starts[N + 1]`. */
static ALWAYS_INLINE bool cut_cells(const struct csv_table *table, struct text record,
                                    uint32_t *starts, struct cutting *cutting)
{
    size_t count = 1;
    starts[0] = 0;
    for (size_t offset = 0; offset < record.size; offset += TEXT_BLOCK_SIZE) {
        struct block block = classify(record.data + offset, record.size - offset,
                                      (signed char)table->syntax.separator);
        if ((block.others || cutting->is_quoted) &&
            !look_closer(&table->syntax, record, offset, &block, cutting))
            return false;
        for (uint64_t bits = block.separators; bits; bits &= bits - 1)
            starts[count++] = (uint32_t)offset + (uint32_t)__builtin_ctzll(bits) + 1;
        if (count > table->column_count)
            return false;
    }
    starts[count] = (uint32_t)record.size + 1;
    return count == table->column_count && !cutting->is_quoted &&
           (cutting->is_ascii || utf8_valid_size(record) == record.size);
}

/* Digits, with perhaps a minus and a fraction, as JSON spells a number. */
static ALWAYS_INLINE bool is_simple_number(struct text text, bool may_have_fraction)
{
    size_t sign_size = text.data[0] == '-';
    const char *first = text.data + sign_size;
    size_t size = text.size - sign_size;
    if (size == 0 || size > LONGEST_NUMBER)
        return false;
    uint64_t digits = 0;
    for (size_t i = 0; i < size; i += sizeof(text_vector)) {
        text_vector bytes = text_load_vector(first + i);
        digits |= text_match_bits((bytes >= '0') & (bytes <= '9')) << i;
    }
    uint64_t others = ~digits & csv_bits_within(size);
    size_t whole_size = others ? (size_t)__builtin_ctzll(others) : size;
    if (whole_size == 0 || (first[0] == '0' && whole_size > 1))
        return false;
    return !others || (may_have_fraction && !(others & (others - 1)) && first[whole_size] == '.' &&
                       whole_size + 1 < size);
}

static NEVER_INLINE struct value rarer_value(const struct data_type *type, struct text text)
{
    if (type->kind == TYPE_BOOLEAN &&
        (text_equal(text, TEXT("true")) || text_equal(text, TEXT("false"))))
        return value_boolean(text.data[0] == 't');
    bool is_time = type_is_time(*type) && type->kind != TYPE_TIME &&
                   text_trim(text).size == text.size && temporal_parse(text).type != VALUE_ERROR;
    return is_time ? value_of_text(VALUE_PLAIN, text) : value_error();
}

struct plain_record {
    const struct csv_input *input;
    const struct csv_table *table;
    const char *text;
    const uint32_t *starts;
    bool has_quotes;
};

/* VALUE_ERROR leaves the record to the general path. */
static ALWAYS_INLINE struct value value_of_cell(const struct plain_record *record, size_t index)
{
    const struct csv_table *table = record->table;
    struct text text = {record->text + record->starts[index],
                        record->starts[index + 1] - record->starts[index] - 1};
    bool is_quoted = record->has_quotes && text.size && text.data[0] == '"';
    if (is_quoted)
        text = (struct text){text.data + 1, text.size - 2};
    const struct csv_column *column = &table->columns[index];
    const struct data_type *type = column->is_typed ? record->input->types[column->declared] : NULL;
    if (UNLIKELY(text.size == 0 || text.size == table->syntax.null.size)) {
        struct text raw = {text.data - is_quoted, text.size + 2 * (size_t)is_quoted};
        if (csv_is_null(table, (struct csv_cell){text, raw, is_quoted}))
            return value_null();
        if (text.size == 0 && type)
            return type->kind == TYPE_ARRAY ? value_error() : value_null();
    }
    if (!type)
        return value_of_text(VALUE_PLAIN, text);
    if (!type_is_number(*type))
        return rarer_value(type, text);
    return is_simple_number(text, !type_is_integer(*type)) ? value_of_text(VALUE_NUMERAL, text)
                                                           : value_error();
}

/* The row is not written, so a cell that is not wanted is only checked. */
static ALWAYS_INLINE bool add_fields(const struct plain_record *record, struct text text,
                                     struct batch *batch)
{
    const struct csv_input *input = record->input;
    const struct csv_table *table = record->table;
    struct value *fields = batch_fields(batch);
    for (size_t slot = 0; slot < input->schema.wanted->count; slot++) {
        size_t index = table->wanted_columns[slot];
        fields[slot] = index == CSV_NO_COLUMN ? value_null() : value_of_cell(record, index);
        if (fields[slot].type == VALUE_ERROR)
            return false;
        if (fields[slot].type == VALUE_NULL && index != CSV_NO_COLUMN)
            fields[slot].size = SCANNER_NULL_SIZE;
    }
    for (size_t i = 0; i < table->checked_count; i++) {
        if (value_of_cell(record, table->checked_columns[i]).type == VALUE_ERROR)
            return false;
    }
    batch_add_fields(batch, text);
    return true;
}

static ALWAYS_INLINE bool add_row(const struct plain_record *record, size_t size,
                                  struct batch *batch)
{
    const struct csv_table *table = record->table;
    /* An empty cell becomes `null`, two bytes more than the quotes that the markup counts. */
    size_t room = table->markup_size + 2 * table->column_count + size + sizeof "}";
    struct buffer *output = batch_passing_output(batch);
    char *start =
        output ? buffer_reserve(output, room) : arena_alloc(&batch_workspace(batch)->arena, room);
    char *to = start;
    for (size_t i = 0; i < table->column_count; i++) {
        struct value value = value_of_cell(record, i);
        to = text_copy_padded(to, table->columns[i].label);
        if (LIKELY(value.type == VALUE_PLAIN)) {
            *to++ = '"';
            to = text_copy_padded(to, value_text(value));
            *to++ = '"';
        } else if (value.type == VALUE_NUMERAL) {
            to = text_copy_padded(to, value_text(value));
        } else if (value.type == VALUE_ERROR) {
            return false;
        } else {
            to = stpcpy(to, value.type == VALUE_NULL ? "null" : value.integer ? "true" : "false");
        }
    }
    *start = '{';
    to = stpcpy(to, "}");
    if (output) {
        buffer_commit(output, to);
        batch_add_passed_row(batch);
    } else {
        batch_add_valid_row(batch, LINE_FACT, text_between(start, to), NULL);
    }
    return true;
}

/* A row whose cells are all blank is dropped, so this looks for anything else. */
static ALWAYS_INLINE bool has_value(struct text record, char separator)
{
    for (size_t i = 0; i < record.size; i++) {
        if (record.data[i] != separator && record.data[i] != ' ')
            return record.data[i] != '"' || (i + 1 < record.size && record.data[i + 1] != '"');
    }
    return false;
}

bool csv_plain_add_row(const struct csv_input *input, const struct csv_table *table,
                       struct text record, struct batch *batch)
{
    uint32_t starts[MOST_COLUMNS + TEXT_BLOCK_SIZE + 1];
    struct cutting cutting = {.is_ascii = true};
    if (!input->has_plain_records || table->pads_cells || table->column_count > MOST_COLUMNS ||
        record.size > LONGEST_RECORD || !has_value(record, table->syntax.separator) ||
        !cut_cells(table, record, starts, &cutting))
        return false;
    const struct plain_record plain = {input, table, record.data, starts, cutting.has_quotes};
    return table->wanted_columns ? add_fields(&plain, record, batch)
                                 : add_row(&plain, record.size, batch);
}
