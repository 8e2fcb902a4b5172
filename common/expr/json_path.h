/* JSON paths: `[lax | strict] $`, then any of `.name`, `['name']`, `[0]`, `[-1]`, `[*]`, `.*`. */
#pragma once

#include "value/value.h"

struct json_path {
    struct json_step *steps;
    size_t count;
    bool is_lax;
    bool has_wildcard;
};

/* It borrows the padded text. Returns NULL with an error. */
const struct json_path *json_path_compile(struct text text, struct arena *arena,
                                          struct error *error);

/* Gives each value that the path reaches, in the document's order, other than a missing one. */
void json_path_visit(const struct json_path *path, struct value document, struct arena *arena,
                     void (*visit)(void *context, struct value found), void *context);
