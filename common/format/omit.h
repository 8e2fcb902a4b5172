/* Leaves top-level fields out of rows. A zeroed list is empty. */
#pragma once

#include "stream/batch.h"

struct omit {
    struct text *names;
    size_t count;
};

void omit_add(struct omit *omit, struct text name, struct arena *arena);
/* Takes names with commas between them. */
bool omit_add_list(struct omit *omit, const char *list, struct arena *arena, struct error *error);

bool omit_has(const struct omit *omit, struct text name);

/* Gives the valid row without those fields, padded and in the workspace's arena. */
struct text omit_apply(const struct omit *omit, struct text row, struct workspace *workspace);
