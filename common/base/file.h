/* Writing files so that a crash leaves the old content or the new, never a part. */
#pragma once

#include "base/error.h"

/* Writes everything, waiting where it must. On failure errno has the cause. */
bool file_write_all(int fd, struct text text);

/* Makes the names in the folder that holds `path` durable. */
bool file_sync_parent(const char *path, struct error *error);

/* New content for a path, invisible until committed. A device or pipe is written in place. */
struct file_draft {
    int fd;
    char *path; /* with links followed; NULL when writing in place */
    char *temporary_path;
};

bool file_draft_open(struct file_draft *draft, const char *path, struct error *error);
bool file_draft_commit(struct file_draft *draft, struct error *error);
/* Closes the draft, and removes it unless it was committed. */
void file_draft_release(struct file_draft *draft);

/* Whether a file's name is that of a draft for the other name. */
bool file_is_draft_of(const char *name, const char *other);

/* Writes a whole file by way of a draft. */
bool file_replace(const char *path, struct text content, struct error *error);

/* A whole file as text, which is not padded. */
bool file_map(const char *path, struct text *content, struct error *error);
void file_unmap(struct text content);

/* The path from the root, to be freed. The file need not exist. */
char *file_absolute_path(const char *path);
