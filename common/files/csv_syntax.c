#include "files/csv_syntax.h"

#include "value/number/decimal.h"

bool csv_syntax_options_are_given(const struct csv_syntax_options *options)
{
    return options->dialect || options->separator || options->quote || options->escape ||
           options->null || options->array_separator || options->is_verbatim;
}

static bool parse_character(const char *option, const char *text, bool may_be_none, char *character,
                            struct error *error)
{
    if (!text)
        return true;
    if (may_be_none && strcmp(text, "none") == 0)
        *character = 0;
    else if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        *character = '\t';
    else if (strlen(text) == 1 && (unsigned char)*text < 0x80 && !strchr("\r\n", *text))
        *character = *text;
    else
        return error_set(error, "%s takes one ASCII character or the word %s, not '%s'", option,
                         may_be_none ? "none" : "tab", error_excerpt(text_of(text)).text);
    return true;
}

bool csv_syntax_init(struct csv_syntax *syntax, const struct csv_syntax_options *options,
                     bool is_tsv, struct error *error)
{
    bool is_flink = options->dialect != NULL;
    if (is_flink && strcmp(options->dialect, "flink") != 0)
        return error_set(error, "--dialect: the only dialect is flink");
    *syntax = (struct csv_syntax){
        .quote = '"',
        .is_tsv = is_tsv && !is_flink,
        .has_tsv_escapes = is_tsv && !is_flink && !options->escape,
        .is_flink = is_flink,
        .is_verbatim = options->is_verbatim || is_flink,
        .null = options->null ? text_of(options->null) : (struct text){0},
        .array_separator = text_of(options->array_separator ? options->array_separator : ";"),
    };
    if (is_tsv || is_flink)
        syntax->separator = is_tsv ? '\t' : ',';
    if (!parse_character("--separator", options->separator, false, &syntax->separator, error) ||
        !parse_character("--quote", options->quote, true, &syntax->quote, error) ||
        !parse_character("--escape", options->escape, true, &syntax->escape, error))
        return false;
    if (syntax->escape == syntax->quote)
        syntax->escape = 0; /* quotes are doubled anyway */
    char separator = syntax->separator ? syntax->separator : ',';
    if (separator == syntax->quote || separator == syntax->escape)
        return error_set(error, "the separator must differ from the quote and the escape");
    if (is_tsv && separator != '\t')
        return error_set(error, "TSV is separated by tabs; --separator is for --format csv");
    return syntax->array_separator.size || error_set(error, "--array-separator is empty");
}

/*
 * Spreadsheets skip white space before they look for a formula, and a negative number is safe. In
 * TSV they take a leading quote for the start of a quoted cell, which may hold a formula. Text that
 * has such an apostrophe of its own gets another, so that reading can take one off.
 */
bool csv_needs_apostrophe(const struct csv_syntax *syntax, struct text text)
{
    static const bool starts_formula[256] = {
        ['='] = true, ['+'] = true, ['-'] = true, ['@'] = true};
    while (text.size && text.data[0] == '\'')
        text = text_between(text.data + 1, text_end(text));
    struct text trimmed = text_trim(text);
    if (trimmed.size == 0)
        return false;
    if (starts_formula[(unsigned char)trimmed.data[0]])
        return decimal_parse(text).type != VALUE_DECIMAL;
    return syntax->is_tsv && trimmed.data[0] == '"';
}

/* The offset of the next line end, quote or escape, or else one that is not within the text. */
static ALWAYS_INLINE size_t find_mark(struct text text, size_t offset, char quote, char escape)
{
    for (; offset < text.size; offset += sizeof(text_vector)) {
        text_vector bytes = text_load_vector(text.data + offset);
        uint64_t marks =
            text_match_bits((bytes == '\n') | (bytes == '\r') | (bytes == (signed char)quote) |
                            (bytes == (signed char)escape));
        if (marks)
            return offset + (size_t)__builtin_ctzll(marks);
    }
    return offset;
}

static bool is_padding(const struct csv_syntax *syntax, char byte)
{
    return byte == ' ' && syntax->separator != ' ';
}

/* Spaces may stand before a cell's opening quote. Any other quote is text, as in 12" vinyl. */
static bool starts_cell(const struct csv_syntax *syntax, const struct csv_search *search,
                        struct text text, size_t offset)
{
    while (offset && is_padding(syntax, text.data[offset - 1]))
        offset--;
    return offset == 0 ||
           (text.data[offset - 1] == syntax->separator && offset != search->after_escape);
}

bool csv_find_record(const struct csv_syntax *syntax, struct csv_search *search, struct text text,
                     bool is_all_there_is)
{
    if (text.size == 0)
        return false;
    bool is_comment = csv_is_blank(syntax, text);
    char quote = syntax->quote && !is_comment ? syntax->quote : '\n';
    char escape = syntax->escape && !is_comment ? syntax->escape : '\n';
    size_t at = search->size;
    for (; (at = find_mark(text, at, quote, escape)) < text.size; at++) {
        char byte = text.data[at];
        bool is_last = at + 1 == text.size;
        if (is_last && !is_all_there_is && byte != '\n') {
            search->size = at; /* its meaning depends on the next byte */
            return false;
        }
        if (byte == '\n' || byte == '\r') {
            bool is_pair = byte == '\r' && !is_last && text.data[at + 1] == '\n';
            search->size = at;
            at += is_pair;
            search->next = at + 1;
            search->line_count++;
            if (!search->is_quoted)
                return true;
        } else if (byte == escape) {
            search->line_count += !is_last && text.data[at + 1] == '\n';
            search->after_escape = ++at + 1;
        } else if (search->is_quoted) {
            search->is_quoted = false;
            search->after_quote = at + 1;
        } else {
            search->is_quoted = at == search->after_quote || starts_cell(syntax, search, text, at);
        }
    }
    search->size = search->next = text.size;
    return is_all_there_is;
}

static char unescape(char letter)
{
    switch (letter) {
    case 't':
        return '\t';
    case 'n':
        return '\n';
    case 'r':
        return '\r';
    case '0':
        return '\0';
    default:
        return letter;
    }
}

/* Takes out the escapes, and one of each two quotes. Either character may be 0 for none. */
static struct text decode(struct text text, char quote, char escape, struct arena *arena)
{
    if (!(quote && memchr(text.data, quote, text.size)) &&
        !(escape && memchr(text.data, escape, text.size)))
        return text;
    char *start = arena_alloc(arena, text.size);
    char *to = start;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (escape && byte == escape && i + 1 < text.size)
            byte = unescape(text.data[++i]);
        else if (quote && byte == quote)
            i++;
        *to++ = byte;
    }
    return text_between(start, to);
}

/* A backslash before any other character shows that the cell was written without escapes. */
static bool has_only_tsv_escapes(struct text text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '\\' &&
            (++i == text.size || !text.data[i] || !strchr("tnr\\", text.data[i])))
            return false;
    }
    return true;
}

static bool fail(struct csv_cursor *cursor, const char *problem)
{
    cursor->problem = problem;
    cursor->is_done = true;
    return false;
}

static bool end_cell(struct csv_cursor *cursor, const char *end, struct csv_cell *cell)
{
    cell->raw = text_between(cursor->at, end);
    cursor->is_done = end == cursor->end;
    cursor->at = end + 1;
    return true;
}

static bool read_unquoted(const struct csv_syntax *syntax, struct csv_cursor *cursor,
                          struct csv_cell *cell, struct arena *arena)
{
    const char *at = cursor->at;
    for (; at < cursor->end && *at != syntax->separator; at++)
        at += syntax->escape && *at == syntax->escape && at + 1 < cursor->end;
    struct text text = text_between(cursor->at, at);
    char escape = syntax->escape;
    if (syntax->has_tsv_escapes && has_only_tsv_escapes(text)) {
        if (text.size > 3 && memcmp(text.data + 1, ":\\", 2) == 0 && text.data[3] != '\\')
            return fail(cursor, "a backslash may be part of a Windows path, or start an escape; "
                                "give --escape none or --escape '\\'");
        escape = '\\';
    }
    *cell = (struct csv_cell){.text = decode(text, 0, escape, arena)};
    return end_cell(cursor, at, cell);
}

/* NULL if there is none. */
static const char *find_closing_quote(const struct csv_syntax *syntax, const char *at,
                                      const char *end)
{
    for (; at < end; at++) {
        if (*at == syntax->quote && (at + 1 == end || at[1] != syntax->quote))
            return at;
        at += *at == syntax->quote || (syntax->escape && *at == syntax->escape);
    }
    return NULL;
}

bool csv_next_cell(const struct csv_syntax *syntax, struct csv_cursor *cursor,
                   struct csv_cell *cell, struct arena *arena)
{
    if (cursor->is_done)
        return false;
    const char *opening = cursor->at;
    while (opening < cursor->end && is_padding(syntax, *opening))
        opening++;
    if (!syntax->quote || opening == cursor->end || *opening != syntax->quote)
        return read_unquoted(syntax, cursor, cell, arena);

    const char *closing = find_closing_quote(syntax, opening + 1, cursor->end);
    if (!closing)
        return fail(cursor, "a quote never closes; if quotes are just text, give --quote none");
    struct text inside = text_between(opening + 1, closing);
    const char *end = closing + 1;
    while (end < cursor->end && is_padding(syntax, *end))
        end++;
    if (end == cursor->end || *end == syntax->separator) {
        *cell = (struct csv_cell){.text = decode(inside, syntax->quote, syntax->escape, arena),
                                  .is_quoted = true};
        return end_cell(cursor, end, cell);
    }
    /* Most TSV has no quoting, so a cell may just start with a quotation. */
    if (syntax->is_tsv && !memchr(inside.data, '\t', inside.size) &&
        !memchr(inside.data, '\n', inside.size) && !memchr(inside.data, '\r', inside.size))
        return read_unquoted(syntax, cursor, cell, arena);
    return fail(cursor, "text follows a closing quote; give --escape '\\' if quotes are written "
                        "as \\\", or --quote none if they are just text");
}
