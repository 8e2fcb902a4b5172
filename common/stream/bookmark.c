#include "stream/bookmark.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    SAMPLE_SIZE = 512
};

static uint64_t sample(int fd, int64_t offset, size_t size)
{
    char bytes[SAMPLE_SIZE];
    return size && pread(fd, bytes, size, offset) == (ssize_t)size ? XXH3_64bits(bytes, size) : 0;
}

struct fingerprint fingerprint_of(int fd, int64_t size)
{
    size_t sampled = size < SAMPLE_SIZE ? (size_t)size : SAMPLE_SIZE;
    return (struct fingerprint){size, sample(fd, 0, sampled),
                                sample(fd, size - (int64_t)sampled, sampled)};
}

bool fingerprint_matches(struct fingerprint fingerprint, int fd)
{
    struct fingerprint now = fingerprint_of(fd, fingerprint.size);
    return now.head == fingerprint.head && now.tail == fingerprint.tail;
}

/* The time of birth, where there is one, tells a file from an earlier one that had its inode. */
uint64_t bookmark_inode(int fd, const char *path)
{
    struct statx status;
    if (statx(fd, path, AT_EMPTY_PATH, STATX_TYPE | STATX_INO | STATX_BTIME, &status) != 0 ||
        !S_ISREG(status.stx_mode))
        return 0;
    const uint64_t parts[] = {status.stx_ino, (uint64_t)status.stx_btime.tv_sec,
                              status.stx_btime.tv_nsec};
    return XXH3_64bits(parts, sizeof parts) | 1;
}

void bookmark_save(const struct bookmark *bookmark, cJSON *files)
{
    const struct splitter_mark *mark = &bookmark->mark;
    cJSON *entry = document_append_object(files);
    cJSON_AddStringToObject(entry, "path", bookmark->path);
    document_add_integer(entry, "offset", mark->offset);
    document_add_integer(entry, "line", mark->line);
    document_add_integer(entry, "skipped", bookmark->skipped);
    document_add_checksum(entry, "inode", bookmark->inode);
    document_add_integer(entry, "known_size", bookmark->fingerprint.size);
    document_add_checksum(entry, "head", bookmark->fingerprint.head);
    document_add_checksum(entry, "tail", bookmark->fingerprint.tail);
    document_add_integer(entry, "looked_us", bookmark->looked_us);
    cJSON_AddBoolToObject(entry, "is_retired", bookmark->role == BOOKMARK_RETIRED);
    cJSON_AddBoolToObject(entry, "is_spent", bookmark->is_spent);
    document_add_integer(entry, "indent", (int64_t)mark->indent);
    cJSON_AddBoolToObject(entry, "is_past_indent", mark->is_past_indent);
    document_add_integer(entry, "array_place", mark->place);
    document_add_integer(entry, "array_indent", (int64_t)mark->array_indent);
    document_add_integer(entry, "array_line", mark->array_line);
}

static struct splitter_mark load_mark(const cJSON *entry)
{
    return (struct splitter_mark){
        .offset = document_integer(entry, "offset"),
        .line = document_integer(entry, "line"),
        .indent = (size_t)document_integer(entry, "indent"),
        .is_past_indent = document_flag(entry, "is_past_indent"),
        .place = (enum array_place)document_integer(entry, "array_place"),
        .array_indent = (size_t)document_integer(entry, "array_indent"),
        .array_line = document_integer(entry, "array_line"),
    };
}

struct bookmark bookmark_load(const cJSON *entry, struct arena *arena)
{
    const char *path = arena_copy(arena, text_of(document_string(entry, "path"))).data;
    return (struct bookmark){
        .name = path,
        .path = path,
        .role = document_flag(entry, "is_retired") ? BOOKMARK_RETIRED : BOOKMARK_DORMANT,
        .is_spent = document_flag(entry, "is_spent"),
        .inode = document_checksum(entry, "inode"),
        .looked_us = document_integer(entry, "looked_us"),
        .fingerprint = {document_integer(entry, "known_size"), document_checksum(entry, "head"),
                        document_checksum(entry, "tail")},
        .mark = load_mark(entry),
        .skipped = document_integer(entry, "skipped"),
    };
}
