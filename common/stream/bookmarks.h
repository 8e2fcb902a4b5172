/*
 * How far a job has read each of its files. A bookmark knows its file by inode and content, not by
 * name, so that it can follow a log through its rotations.
 */
#pragma once

#include "stream/splitter.h"

enum bookmark_role {
    BOOKMARK_LIVE,    /* the command line names the file, which may still grow */
    BOOKMARK_RETIRED, /* it has been rotated away, and is read to its very end */
    BOOKMARK_DORMANT, /* this run does not name it */
};

struct bookmark {
    const char *name; /* for messages */
    const char *path; /* from the root */
    enum bookmark_role role;
    uint64_t inode; /* 0 until the file has been opened */
    uint64_t fingerprint;
    struct splitter_mark mark;
    int64_t skipped; /* messages after the mark that have been handed out too */
};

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

/* Appends the bookmark to the "files" of a position. */
void bookmark_save(const struct bookmark *bookmark, cJSON *files);

/* Stands for the regular file at a path, or for `fd` itself if the path is empty. 0 if none. */
uint64_t bookmark_inode(int fd, const char *path);

/* Sums up the file's first bytes, and its last before `offset`. */
uint64_t bookmark_fingerprint(int fd, int64_t offset);
