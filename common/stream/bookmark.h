/*
 * How far a job has read one file. A bookmark knows its file by inode and content, not by name, so
 * that it can follow a log through its rotations.
 */
#pragma once

#include "stream/splitter.h"

enum bookmark_role {
    BOOKMARK_LIVE,    /* the command line names the file, which may still grow */
    BOOKMARK_RETIRED, /* it has been rotated away, and is read to its very end */
    BOOKMARK_DORMANT, /* this run does not name it */
};

/* Sums up the first and the last of a file's first `size` bytes. */
struct fingerprint {
    int64_t size;
    uint64_t head;
    uint64_t tail;
};

struct bookmark {
    const char *name; /* for messages */
    const char *path; /* from the root */
    enum bookmark_role role;
    bool is_spent;     /* it has been read to its end since it was retired */
    uint64_t inode;    /* 0 while there is no such file */
    int64_t looked_us; /* a rotation of it that was written after this time is new */
    struct fingerprint fingerprint;
    struct splitter_mark mark;
    int64_t skipped; /* messages after the mark that have been handed out too */
};

/* Appends the bookmark to the "files" of a position. */
void bookmark_save(const struct bookmark *bookmark, cJSON *files);
/* A live one comes back as dormant. Its path goes to the arena. */
struct bookmark bookmark_load(const cJSON *entry, struct arena *arena);

/* Stands for the regular file at a path, or for `fd` itself if the path is empty. 0 if none. */
uint64_t bookmark_inode(int fd, const char *path);

/* A part that the file is too short for is 0, and so is all of it for no bytes. */
struct fingerprint fingerprint_of(int fd, int64_t size);
bool fingerprint_matches(struct fingerprint fingerprint, int fd);
