/* The options that say how CSV is spelled, and how it is read, which several tools share. */
#pragma once

#include "files/csv_syntax.h"
#include "runtime/options.h"

/* Rows for a tool's own table. They fill in a struct csv_syntax_options. */
/* clang-format off */
#define CSV_SYNTAX_OPTIONS(syntax)                                                                 \
    {0, "separator", "CHAR", "CSV: what stands between cells, or tab",                             \
     .string = &(syntax)->separator, .is_in_query = true},                                         \
    {0, "quote", "CHAR", "CSV: what stands around a cell (default: \"), or none",                  \
     .string = &(syntax)->quote, .is_in_query = true},                                             \
    {0, "escape", "CHAR", "CSV: what makes the next character text, or none",                      \
     .string = &(syntax)->escape, .is_in_query = true},                                            \
    {0, "null", "TEXT", "CSV: the cell that means null",                                           \
     .string = &(syntax)->null, .is_in_query = true},                                              \
    {0, "array-separator", "TEXT", "CSV: what stands between an array's values (default: ;)",      \
     .string = &(syntax)->array_separator, .is_in_query = true},                                   \
    {0, "verbatim", NULL, "CSV: no apostrophe guards text that looks like a formula",              \
     .flag = &(syntax)->is_verbatim, .is_in_query = true},                                         \
    {0, "dialect", "flink", "CSV: as Flink's csv format has it, with no header",                   \
     .string = &(syntax)->dialect, .is_in_query = true}

/* These fill in a struct csv_input_options. */
#define CSV_INPUT_OPTIONS(csv)                                                                     \
    {0, "columns", "LIST", "CSV: names and types, as 'zip, amount decimal'",                       \
     .string = &(csv)->columns, .is_in_query = true},                                              \
    {0, "header", NULL, "CSV: the first row is the header", .flag = &(csv)->has_header},           \
    {0, "no-header", NULL, "CSV: the first row is data", .flag = &(csv)->has_no_header,            \
     .is_in_query = true},                                                                         \
    {0, "skip-lines", "N", "CSV: skip the first N lines of each file",                             \
     .number = &(csv)->skipped_lines},                                                             \
    {0, "comments", NULL, "CSV: skip lines that start with #", .flag = &(csv)->has_comments},      \
    {0, "decimal-comma", NULL, "CSV: read 1.234,5 as 1234.5",                                      \
     .flag = &(csv)->has_decimal_comma, .is_in_query = true},                                      \
    {0, "short-rows", NULL, "CSV: cells that a row lacks at its end are null",                     \
     .flag = &(csv)->has_short_rows},                                                              \
    {0, "keep-empty-rows", NULL, "CSV: print rows whose cells are all empty",                      \
     .flag = &(csv)->keeps_empty_rows},                                                            \
    {0, "totals", "keep|skip", "CSV: what to do with totals and notes (default: refuse)",        \
     .string = &(csv)->totals},                                                                    \
    CSV_SYNTAX_OPTIONS(&(csv)->syntax)
/* clang-format on */
