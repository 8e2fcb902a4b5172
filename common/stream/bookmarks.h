/* Which files a run of a job reads, and from where: its bookmarks, after the logs have rotated. */
#pragma once

#include "stream/bookmark.h"

struct bookmarks {
    struct bookmark *items; /* in the order to read them */
    size_t count;
};

/* The files that a run names. */
struct bookmark_request {
    char *const *names;
    size_t count;
    bool skips_removed; /* go on even if a file has gone before it was known to be finished */
};

/* Finds the files of a saved position, which may be NULL. Strings go to the arena. */
bool bookmarks_resolve(struct bookmarks *bookmarks, const cJSON *position,
                       const struct bookmark_request *request, struct arena *arena,
                       struct error *error);
