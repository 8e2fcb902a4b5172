#include "files/csv_splitter.h"

#include <inttypes.h>

#include "base/log.h"
#include "files/csv_layout.h"
#include "files/csv_totals.h"

enum {
    NO_HEADER_OFFSET = -1,
    HEADER_READ_SIZE = 16 << 10,
    /* Past this size the layout is found from fewer rows, and looked for less often. */
    LARGE_SAMPLE_SIZE = 1 << 20,
    MOST_SUMMED_SIZE = 1 << 20,  /* of the rows that a total is checked against */
    LONGEST_LAST_SIZE = 4 << 10, /* of a total, with the empty rows below it */
};

static bool prefix_place(const struct splitter *splitter, int64_t line, struct error *error)
{
    return error_prefix(error, "%s:%" PRId64 ": ", splitter->origin, line);
}

static bool refuse_size(const struct splitter *splitter, struct error *error)
{
    error_set(error, "a record is over the limit of 64 MiB");
    if (splitter->csv.search.is_quoted)
        error_suffix(error, ", since a quote does not close; if quotes are just text, give "
                            "--quote none");
    return prefix_place(splitter, splitter->line, error);
}

static bool find_table(struct splitter *splitter, bool is_at_end, struct error *error)
{
    struct csv_splitting *csv = &splitter->csv;
    struct text text = buffer_text_from(&splitter->text, splitter->start);
    bool is_large = text.size > LARGE_SAMPLE_SIZE;
    if (is_large && !is_at_end && !csv->is_paused && text.size < 2 * csv->sampled_size)
        return true;
    csv->sampled_size = text.size;
    enum csv_supply supply = is_at_end                    ? CSV_ENDED
                             : csv->is_paused || is_large ? CSV_PAUSED
                                                          : CSV_MORE_IS_COMING;
    struct csv_layout layout;
    enum csv_layout_result result = csv_layout_find(csv->schema, text, supply, &layout, error);
    if (result == CSV_LAYOUT_NEEDS_TEXT)
        return text.size <= LINE_MAX_SIZE || refuse_size(splitter, error);
    if (result == CSV_LAYOUT_FAILED)
        return prefix_place(splitter, splitter->line + layout.line_count, error);
    if (!(csv->table = csv_schema_table(csv->schema, layout.separator, layout.header, error)))
        return error_prefix(error, "%s: ", splitter->origin);

    if (layout.title_lines)
        log_line("%s: the header is on line %" PRId64 "; the title above it is skipped",
                 splitter->origin, layout.title_lines + 1);
    csv->has_all_rows = true;
    csv->separator = layout.separator;
    csv->header_offset = layout.header.size
                             ? splitter->text_offset + (layout.header.data - splitter->text.data)
                             : NO_HEADER_OFFSET;
    splitter->start += layout.rows_offset;
    splitter->line += layout.line_count;
    return true;
}

static bool looks_for_footers(const struct csv_splitting *csv)
{
    return csv->table->header.size && !csv->schema->keeps_totals;
}

static ALWAYS_INLINE bool check_for_note(struct splitter *splitter, struct text record,
                                         int64_t line_count)
{
    struct csv_splitting *csv = &splitter->csv;
    return UNLIKELY(csv_notes_needs_row(csv->table, record)) && looks_for_footers(csv) &&
           !csv->schema->keeps_empty_rows &&
           csv_notes_take_row(&csv->notes, csv->table, record, splitter->line,
                              splitter->line + line_count - 1);
}

/* The record's text is not in the chunk yet: `shift` takes its offset in the splitter to there. */
static ALWAYS_INLINE void add_record(const struct splitter *splitter, struct chunk *chunk,
                                     size_t shift, size_t size, bool is_note)
{
    struct message *message = splitter_add_uncopied(splitter, chunk, splitter->start + shift, size);
    message->table = splitter->csv.table;
    message->is_footer = is_note;
}

/* The fast path: takes lines that end with LF or CRLF, up to one that is blank or has a quote. */
static void split_plain_lines(struct splitter *splitter, struct chunk *chunk, size_t shift)
{
    const struct csv_syntax *syntax = &splitter->csv.table->syntax;
    const signed char quote = (signed char)(syntax->quote ? syntax->quote : '\r');
    const signed char escape = (signed char)(syntax->escape ? syntax->escape : '\r');
    const struct text text = buffer_text(&splitter->text);
    for (size_t block = splitter->start; block + TEXT_BLOCK_SIZE < text.size;
         block += TEXT_BLOCK_SIZE) {
        uint64_t ends = 0;
        uint64_t others = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < TEXT_BLOCK_SIZE; i += sizeof(text_vector)) {
            text_vector bytes = text_load_vector(text.data + block + i);
            text_vector before_newline = text_load_vector(text.data + block + i + 1) == '\n';
            ends |= text_match_bits(bytes == '\n') << i;
            others |= text_match_bits(((bytes == '\r') & ~before_newline) |
                                      (((bytes == quote) | (bytes == escape)) & (bytes != '\r')))
                      << i;
        }
        /* Only the line ends before the first of the others count. */
        for (ends &= (others - 1) & ~others; ends; ends &= ends - 1) {
            size_t newline = block + (size_t)__builtin_ctzll(ends);
            struct text record = {text.data + splitter->start, newline - splitter->start};
            record.size -= record.size && text.data[newline - 1] == '\r';
            if (csv_is_blank(syntax, record) || record.size > LINE_MAX_SIZE)
                return;
            add_record(splitter, chunk, shift, record.size, check_for_note(splitter, record, 1));
            splitter->start = newline + 1;
            splitter->line++;
        }
        if (others)
            return;
    }
}

/* False if a record is over the limit. */
static bool split_records(struct splitter *splitter, struct chunk *chunk, size_t shift,
                          bool is_at_end)
{
    struct csv_splitting *csv = &splitter->csv;
    const struct csv_syntax *syntax = &csv->table->syntax;
    for (;; csv->search = (struct csv_search){0}) {
        if (!csv->search.size && !csv->had_quote)
            split_plain_lines(splitter, chunk, shift);
        struct text text = buffer_text_from(&splitter->text, splitter->start);
        bool is_whole = csv_find_record(syntax, &csv->search, text, is_at_end);
        if (!is_whole || csv->search.size > LINE_MAX_SIZE)
            return csv->search.size <= LINE_MAX_SIZE;
        struct text record = {text.data, csv->search.size};
        bool is_note = check_for_note(splitter, record, csv->search.line_count);
        if (!csv_is_blank(syntax, record) || (!record.size && csv->schema->keeps_empty_rows))
            add_record(splitter, chunk, shift, record.size, is_note);
        splitter->start += csv->search.next;
        splitter->line += csv->search.line_count;
        csv->had_quote = csv->search.after_quote > 0;
    }
}

static void keep_rows(struct csv_splitting *csv, struct text rows)
{
    csv->has_all_rows &= csv->rows.size + rows.size <= MOST_SUMMED_SIZE;
    if (csv->has_all_rows)
        buffer_append(&csv->rows, rows);
    else
        buffer_release(&csv->rows);
}

/* The last of the chunk's new messages that has content, if only empty rows follow it; or NULL. */
static struct message *find_last_row(const struct splitter *splitter, struct chunk *chunk,
                                     size_t first, size_t shift)
{
    const struct buffer *text = &splitter->text;
    size_t end = text->size;
    while (end && text->size - end < LONGEST_LAST_SIZE &&
           (text_is_space(text->data[end - 1]) || text->data[end - 1] == splitter->csv.separator))
        end--;
    struct message *messages = (void *)chunk->messages.data;
    for (size_t i = chunk_message_count(chunk); i-- > first;) {
        size_t start = messages[i].start - shift;
        if (start < end)
            return end <= start + messages[i].size && text->size - start < LONGEST_LAST_SIZE
                       ? &messages[i]
                       : NULL;
    }
    return NULL;
}

/* Keeps the new rows, which start at `start`, and marks or takes back one that may be a total. */
static void check_last_row(struct splitter *splitter, struct chunk *chunk, size_t first,
                           size_t start, bool is_at_end)
{
    struct csv_splitting *csv = &splitter->csv;
    const char *text = splitter->text.data;
    size_t shift = chunk->text.size - start;
    struct message *last = find_last_row(splitter, chunk, first, shift);
    struct text record = last ? (struct text){text + (last->start - shift), last->size} : TEXT("");
    bool may_be_total = last && csv_totals_may_be_last(csv->table, record);
    csv->holds_last_row = may_be_total && !is_at_end && !csv->is_paused;
    if (csv->holds_last_row) {
        splitter->start = (size_t)(record.data - text);
        splitter->line = last->position;
        csv->search = (struct csv_search){0};
        chunk->messages.size = (size_t)((char *)last - chunk->messages.data);
    } else if (may_be_total) {
        keep_rows(csv, text_between(text + start, record.data));
        start = (size_t)(record.data - text);
        last->is_footer = csv_totals_is_last(
            csv->table, record, csv->has_all_rows ? buffer_text(&csv->rows) : (struct text){0});
    }
    keep_rows(csv, text_between(text + start, text + splitter->start));
}

bool csv_splitter_split(struct splitter *splitter, struct chunk *chunk, bool is_at_end,
                        struct error *error)
{
    struct csv_splitting *csv = &splitter->csv;
    if (!csv->table && !find_table(splitter, is_at_end, error))
        return false;
    if (!csv->table)
        return true;
    size_t start = splitter->start;
    size_t first = chunk_message_count(chunk);
    bool is_good = split_records(splitter, chunk, chunk->text.size - start, is_at_end);
    if (looks_for_footers(csv))
        check_last_row(splitter, chunk, first, start, is_at_end);
    if (chunk_message_count(chunk) > first)
        splitter_copy_messages(chunk, first,
                               (struct text){splitter->text.data + start, splitter->start - start});
    return is_good || refuse_size(splitter, error);
}

static void read_header(const struct csv_splitting *csv, struct content *content,
                        struct buffer *header)
{
    struct csv_syntax syntax = csv->schema->syntax;
    syntax.separator = csv->separator;
    struct csv_search search = {0};
    for (bool is_whole = false; !is_whole;) {
        size_t size = content_read_at(content, csv->header_offset + (int64_t)header->size,
                                      buffer_reserve(header, HEADER_READ_SIZE), HEADER_READ_SIZE)
                          .size;
        header->size += size;
        is_whole = csv_find_record(&syntax, &search, buffer_text(header), size == 0) || size == 0 ||
                   header->size > LINE_MAX_SIZE;
    }
    header->size = search.size;
}

bool csv_splitter_resume(struct splitter *splitter, struct content *content, struct error *error)
{
    struct csv_splitting *csv = &splitter->csv;
    if (!csv->schema || !csv->separator)
        return true;
    struct buffer header = {0};
    if (csv->header_offset != NO_HEADER_OFFSET)
        read_header(csv, content, &header);
    if (header.size || csv->header_offset == NO_HEADER_OFFSET)
        csv->table = csv_schema_table(csv->schema, csv->separator, buffer_text(&header), error);
    else
        error_set(error, "cannot read the header again");
    buffer_release(&header);
    return csv->table || error_prefix(error, "%s: ", splitter->origin);
}
