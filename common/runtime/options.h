/* Command-line options. One table gives both the parser and --help. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Every value of an option that may be repeated. */
struct option_list {
    char **values;
    size_t count;
};

/* Set exactly one target. A table ends with a zeroed row. */
struct option_row {
    char letter; /* 0 for none */
    const char *name;
    const char *argument; /* its name in --help; NULL for a flag */
    const char *help;

    bool *flag;
    const char **string; /* giving it twice is wrong usage */
    struct option_list *list;
    int64_t *number; /* a whole number from `least` to `most` */
    int64_t *duration_ms;

    int64_t least;
    int64_t most; /* 0 for no limit */
    bool is_required;
    bool is_in_query; /* it shapes the state of a job, so it may not change from run to run */
};

/* Fills in the targets of a NULL-ended array of tables, and gives the other arguments in order. */
bool options_parse(const struct option_row *const *tables, int argc, char **argv,
                   struct option_list *operands, struct error *error);
/* The options that are set and `is_in_query`, always in the same order. To be freed. */
char *options_spell_query(const struct option_row *const *tables);
void options_print_help(const struct option_row *const *tables);
/* Frees the lists. */
void options_release(const struct option_row *const *tables);
