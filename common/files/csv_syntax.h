/* How CSV and TSV are spelled, and finding the records and cells of such text. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/text_vector.h"

/* As the command line gives them. Each string may be NULL. */
struct csv_syntax_options {
    const char *dialect;
    const char *separator;
    const char *quote;
    const char *escape;
    const char *null;
    const char *array_separator;
    bool is_verbatim;
};

struct csv_syntax {
    char separator; /* 0 if none was given */
    char quote;     /* 0 for none */
    char escape;    /* 0 for none */
    bool is_tsv;
    bool has_tsv_escapes; /* \t, \n, \r and \\, which never hide a separator or a line end */
    bool has_comments;
    bool is_flink;
    bool is_verbatim; /* no apostrophe keeps text from being a spreadsheet's formula */
    struct text null; /* no text if no cell spells null */
    struct text array_separator;
};

bool csv_syntax_options_are_given(const struct csv_syntax_options *options);
bool csv_syntax_init(struct csv_syntax *syntax, const struct csv_syntax_options *options,
                     bool is_tsv, struct error *error);

/* Whether the padded text is written with an apostrophe before it, unless the syntax is verbatim.
 */
bool csv_needs_apostrophe(const struct csv_syntax *syntax, struct text text);

/* A search for the end of a record, which can go on when more text has come. Zero it first. */
struct csv_search {
    size_t size;        /* of the record, without its line end */
    size_t next;        /* where the next record starts */
    int64_t line_count; /* of line ends up to there */
    size_t after_quote; /* the offset after the last closing quote */
    size_t after_escape;
    bool is_quoted;
};

/*
 * False if the record that the padded text starts with needs more text, or there is none. A line
 * ends with LF, CRLF or CR. Each call gets the same text, perhaps longer.
 */
bool csv_find_record(const struct csv_syntax *syntax, struct csv_search *search, struct text text,
                     bool is_all_there_is);

/* Whether a record is a blank line or a comment. */
static inline bool csv_is_blank(const struct csv_syntax *syntax, struct text record)
{
    return record.size == 0 || (syntax->has_comments && record.data[0] == '#');
}

struct csv_cursor {
    const char *at;
    const char *end;
    bool is_done;
    const char *problem; /* why the rest of the record cannot be read, or NULL */
};

struct csv_cell {
    struct text text; /* padded, in the record or the arena */
    struct text raw;  /* as written */
    bool is_quoted;
};

static inline struct csv_cursor csv_open(struct text record)
{
    return (struct csv_cursor){.at = record.data, .end = text_end(record)};
}

/* False after the last cell of the padded record, or with a problem. */
bool csv_next_cell(const struct csv_syntax *syntax, struct csv_cursor *cursor,
                   struct csv_cell *cell, struct arena *arena);

/* The bits of a block that lie within the `size` bytes from its start on. */
static ALWAYS_INLINE uint64_t csv_bits_within(size_t size)
{
    return size < TEXT_BLOCK_SIZE ? (UINT64_C(1) << size) - 1 : UINT64_MAX;
}
