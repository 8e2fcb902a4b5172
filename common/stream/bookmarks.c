#include "stream/bookmarks.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/file.h"
#include "base/memory.h"

enum {
    SAMPLE_SIZE = 512
};

uint64_t bookmark_fingerprint(int fd, int64_t offset)
{
    char samples[2 * SAMPLE_SIZE];
    size_t size = offset < SAMPLE_SIZE ? (size_t)offset : SAMPLE_SIZE;
    bool is_read = pread(fd, samples, size, 0) == (ssize_t)size &&
                   pread(fd, samples + size, size, offset - (off_t)size) == (ssize_t)size;
    return is_read ? XXH3_64bits(samples, 2 * size) : 0;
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
    if (!bookmark->inode)
        return;
    const struct splitter_mark *mark = &bookmark->mark;
    cJSON *entry = document_append_object(files);
    cJSON_AddStringToObject(entry, "path", bookmark->path);
    document_add_integer(entry, "offset", mark->offset);
    document_add_integer(entry, "line", mark->line);
    document_add_integer(entry, "skipped", bookmark->skipped);
    document_add_checksum(entry, "inode", bookmark->inode);
    document_add_checksum(entry, "fingerprint", bookmark->fingerprint);
    cJSON_AddBoolToObject(entry, "is_retired", bookmark->role == BOOKMARK_RETIRED);
    document_add_integer(entry, "indent", (int64_t)mark->indent);
    cJSON_AddBoolToObject(entry, "is_past_indent", mark->is_past_indent);
    document_add_integer(entry, "array_place", mark->place);
    document_add_integer(entry, "array_indent", (int64_t)mark->array_indent);
    document_add_integer(entry, "array_line", mark->array_line);
}

static struct bookmark load(const cJSON *entry, struct arena *arena)
{
    const char *path = arena_copy(arena, text_of(document_string(entry, "path"))).data;
    return (struct bookmark){.name = path,
                             .path = path,
                             .role = document_flag(entry, "is_retired") ? BOOKMARK_RETIRED
                                                                        : BOOKMARK_DORMANT,
                             .inode = document_checksum(entry, "inode"),
                             .fingerprint = document_checksum(entry, "fingerprint"),
                             .skipped = document_integer(entry, "skipped"),
                             .mark = {
                                 .offset = document_integer(entry, "offset"),
                                 .line = document_integer(entry, "line"),
                                 .indent = (size_t)document_integer(entry, "indent"),
                                 .is_past_indent = document_flag(entry, "is_past_indent"),
                                 .place = (enum array_place)document_integer(entry, "array_place"),
                                 .array_indent = (size_t)document_integer(entry, "array_indent"),
                                 .array_line = document_integer(entry, "array_line"),
                             }};
}

struct resolver {
    struct bookmarks named;  /* one for each name of the request */
    struct bookmarks others; /* retired and dormant */
    struct arena *arena;
};

static struct bookmark *append(struct bookmarks *list, struct bookmark bookmark)
{
    list->items = memory_grow_array(list->items, list->count, sizeof bookmark);
    list->items[list->count] = bookmark;
    return &list->items[list->count++];
}

static struct bookmark *find_path(const struct bookmarks *list, const char *path)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].path, path) == 0)
            return &list->items[i];
    }
    return NULL;
}

static bool is_claimed(const struct resolver *resolver, const char *path)
{
    const struct bookmark *named = find_path(&resolver->named, path);
    return (named && named->inode) || find_path(&resolver->others, path);
}

/* A copy has another inode, and only content that has been read can show that it is one. */
static bool is_file_of(const struct bookmark *bookmark, const char *path, bool allows_copy)
{
    uint64_t inode = bookmark_inode(AT_FDCWD, path);
    if (!inode || (inode != bookmark->inode && !(allows_copy && bookmark->mark.offset)))
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool matches = bookmark_fingerprint(fd, bookmark->mark.offset) == bookmark->fingerprint;
    if (fd >= 0)
        close(fd);
    return matches;
}

/* The files whose paths start with the text and go on as the pattern says. */
static glob_t list_files(struct text start, const char *pattern)
{
    struct buffer escaped = {0};
    for (size_t i = 0; i < start.size; i++) {
        if (strchr("*?[\\", start.data[i]))
            buffer_append_byte(&escaped, '\\');
        buffer_append_byte(&escaped, start.data[i]);
    }
    buffer_append(&escaped, (struct text){pattern, strlen(pattern) + 1});
    glob_t found = {0};
    glob(escaped.data, 0, NULL, &found);
    buffer_release(&escaped);
    return found;
}

static const char *find_sibling(const struct resolver *resolver, const struct bookmark *bookmark,
                                bool allows_copy)
{
    glob_t siblings = list_files(text_between(bookmark->path, strrchr(bookmark->path, '/')), "/*");
    const char *found = NULL;
    for (size_t i = 0; i < siblings.gl_pathc && !found; i++) {
        const char *path = siblings.gl_pathv[i];
        if (is_file_of(bookmark, path, allows_copy) && !is_claimed(resolver, path))
            found = arena_copy(resolver->arena, text_of(path)).data;
    }
    globfree(&siblings);
    return found;
}

/* It may be named by another path, or have been moved with its name to another place. */
static const char *find_named(const struct resolver *resolver, const struct bookmark *bookmark)
{
    bool is_still_there = is_file_of(bookmark, bookmark->path, false);
    if (is_still_there && find_path(&resolver->named, bookmark->path))
        return bookmark->path;
    for (size_t i = 0; i < resolver->named.count; i++) {
        const char *path = resolver->named.items[i].path;
        bool has_moved = !is_still_there && strcmp(path, bookmark->path) != 0 &&
                         strcmp(strrchr(path, '/'), strrchr(bookmark->path, '/')) == 0;
        if (!resolver->named.items[i].inode && is_file_of(bookmark, path, has_moved))
            return path;
    }
    return is_still_there ? bookmark->path : NULL;
}

/* Where the bookmark's file is now, or NULL. Only a log that is still named may have been copied.
 */
static const char *locate(const struct resolver *resolver, const struct bookmark *bookmark,
                          bool was_live)
{
    const char *path = find_named(resolver, bookmark);
    if (!path)
        path = find_sibling(resolver, bookmark, false);
    return path || !was_live ? path : find_sibling(resolver, bookmark, true);
}

static int compare_ages(const char *left, const char *right)
{
    struct stat a = {0};
    struct stat b = {0};
    stat(left, &a);
    stat(right, &b);
    if (a.st_mtim.tv_sec != b.st_mtim.tv_sec)
        return a.st_mtim.tv_sec < b.st_mtim.tv_sec ? -1 : 1;
    return (a.st_mtim.tv_nsec > b.st_mtim.tv_nsec) - (a.st_mtim.tv_nsec < b.st_mtim.tv_nsec);
}

/* Of two with the same time, app.log.2 is older than app.log.1. */
static int compare_rotations(const void *left, const void *right)
{
    const char *a = *(char *const *)left;
    const char *b = *(char *const *)right;
    int order = compare_ages(a, b);
    return order ? order : strverscmp(b, a);
}

static struct bookmark unread_file(const char *name, const char *path, enum bookmark_role role)
{
    return (struct bookmark){.name = name, .path = path, .role = role, .mark.line = 1};
}

/* A log that was rotated more than once between two runs left files that no run has seen. */
static void add_missed_rotations(struct resolver *resolver, const char *log, const char *last_seen)
{
    glob_t rotations = list_files(text_of(log), "[-._][0-9]*");
    if (rotations.gl_pathc)
        qsort(rotations.gl_pathv, rotations.gl_pathc, sizeof(char *), compare_rotations);
    for (size_t i = 0; i < rotations.gl_pathc; i++) {
        const char *path = arena_copy(resolver->arena, text_of(rotations.gl_pathv[i])).data;
        uint64_t inode = bookmark_inode(AT_FDCWD, path);
        if (inode && compare_ages(path, last_seen) >= 0 && !find_path(&resolver->named, path) &&
            !is_claimed(resolver, path)) {
            struct bookmark *missed =
                append(&resolver->others, unread_file(path, path, BOOKMARK_RETIRED));
            missed->inode = inode;
            missed->fingerprint = bookmark_fingerprint(-1, 0);
        }
    }
    globfree(&rotations);
}

static bool place(struct resolver *resolver, struct bookmark bookmark, bool skips_removed,
                  struct error *error)
{
    const char *old_path = bookmark.path;
    bool was_live = bookmark.role != BOOKMARK_RETIRED && find_path(&resolver->named, old_path);
    bookmark.name = bookmark.path = locate(resolver, &bookmark, was_live);
    if (!bookmark.path) {
        return !was_live || skips_removed || !bookmark.mark.offset ||
               error_set(error,
                         "%s is no longer the file that this job read %" PRId64 " lines of, and "
                         "that one is not in its folder, so its last lines may be lost. Keep the "
                         "latest rotation uncompressed (delaycompress), or go on with "
                         "--skip-removed",
                         old_path, bookmark.mark.line - 1);
    }
    bookmark.inode = bookmark_inode(AT_FDCWD, bookmark.path);
    struct bookmark *named = find_path(&resolver->named, bookmark.path);
    if (named) {
        bookmark.name = named->name;
        bookmark.role = BOOKMARK_LIVE;
        *named = bookmark;
        return true;
    }
    if (was_live)
        bookmark.role = BOOKMARK_RETIRED;
    append(&resolver->others, bookmark);
    if (was_live)
        add_missed_rotations(resolver, old_path, bookmark.path);
    return true;
}

static bool add_named(struct resolver *resolver, const char *name, struct error *error)
{
    struct stat status;
    if (strcmp(name, "-") == 0 || (stat(name, &status) == 0 && !S_ISREG(status.st_mode)))
        return error_set(error,
                         "a job cannot resume %s, which is no regular file; cl-job --once "
                         "takes any input",
                         strcmp(name, "-") == 0 ? "standard input" : name);
    char *absolute = file_absolute_path(name);
    const char *path = arena_copy(resolver->arena, text_of(absolute)).data;
    free(absolute);
    if (find_path(&resolver->named, path))
        return error_set(error, "%s is named twice", name);
    append(&resolver->named, unread_file(name, path, BOOKMARK_LIVE));
    return true;
}

bool bookmarks_resolve(struct bookmarks *bookmarks, const cJSON *position,
                       const struct bookmark_request *request, struct arena *arena,
                       struct error *error)
{
    struct resolver resolver = {.arena = arena};
    bool is_good = true;
    for (size_t i = 0; i < request->count && is_good; i++)
        is_good = add_named(&resolver, request->names[i], error);
    const cJSON *entry;
    cJSON_ArrayForEach (entry, document_member(position, "files"))
        is_good = is_good && place(&resolver, load(entry, arena), request->skips_removed, error);

    *bookmarks = resolver.others;
    for (size_t i = 0; i < resolver.named.count; i++)
        append(bookmarks, resolver.named.items[i]);
    free(resolver.named.items);
    return is_good;
}
