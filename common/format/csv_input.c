#include "format/csv_input.h"

#include "base/utf8.h"
#include "files/csv_notes.h"
#include "files/csv_totals.h"
#include "format/csv_plain.h"
#include "format/csv_value.h"
#include "format/text_line.h"

/* One record on its way to becoming a row, in the workspace's scratch buffer. */
struct conversion {
    const struct csv_input *input;
    const struct csv_table *table;
    struct workspace *workspace;
    struct csv_cursor cursor;
    bool has_value;
};

static bool prefix_column(const struct csv_column *column, struct error *error)
{
    return error_prefix(error, "%s ", error_excerpt(column->name).text);
}

static bool write_cell(struct conversion *conversion, const struct csv_column *column,
                       struct csv_cell cell)
{
    const struct csv_input *input = conversion->input;
    const struct csv_table *table = conversion->table;
    struct workspace *workspace = conversion->workspace;
    struct buffer *out = &workspace->scratch;
    if (table->pads_cells && !cell.is_quoted && column != table->columns &&
        text_starts_with(cell.text, TEXT(" ")))
        cell.text = text_between(cell.text.data + 1, text_end(cell.text));
    buffer_append(out, column->label);
    if (csv_is_null(table, cell)) {
        conversion->has_value |= cell.text.size > 0;
        value_write(out, value_null());
        return true;
    }
    struct text text = cell.text;
    conversion->has_value |= cell.is_quoted || text_trim(text).size;
    if (utf8_valid_size(text) != text.size) {
        error_set(&workspace->error, "is not UTF-8; convert the file first, as with "
                                     "iconv -f WINDOWS-1252 -t UTF-8");
        return prefix_column(column, &workspace->error);
    }
    if (!table->syntax.is_verbatim && text_starts_with(text, TEXT("'")) &&
        csv_needs_apostrophe(&table->syntax, text))
        text = text_between(text.data + 1, text_end(text));

    size_t start = out->size;
    const struct data_type *type =
        column->declared == CSV_UNDECLARED ? NULL : input->types[column->declared];
    if (csv_value_write(&input->schema, type, text, workspace))
        return true;
    out->size = start;
    value_write(out, value_null());
    return input->nulls_bad_cells || prefix_column(column, &workspace->error);
}

/* Cells after the last column must be empty. Columns after the last cell may be null. */
static bool finish_row(struct conversion *conversion, size_t cell_count)
{
    const struct csv_table *table = conversion->table;
    struct workspace *workspace = conversion->workspace;
    bool has_extra = false;
    struct csv_cell cell;
    for (; csv_next_cell(&table->syntax, &conversion->cursor, &cell, &workspace->arena);
         cell_count++)
        has_extra |= text_trim(cell.text).size > 0;
    if (conversion->cursor.problem)
        return error_set(&workspace->error, "in cell %zu, %s", cell_count + 1,
                         conversion->cursor.problem);
    bool is_short = cell_count < table->column_count && !conversion->input->has_short_rows &&
                    conversion->has_value;
    if (is_short && cell_count == 1 && table->header.size)
        return error_set(
            &workspace->error,
            "the row has 1 cell, where the header has %zu; if it is a note, give --rejects FILE "
            "to set it aside; if the last cells may be left out, give --short-rows",
            table->column_count);
    if (has_extra || is_short)
        return error_set(&workspace->error, "the row has %zu cell%s, where %s has %zu; %s",
                         cell_count, cell_count == 1 ? "" : "s",
                         table->header.size ? "the header" : "--columns", table->column_count,
                         is_short ? "if the last ones may be left out, give --short-rows"
                                  : "check its quotes, or give --separator or --skip-lines");
    for (size_t i = cell_count; i < table->column_count; i++)
        row_write_field(&workspace->scratch, table->columns[i].label, value_null());
    return true;
}

/* As where files were joined with cat. With one column it could as well be a value. */
static bool repeats_header(const struct csv_table *table, struct text record)
{
    if (text_starts_with(record, TEXT("\xEF\xBB\xBF")))
        record = text_between(record.data + 3, text_end(record));
    return record.size && table->column_count > 1 && text_equal_padded(record, table->header);
}

static NEVER_INLINE bool add_any_row(const struct csv_input *input, const struct csv_table *table,
                                     struct text record, struct batch *batch)
{
    struct workspace *workspace = batch_workspace(batch);
    struct conversion conversion = {input, table, workspace, csv_open(record), false};
    struct buffer *row = &workspace->scratch;
    row->size = 0;
    size_t index = 0;
    struct csv_cell cell;
    while (index < table->column_count &&
           csv_next_cell(&table->syntax, &conversion.cursor, &cell, &workspace->arena)) {
        if (!write_cell(&conversion, &table->columns[index++], cell))
            return false;
    }
    if ((index < table->column_count || !conversion.cursor.is_done) &&
        !finish_row(&conversion, index))
        return false;
    if (!conversion.has_value && !input->schema.keeps_empty_rows)
        return true;
    return text_line_add_row(batch);
}

static bool take_footer(const struct csv_input *input, const struct csv_table *table,
                        struct text record, struct batch *batch)
{
    return input->skips_totals ||
           error_set(&batch_workspace(batch)->error,
                     "this row may be %s; give --totals skip, or --totals keep if it is data",
                     csv_notes_has_shape(table, record) ? "a note below the table"
                                                        : "a total of the others");
}

static ALWAYS_INLINE bool decode_record(const struct csv_input *input,
                                        const struct csv_table *table, struct text record,
                                        struct batch *batch)
{
    if (repeats_header(table, record) || (record.size == 0 && table->column_count > 1))
        return true;
    if (!input->schema.keeps_totals && csv_totals_is_evident(table, record))
        return take_footer(input, table, record, batch);
    return csv_plain_add_row(input, table, record, batch) ||
           add_any_row(input, table, record, batch);
}

/* The source has cut a file into records already. A topic's message may hold several. */
static bool decode(const struct decoder *decoder, const struct message *message, struct text value,
                   struct scanner *envelope, struct batch *batch)
{
    (void)envelope;
    const struct csv_input *input = decoder->settings;
    if (message->is_footer)
        return take_footer(input, message->table, value, batch);
    if (message->table)
        return decode_record(input, message->table, value, batch);
    const struct csv_table *table = input->topic_table;
    for (struct csv_search search = {0}; csv_find_record(&table->syntax, &search, value, true);
         search = (struct csv_search){0}) {
        struct text record = {value.data, search.size};
        if (!csv_is_blank(&table->syntax, record) && !decode_record(input, table, record, batch))
            return false;
        value = text_between(value.data + search.next, text_end(value));
    }
    return true;
}

const struct decoder csv_decoder = {.decode = decode, .reads_no_json = true};

static bool parse_columns(struct csv_input *input, const char *list, struct error *error)
{
    struct csv_schema *schema = &input->schema;
    struct arena *arena = &schema->arena;
    struct parser parser;
    parser_init(&parser, list, arena, error);
    do {
        const char *start = parser.token.text.data;
        struct text name = parser_name(&parser);
        int earlier = csv_schema_find(schema, name);
        if (earlier != CSV_UNDECLARED && text_equal(schema->names[earlier], name))
            parser_fail(&parser, start, "%s is named twice", error_excerpt(name).text);
        struct data_type *type = NULL;
        if (parser.token.kind == TOKEN_WORD) {
            type = arena_new(arena, sizeof *type);
            *type = data_type_parse(&parser);
        }
        size_t count = schema->name_count++;
        schema->names = arena_grow_array(arena, schema->names, count, sizeof name);
        input->types = arena_grow_array(arena, input->types, count, sizeof(struct data_type *));
        schema->are_typed = arena_grow_array(arena, schema->are_typed, count, sizeof(bool));
        schema->are_typed[count] = type && !type_is_string(*type);
        schema->names[count] = name;
        input->types[count] = type;
    } while (parser_take(&parser, ","));
    if (parser.token.kind != TOKEN_END)
        parser_fail_expecting(&parser, "a comma");
    return !parser.failed || error_prefix(error, "--columns: ");
}

bool csv_input_options_are_given(const struct csv_input_options *options)
{
    return csv_syntax_options_are_given(&options->syntax) || options->columns ||
           options->skipped_lines || options->has_header || options->has_no_header ||
           options->has_comments || options->has_decimal_comma || options->has_short_rows ||
           options->keeps_empty_rows || options->totals;
}

static void make_topic_table(struct csv_input *input)
{
    struct csv_schema *schema = &input->schema;
    char separator = schema->syntax.separator;
    if (!separator)
        separator = schema->has_decimal_comma ? ';' : ',';
    input->topic_table = csv_schema_table(schema, separator, (struct text){0}, &(struct error){0});
}

bool csv_input_init(struct csv_input *input, const struct format *format,
                    const struct csv_input_options *options, bool skips_unparsable,
                    struct error *error)
{
    *input = (struct csv_input){.format = *format, .decoder = csv_decoder};
    input->format.decoder = &input->decoder;
    input->decoder.settings = input;
    struct csv_schema *schema = &input->schema;
    if (!csv_syntax_init(&schema->syntax, &options->syntax, format == &format_tsv, error) ||
        (options->columns && !parse_columns(input, options->columns, error)))
        return false;

    bool is_flink = schema->syntax.is_flink;
    schema->syntax.has_comments = options->has_comments;
    schema->skipped_lines = options->skipped_lines;
    schema->has_decimal_comma = options->has_decimal_comma;
    schema->keeps_empty_rows = options->keeps_empty_rows || is_flink;
    schema->header_rule = options->has_header                  ? CSV_HEADER_FIRST_ROW
                          : options->has_no_header || is_flink ? CSV_HEADER_NONE
                                                               : CSV_HEADER_FIND;
    input->has_plain_records = csv_plain_suits(schema);
    input->nulls_bad_cells = is_flink && skips_unparsable;
    input->has_short_rows = options->has_short_rows || input->nulls_bad_cells;
    schema->keeps_totals = options->totals && strcmp(options->totals, "keep") == 0;
    input->skips_totals = options->totals && strcmp(options->totals, "skip") == 0;
    if (options->totals && !schema->keeps_totals && !input->skips_totals)
        return error_set(error, "--totals takes keep or skip");
    if (options->has_header && options->has_no_header)
        return error_set(error, "--header and --no-header contradict each other");
    if (schema->header_rule == CSV_HEADER_NONE && !options->columns)
        return error_set(error, "with no header, name the columns with --columns");
    make_topic_table(input);
    return true;
}

void csv_input_want(struct csv_input *input, const struct fields *fields)
{
    input->schema.wanted = fields;
    map_release(&input->schema.tables);
    input->schema.tables = (struct map){0};
    make_topic_table(input);
}

void csv_input_release(struct csv_input *input)
{
    csv_schema_release(&input->schema);
}
