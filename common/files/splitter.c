#include "files/splitter.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text_vector.h"
#include "files/container_splitter.h"
#include "files/csv_splitter.h"
#include "stream/input.h"
#include "stream/line.h"

enum {
    LONGEST_SIGNATURE = 4,
    /* How far after a `[` to look for the first element. */
    ARRAY_LOOKAHEAD = 4096
};

enum progress {
    PROGRESS_MADE,
    PROGRESS_NEEDS_TEXT,
    PROGRESS_FAILED,
};

void splitter_init(struct splitter *splitter, const char *origin)
{
    *splitter = (struct splitter){.origin = origin, .line = 1};
}

void splitter_release(struct splitter *splitter)
{
    buffer_release(&splitter->text);
    buffer_release(&splitter->csv.rows);
    free(splitter->samples);
    if (splitter->container.reader)
        splitter->container.format->free(splitter->container.reader);
}

struct splitter_mark splitter_mark(const struct splitter *splitter)
{
    return (struct splitter_mark){
        .offset = splitter->text_offset,
        .line = splitter->line,
        .indent = splitter->indent,
        .is_past_indent = splitter->is_past_indent,
        .place = splitter->place,
        .array_indent = splitter->array_indent,
        .array_line = splitter->array_line,
        .header_offset = splitter->container.is_found ? splitter->container.header_offset
                                                      : splitter->csv.header_offset,
        .separator = splitter->csv.separator,
        .is_container = splitter->container.reader != NULL,
        .block_records = splitter->container.block_records_given,
    };
}

void splitter_resume(struct splitter *splitter, const struct splitter_mark *mark)
{
    splitter->text_offset = mark->offset;
    splitter->has_checked_start = mark->offset > 0;
    splitter->line = mark->line;
    splitter->indent = mark->indent;
    splitter->is_past_indent = mark->is_past_indent;
    splitter->place = mark->place;
    splitter->array_indent = mark->array_indent;
    splitter->array_line = mark->array_line;
    splitter->csv.header_offset = mark->header_offset;
    splitter->csv.separator = mark->separator;
    splitter->container.is_found = mark->is_container;
    splitter->container.header_offset = mark->header_offset;
    splitter->container.block_records_given = mark->block_records;
}

static struct text unread(const struct splitter *splitter)
{
    return buffer_text_from(&splitter->text, splitter->start);
}

static enum progress fail(const struct splitter *splitter, const char *cause, struct error *error)
{
    error_set(error, "%s:%" PRId64 ": %s", splitter->origin, splitter->line, cause);
    return PROGRESS_FAILED;
}

/* Whether only space parts the brace from a closing one. The line starts with another brace. */
static bool follows_object(const char *brace)
{
    do
        brace--;
    while (text_is_space(*brace));
    return *brace == '}';
}

/* The line ends of a block, up to any brace that may start a second object on its line. */
static ALWAYS_INLINE uint64_t find_plain_line_ends(const char *block, bool *is_last_block)
{
    uint64_t ends = 0;
    uint64_t braces = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < TEXT_BLOCK_SIZE; i += sizeof(text_vector)) {
        text_vector bytes = text_load_vector(block + i);
        text_vector newlines = bytes == '\n';
        ends |= text_match_bits(newlines) << i;
        braces |=
            text_match_bits((text_load_vector(block + i + 1) == '{') & ~newlines & (bytes != ':'))
            << i;
    }
    for (; braces; braces &= braces - 1) {
        if (follows_object(block + __builtin_ctzll(braces) + 1)) {
            *is_last_block = true;
            return ends & (braces - 1) & ~braces;
        }
    }
    return ends;
}

/* Adds messages whose text is not in the chunk yet, and gives the start of the line after them. */
static const char *add_plain_lines(struct splitter *splitter, struct chunk *chunk)
{
    const struct text text = unread(splitter);
    const char *at = text.data;
    bool is_last_block = false;
    for (const char *block = at; !is_last_block && block + TEXT_BLOCK_SIZE < text_end(text);
         block += TEXT_BLOCK_SIZE) {
        for (uint64_t ends = find_plain_line_ends(block, &is_last_block); ends; ends &= ends - 1) {
            const char *newline = block + __builtin_ctzll(ends);
            const char *last = newline - 1 - (newline[-1] == '\r');
            if (*last != '}' || newline[1] != '{' || newline - at > LINE_MAX_SIZE)
                return at;
            splitter_add_uncopied(splitter, chunk, chunk->text.size + (size_t)(at - text.data),
                                  (size_t)(last + 1 - at));
            splitter->line++;
            at = newline + 1;
        }
    }
    return at;
}

/*
 * The fast path for JSON Lines. No valid document has `}` and then `{` with only a line end between
 * them, so such a line needs no scan.
 */
static void split_plain_lines(struct splitter *splitter, struct chunk *chunk)
{
    size_t first = chunk_message_count(chunk);
    struct text lines = text_between(unread(splitter).data, add_plain_lines(splitter, chunk));
    if (!lines.size)
        return;
    splitter_copy_messages(chunk, first, lines);
    splitter->start += lines.size;
    splitter->indent = 0;
}

void splitter_copy_messages(struct chunk *chunk, size_t first, struct text text)
{
    buffer_append(&chunk->text, text);
    buffer_append_byte(&chunk->text, '\0');
    char *copy = chunk->text.data;
    const struct message *end = chunk_message(chunk, chunk_message_count(chunk));
    for (const struct message *message = chunk_message(chunk, first); message < end; message++)
        copy[message->start + message->size] = '\0';
}

/* Returns whether anything follows. */
static bool skip_space(struct splitter *splitter)
{
    for (; splitter->start < splitter->text.size; splitter->start++) {
        char byte = splitter->text.data[splitter->start];
        if (!text_is_space(byte))
            return true;
        if (byte == '\n') {
            splitter->line++;
            splitter->indent = 0;
            splitter->is_past_indent = false;
        } else if (!splitter->is_past_indent) {
            splitter->indent++;
        }
    }
    return false;
}

static enum progress take_punctuation(struct splitter *splitter, enum array_place next_place)
{
    splitter->start++;
    splitter->is_past_indent = true;
    splitter->place = next_place;
    return PROGRESS_MADE;
}

static enum progress start_document(struct splitter *splitter)
{
    document_end_init(&splitter->document_end, splitter->indent, splitter->place != ARRAY_OUTSIDE);
    splitter->is_in_document = true;
    splitter->is_past_indent = true;
    return PROGRESS_MADE;
}

static enum progress continue_document(struct splitter *splitter, struct chunk *chunk,
                                       bool is_at_end, struct error *error)
{
    struct text text = unread(splitter);
    const size_t enough = LINE_MAX_SIZE + sizeof "\r\n";
    size_t size = document_end_find(&splitter->document_end, text, is_at_end || text.size > enough);
    if (size == 0)
        return PROGRESS_NEEDS_TEXT;
    struct text document = text_trim((struct text){text.data, size});
    if (document.size > LINE_MAX_SIZE || size > enough)
        return fail(splitter, "a record is over the limit of 64 MiB", error);
    splitter_add_message(splitter, chunk, document, splitter->line);

    const char *end = text_end(document);
    for (const char *at = text.data; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        splitter->line++;
    splitter->start += document.size;
    splitter->is_in_document = false;
    if (splitter->place != ARRAY_OUTSIDE) {
        /* A broken element may have taken its comma with it. */
        splitter->place =
            splitter->document_end.is_broken ? ARRAY_BEFORE_ELEMENT : ARRAY_AFTER_ELEMENT;
        splitter->array_has_broken_element |= splitter->document_end.is_broken;
    }
    return PROGRESS_MADE;
}

static enum progress abandon_array(struct splitter *splitter, struct chunk *chunk)
{
    if (!splitter->array_has_broken_element)
        splitter_add_message(splitter, chunk, TEXT("["), splitter->array_line);
    splitter->place = ARRAY_OUTSIDE;
    return PROGRESS_MADE;
}

static enum progress continue_array(struct splitter *splitter, struct chunk *chunk,
                                    struct error *error)
{
    char next = *unread(splitter).data;
    bool wants_element = splitter->place != ARRAY_AFTER_ELEMENT;
    if (next == ']' && splitter->place != ARRAY_AFTER_COMMA)
        return take_punctuation(splitter, ARRAY_OUTSIDE);
    if (next == ',' && !wants_element)
        return take_punctuation(splitter, ARRAY_AFTER_COMMA);
    if (next == ']' || next == ',')
        return fail(splitter, "bad JSON: the array has a comma too many", error);

    bool is_outdented = !splitter->is_past_indent && splitter->indent <= splitter->array_indent;
    if (is_outdented && !(wants_element && next == '{'))
        return abandon_array(splitter, chunk);
    if (!wants_element)
        return fail(splitter, "bad JSON: expected , or ] after an element of the array", error);
    return start_document(splitter);
}

/* An array of rows is taken apart. Any other, as `[1, 2]` or `[INFO] ...`, is one bad message. */
static enum progress start_array(struct splitter *splitter, bool is_at_end)
{
    struct text text = unread(splitter);
    size_t first = 1;
    while (first < text.size && first < ARRAY_LOOKAHEAD && text_is_space(text.data[first]))
        first++;
    if (first == text.size && !is_at_end)
        return PROGRESS_NEEDS_TEXT;
    if (first == text.size || (text.data[first] != '{' && first < ARRAY_LOOKAHEAD))
        return start_document(splitter);
    splitter->array_indent = splitter->indent;
    splitter->array_line = splitter->line;
    splitter->array_has_broken_element = false;
    return take_punctuation(splitter, ARRAY_BEFORE_ELEMENT);
}

static enum progress check_start(struct splitter *splitter, bool is_at_end, struct error *error)
{
    struct text text = unread(splitter);
    if (text.size == 0 ||
        (text.size < LONGEST_SIGNATURE && !is_at_end && !memchr(text.data, '\n', text.size)))
        return PROGRESS_NEEDS_TEXT;
    const struct container_format *format = splitter->container.format;
    splitter->container.is_found = container_splitter_may_start(splitter, text);
    if (format && format->is_required && !splitter->container.is_found) {
        error_set(error, "%s: this is not an %s container file", splitter->origin, format->name);
        return PROGRESS_FAILED;
    }
    if (!splitter->container.is_found && !input_check_start(&text, error)) {
        error_prefix(error, "%s: ", splitter->origin);
        return PROGRESS_FAILED;
    }
    splitter->start = splitter->text.size - text.size;
    splitter->has_checked_start = true;
    return PROGRESS_MADE;
}

static bool is_unfinished_pair(struct text text)
{
    const char *newline = memchr(text.data, '\n', text.size);
    const char *body = text.data;
    if (!newline || line_classify(&body) != LINE_UPDATE_OLD)
        return !newline;
    const char *next = newline;
    while (next < text_end(text) && text_is_space(*next))
        next++;
    return !memchr(next, '\n', (size_t)(text_end(text) - next));
}

static enum progress take_plain_line(struct splitter *splitter, struct chunk *chunk, bool is_at_end,
                                     struct error *error)
{
    struct text text = unread(splitter);
    const char *newline =
        memchr(text.data + splitter->searched, '\n', text.size - splitter->searched);
    struct text line = newline ? text_between(text.data, newline) : text;
    splitter->searched = line.size;
    line.size -= line.size && line.data[line.size - 1] == '\r';
    if (line.size > LINE_MAX_SIZE)
        return fail(splitter, "a record is over the limit of 64 MiB", error);
    if (!newline && !(is_at_end && text.size))
        return PROGRESS_NEEDS_TEXT;
    splitter_add_message(splitter, chunk, line, splitter->line++);
    splitter->start += splitter->searched + (newline != NULL);
    splitter->searched = 0;
    return PROGRESS_MADE;
}

static enum progress advance(struct splitter *splitter, struct chunk *chunk, bool is_at_end,
                             struct error *error)
{
    if (!splitter->has_checked_start)
        return check_start(splitter, is_at_end, error);
    if (splitter->container.is_found)
        return container_splitter_split(splitter, chunk, is_at_end, error) ? PROGRESS_NEEDS_TEXT
                                                                           : PROGRESS_FAILED;
    if (splitter->csv.schema)
        return csv_splitter_split(splitter, chunk, is_at_end, error) ? PROGRESS_NEEDS_TEXT
                                                                     : PROGRESS_FAILED;
    if (splitter->is_plain_text)
        return take_plain_line(splitter, chunk, is_at_end, error);
    if (splitter->is_in_document)
        return continue_document(splitter, chunk, is_at_end, error);
    bool is_in_array = splitter->place != ARRAY_OUTSIDE;
    if (!skip_space(splitter))
        return is_at_end && is_in_array ? abandon_array(splitter, chunk) : PROGRESS_NEEDS_TEXT;
    if (is_in_array)
        return continue_array(splitter, chunk, error);

    char first = *unread(splitter).data;
    if (first == '-' && splitter->keeps_pairs_whole && !is_at_end &&
        unread(splitter).size < 2 * (size_t)LINE_MAX_SIZE && is_unfinished_pair(unread(splitter)))
        return PROGRESS_NEEDS_TEXT;
    if (first == '[')
        return start_array(splitter, is_at_end);
    if (first == '{' && !splitter->is_past_indent)
        split_plain_lines(splitter, chunk);
    return start_document(splitter);
}

bool splitter_split(struct splitter *splitter, struct chunk *chunk, bool is_at_end,
                    struct error *error)
{
    if (!splitter->text.data)
        return true;
    enum progress progress = PROGRESS_MADE;
    while (progress == PROGRESS_MADE)
        progress = advance(splitter, chunk, is_at_end, error);

    if (splitter->start) {
        if (splitter->samples)
            fingerprint_samples_add(splitter->samples,
                                    (struct text){splitter->text.data, splitter->start});
        struct text rest = unread(splitter);
        memmove(splitter->text.data, rest.data, rest.size);
        splitter->text.size = rest.size;
        buffer_trim(&splitter->text);
        splitter->text_offset += (int64_t)splitter->start;
        splitter->start = 0;
    }
    return progress != PROGRESS_FAILED;
}
