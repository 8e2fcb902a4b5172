/* Writing the formats `csv` and `tsv`: facts under a header, safe to open in a spreadsheet. */
#include <limits.h>

#include "base/utf8.h"
#include "expr/functions/cast.h"
#include "format/csv_input.h"
#include "format/encoder.h"
#include "value/nested.h"

enum {
    /* Flink's CSV library quotes longer text without looking at it. */
    FLINK_LONGEST_UNQUOTED = 24 /* a whole number of words */
};

void csv_init(struct csv *csv, struct store *store)
{
    *csv = (struct csv){.first_row = store_add_single(store, sizeof(struct blob))};
    slab_describe(csv->first_row, "csv_first_row", &blob_layout);
}

void csv_release(struct csv *csv)
{
    arena_release(&csv->names);
    arena_release(&csv->workspace.arena);
    buffer_release(&csv->workspace.scratch);
}

/* Some spreadsheets split on a semicolon or a tab, whatever the separator is. */
static void mark_quoted_bytes(struct csv *csv)
{
    const struct csv_syntax *syntax = &csv->syntax;
    for (const char *byte = syntax->is_flink ? "" : ",;\t\""; *byte; byte++)
        csv->is_quoted[(unsigned char)*byte] = true;
    const char marks[] = {'\r', '\n', syntax->separator, syntax->quote};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        /* Flink quotes every character that sorts before one of these. */
        for (int byte = syntax->is_flink ? 0 : marks[i]; marks[i] && byte <= marks[i]; byte++)
            csv->is_quoted[byte] = true;
    }
    csv->is_quoted[(unsigned char)syntax->escape] |= syntax->escape != 0;
}

static void mark_ordinary_bytes(struct csv *csv)
{
    for (int byte = 0; byte <= UCHAR_MAX; byte++)
        csv->is_ordinary[byte] = !csv->is_quoted[byte] && byte >= ' ' && byte != '\\' &&
                                 (char)byte != csv->syntax.separator;
}

bool csv_configure(struct csv *csv, const struct csv_output_options *options, bool is_tsv,
                   struct error *error)
{
    if (!csv_syntax_init(&csv->syntax, &options->syntax, is_tsv, error))
        return false;
    if (!csv->syntax.separator)
        csv->syntax.separator = ',';
    csv->has_header = !options->has_no_header && !csv->syntax.is_flink;
    csv->joins_arrays = options->syntax.array_separator || csv->syntax.is_flink;
    mark_quoted_bytes(csv);
    mark_ordinary_bytes(csv);
    return true;
}

/* As Java counts: a character of four bytes is two. */
static bool is_long_for_flink(struct text text)
{
    /* The commonest case: more than that many ASCII bytes, since the text is longer. */
    uint64_t bits = (unsigned char)text.data[FLINK_LONGEST_UNQUOTED];
    for (size_t i = 0; i < FLINK_LONGEST_UNQUOTED; i += sizeof bits)
        bits |= text_load_word(text.data + i);
    if (!(bits & 0x8080808080808080))
        return true;
    size_t length = 0;
    for (size_t i = 0; i < text.size && length <= FLINK_LONGEST_UNQUOTED; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        length += !utf8_is_continuation((char)byte) + (byte >= 0xF0);
    }
    return length > FLINK_LONGEST_UNQUOTED;
}

static bool needs_quotes(const struct csv *csv, struct text text)
{
    const struct csv_syntax *syntax = &csv->syntax;
    if (syntax->is_flink ? text.size > FLINK_LONGEST_UNQUOTED && is_long_for_flink(text)
                         : text.size == 0 || text_equal(text, syntax->null))
        return true;
    for (size_t i = 0; i < text.size; i++) {
        if (csv->is_quoted[(unsigned char)text.data[i]])
            return true;
    }
    return false;
}

static void write_quoted(struct buffer *out, const struct csv_syntax *syntax, struct text text)
{
    bool is_plain = !syntax->escape && !memchr(text.data, syntax->quote, text.size);
    if (is_plain)
        buffer_append_padded(out, text);
    for (size_t i = 0; !is_plain && i < text.size; i++) {
        char byte = text.data[i];
        if (byte == syntax->quote || (syntax->escape && byte == syntax->escape))
            buffer_append_byte(out, byte);
        buffer_append_byte(out, byte);
    }
}

/* With no escape, it fails on text that would break the table. */
static bool write_escaped(struct buffer *out, char separator, char escape, struct text text,
                          struct error *error)
{
    static const char letters[256] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte != separator && byte != '\n' && byte != '\r' && !(escape && byte == escape)) {
            buffer_append_byte(out, byte);
            continue;
        }
        if (!escape)
            return error_set(error,
                             "%s holds the separator or a line end, which takes a --quote or an "
                             "--escape",
                             value_excerpt(value_of_text(VALUE_STRING, text)).text);
        buffer_append_byte(out, escape);
        char letter = letters[(unsigned char)byte];
        buffer_append_byte(out, (char)(letter ? letter : byte));
    }
    return true;
}

static NEVER_INLINE bool write_text(const struct csv *csv, struct buffer *out, struct text text,
                                    struct error *error)
{
    const struct csv_syntax *syntax = &csv->syntax;
    bool has_quotes = syntax->quote && !syntax->has_tsv_escapes;
    bool is_quoted = has_quotes && needs_quotes(csv, text);
    if (is_quoted)
        buffer_append_byte(out, syntax->quote);
    if (!syntax->is_verbatim && csv_needs_apostrophe(syntax, text))
        buffer_append(out, is_quoted && syntax->quote == '\'' ? TEXT("''") : TEXT("'"));
    if (is_quoted) {
        write_quoted(out, syntax, text);
        buffer_append_byte(out, syntax->quote);
    } else if (has_quotes || syntax->is_flink) {
        buffer_append_padded(out, text);
    } else {
        char escape = (char)(syntax->has_tsv_escapes ? '\\' : syntax->escape);
        return write_escaped(out, syntax->separator, escape, text, error);
    }
    return true;
}

/* The values of an array or an object, with a separator between them. */
static NEVER_INLINE struct text join_values(const struct csv *csv, struct value nested,
                                            struct arena *arena)
{
    struct buffer list = {0};
    struct nested_cursor cursor = nested_open(nested.text);
    struct value name;
    struct value value;
    for (bool is_first = true;
         nested.type == VALUE_ARRAY ? nested_next_element(&cursor, &value)
                                    : nested_next_member(&cursor, &name, &value);
         is_first = false) {
        if (!is_first)
            buffer_append(&list, csv->syntax.array_separator);
        buffer_append(&list, value.type == VALUE_NULL ? csv->syntax.null
                                                      : value_text(cast_to_string(value, arena)));
    }
    struct text text = arena_copy(arena, buffer_text(&list));
    buffer_release(&list);
    return text;
}

/* A quick test for most text, which write_text() would only copy. */
static bool is_ordinary(const struct csv *csv, struct text text)
{
    if (!text.size || (csv->syntax.is_flink && text.size > FLINK_LONGEST_UNQUOTED) ||
        (!text_is_digit(text.data[0]) && text.data[0] < 'A') || text_equal(text, csv->syntax.null))
        return false;
    bool are_all = true;
    for (size_t i = 0; i < text.size; i++)
        are_all &= csv->is_ordinary[(unsigned char)text.data[i]];
    return are_all;
}

static bool write_cell(const struct csv *csv, struct buffer *out, struct value value,
                       struct workspace *workspace)
{
    struct text text = value_text(value);
    if (value.type == VALUE_NUMERAL || (value.type == VALUE_PLAIN && is_ordinary(csv, text)))
        buffer_append_padded(out, text);
    else if (value_is_string(value))
        return write_text(csv, out, value_string(value, &workspace->arena), &workspace->error);
    else if (value_is_nested(value))
        return write_text(csv, out,
                          csv->joins_arrays ? join_values(csv, value, &workspace->arena) : text,
                          &workspace->error);
    else if (value.type == VALUE_NULL)
        buffer_append(out, csv->syntax.null);
    else
        value_write(out, value);
    return true;
}

/* A value for each column, in the scratch buffer. */
static struct value *new_cells(const struct csv *csv, struct workspace *workspace)
{
    workspace->scratch.size = 0;
    return (void *)buffer_reserve(&workspace->scratch, csv->columns.count * sizeof(struct value));
}

static bool write_line(const struct csv *csv, const struct value *cells, struct buffer *out,
                       struct workspace *workspace)
{
    size_t start = out->size;
    for (size_t i = 0; i < csv->columns.count; i++) {
        if (i)
            buffer_append_byte(out, csv->syntax.separator);
        if (!write_cell(csv, out, cells[i], workspace))
            return false;
    }
    /* CSV parsers skip a blank line, and would lose the row. */
    return out->size > start ||
           write_text(csv, out, arena_copy(&workspace->arena, TEXT("")), &workspace->error);
}

/* Reads the members for as long as they are spelled and ordered like the columns. */
static size_t read_leading_cells(const struct csv *csv, struct text row,
                                 struct nested_cursor *cursor, struct value *cells)
{
    size_t count = 0;
    for (; count < csv->columns.count; count++) {
        struct text label = csv->columns.items[count].label;
        const char *name = cursor->at + (*cursor->at == ',');
        name += *name == ' ';
        if ((size_t)(text_end(row) - name) <= label.size ||
            !text_equal_padded((struct text){name, label.size}, label))
            break;
        cursor->at = name + label.size;
        nested_next_element(cursor, &cells[count]);
    }
    return count;
}

static bool read_cells(const struct csv *csv, struct text row, struct value *cells,
                       struct workspace *workspace)
{
    struct nested_cursor cursor = nested_open(row.data);
    struct members columns = csv->columns; /* a copy, since a search moves `expected` */
    columns.expected = read_leading_cells(csv, row, &cursor, cells);
    for (size_t i = columns.expected; i < columns.count; i++)
        cells[i] = value_null();
    struct value name;
    struct value value;
    while (nested_next_member(&cursor, &name, &value)) {
        struct text decoded = value_string(name, &workspace->arena);
        if (omit_has(&csv->omit, decoded))
            continue;
        struct named_value *column = members_find(&columns, decoded);
        if (column)
            cells[column - columns.items] = value;
        else if (value.type != VALUE_NULL)
            return error_set(&workspace->error,
                             "the field %s has no column, since the first row lacked it; name the "
                             "columns with cl-filter -s",
                             value_excerpt(name).text);
    }
    return true;
}

INLINE_ALL_CALLS bool csv_write_row(const struct csv *csv, struct text row, struct buffer *out,
                                    struct workspace *workspace)
{
    size_t start = out->size;
    struct value *cells = new_cells(csv, workspace);
    if (read_cells(csv, row, cells, workspace) && write_line(csv, cells, out, workspace))
        return true;
    out->size = start;
    return false;
}

static void empty_value(struct encoder *encoder)
{
    arena_reset(&encoder->csv.workspace.arena);
    encoder->value.size = 0;
    buffer_reserve(&encoder->value, 1); /* a value with no data would be a tombstone */
}

static bool write_header(struct encoder *encoder, bool is_first)
{
    struct csv *csv = &encoder->csv;
    empty_value(encoder);
    struct value *names = new_cells(csv, &csv->workspace);
    for (size_t i = 0; i < csv->columns.count; i++)
        names[i] = value_of_text(VALUE_STRING, csv->columns.items[i].name);
    if (!write_line(csv, names, &encoder->value, &csv->workspace))
        return false;
    encoder->sink->put_header(encoder->sink, buffer_text(&encoder->value), is_first);
    return true;
}

static bool init_columns(struct encoder *encoder, const struct encoder_row *row)
{
    struct csv *csv = &encoder->csv;
    struct store *store = csv->first_row->store;
    struct blob *first_row = slab_edit(csv->first_row, SINGLE_ID);
    bool is_first = blob_is_empty(first_row);
    if (is_first)
        blob_set(store, first_row, omit_apply(&csv->omit, row->keyed.text, &csv->workspace));
    csv->columns = members_read(nested_parse(arena_copy(&csv->names, blob_text(store, first_row))),
                                &csv->names);
    members_index(&csv->columns);
    if (csv->has_header && encoder->sink->put_header && !write_header(encoder, is_first))
        return false;
    csv->has_columns = true;
    return true;
}

static enum apply_result encode(struct encoder *encoder, const struct step *step,
                                struct error *error)
{
    if (!step->is_fact)
        return encoder_refuse_changes(encoder, error);
    const struct encoder_row *row = step->new_row;
    struct csv *csv = &encoder->csv;
    if (row->serialized.data) {
        encoder_send(encoder, row, row->serialized);
        return APPLY_DONE;
    }
    if (!csv->has_columns && !init_columns(encoder, row)) {
        *error = csv->workspace.error;
        return APPLY_FAILED;
    }
    empty_value(encoder);
    if (!csv_write_row(csv, row->keyed.text, &encoder->value, &csv->workspace)) {
        *error = csv->workspace.error;
        return APPLY_NEW_IS_BAD;
    }
    encoder_send(encoder, row, buffer_text(&encoder->value));
    return APPLY_DONE;
}

const struct format format_csv = {
    .name = "csv", .decoder = &csv_decoder, .is_plain_text = true, .encode = encode};
const struct format format_tsv = {
    .name = "tsv", .decoder = &csv_decoder, .is_plain_text = true, .encode = encode};
