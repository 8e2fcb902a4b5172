#include "stream/bookmarks.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"

static const char rotation_suffix[] = "[-._][0-9]*";
static const char way_out[] =
    ". Keep rotations uncompressed until the job has run (delaycompress), or go on with "
    "--skip-removed";

struct resolver {
    struct bookmarks named;  /* one for each name of the request; dormant until it is claimed */
    struct bookmarks others; /* retired and dormant */
    bool skips_removed;
    struct arena *arena;
    struct error *error;
};

static void append(struct bookmarks *list, struct bookmark bookmark)
{
    list->items = memory_grow_array(list->items, list->count, sizeof bookmark);
    list->items[list->count++] = bookmark;
}

static struct bookmark *find_path(const struct bookmarks *list, const char *path)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].path, path) == 0)
            return &list->items[i];
    }
    return NULL;
}

static bool has_inode(const struct bookmarks *list, uint64_t inode)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].inode == inode)
            return true;
    }
    return false;
}

static bool is_claimed(const struct resolver *resolver, const char *path)
{
    const struct bookmark *named = find_path(&resolver->named, path);
    return (named && named->role == BOOKMARK_LIVE) || find_path(&resolver->others, path);
}

/* As app.log.1 and app.log-20270101 are of app.log. */
static bool is_rotation_of(const char *path, const char *log)
{
    return text_starts_with(text_of(path), text_of(log)) &&
           fnmatch(rotation_suffix, path + strlen(log), 0) == 0;
}

/* A copy's name starts as its log's does, while the job's own output may have the same lines. */
static bool has_same_stem(const char *path, const char *log)
{
    const char *name = strrchr(log, '/') + 1;
    return text_starts_with(text_of(path), text_between(log, strchrnul(name + 1, '.')));
}

static bool is_compressed(const char *path)
{
    return fnmatch("*.@(gz|bz2|xz|zst|lz4|Z)", path, FNM_EXTMATCH) == 0;
}

static struct stat status_of(const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    return status;
}

static int64_t written_us(const char *path)
{
    struct timespec time = status_of(path).st_mtim;
    return (int64_t)time.tv_sec * 1000 * 1000 + time.tv_nsec / 1000;
}

enum likeness {
    LIKENESS_ITSELF,
    LIKENESS_COPY,       /* it has another inode, and only content that has been read can show it */
    LIKENESS_EARLY_COPY, /* copytruncate made it before the last lines that were read */
};

static bool is_like(const struct bookmark *bookmark, const char *path, enum likeness likeness)
{
    uint64_t inode = bookmark_inode(AT_FDCWD, path);
    struct fingerprint known = bookmark->fingerprint;
    if (!inode || (likeness == LIKENESS_ITSELF ? inode != bookmark->inode : !known.size))
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct fingerprint found = fingerprint_of(fd, known.size);
    if (fd >= 0)
        close(fd);
    if (likeness != LIKENESS_EARLY_COPY)
        return found.head == known.head && found.tail == known.tail;
    return found.head == known.head && !found.tail && is_rotation_of(path, bookmark->path);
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
    glob(escaped.data, GLOB_PERIOD, NULL, &found);
    buffer_release(&escaped);
    return found;
}

static const char *find_sibling(const struct resolver *resolver, const struct bookmark *bookmark,
                                enum likeness likeness)
{
    glob_t siblings = list_files(text_between(bookmark->path, strrchr(bookmark->path, '/')), "/*");
    const char *found = NULL;
    for (size_t i = 0; i < siblings.gl_pathc && !found; i++) {
        const char *path = siblings.gl_pathv[i];
        bool may_be_it = likeness == LIKENESS_ITSELF || has_same_stem(path, bookmark->path);
        if (may_be_it && is_like(bookmark, path, likeness) && !is_claimed(resolver, path))
            found = arena_copy(resolver->arena, text_of(path)).data;
    }
    globfree(&siblings);
    return found;
}

/* It may be named by another path, or have been moved with its name to another place. */
static const char *find_named(const struct resolver *resolver, const struct bookmark *bookmark)
{
    bool is_still_there = is_like(bookmark, bookmark->path, LIKENESS_ITSELF);
    if (is_still_there && find_path(&resolver->named, bookmark->path))
        return bookmark->path;
    for (size_t i = 0; i < resolver->named.count; i++) {
        const struct bookmark *named = &resolver->named.items[i];
        bool has_moved = !is_still_there && strcmp(named->path, bookmark->path) != 0 &&
                         strcmp(strrchr(named->path, '/'), strrchr(bookmark->path, '/')) == 0;
        if (named->role != BOOKMARK_LIVE && (has_moved || named->inode == bookmark->inode) &&
            is_like(bookmark, named->path, has_moved ? LIKENESS_COPY : LIKENESS_ITSELF))
            return named->path;
    }
    return is_still_there ? bookmark->path : NULL;
}

static void cut_to_early_copy(struct bookmark *bookmark, const char *path)
{
    int64_t size = status_of(path).st_size;
    if (size <= bookmark->mark.offset) {
        bookmark->mark = (struct splitter_mark){.offset = size, .line = bookmark->mark.line};
        bookmark->skipped = 0;
    }
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bookmark->fingerprint = fingerprint_of(fd, size);
    if (fd >= 0)
        close(fd);
}

/* Where the bookmark's file is now, or NULL. Only a log that is still named may be a copy. */
static const char *locate(const struct resolver *resolver, struct bookmark *bookmark, bool is_log)
{
    const char *path = find_named(resolver, bookmark);
    if (!path)
        path = find_sibling(resolver, bookmark, LIKENESS_ITSELF);
    if (path || !is_log)
        return path;
    path = find_sibling(resolver, bookmark, LIKENESS_COPY);
    if (!path && (path = find_sibling(resolver, bookmark, LIKENESS_EARLY_COPY)))
        cut_to_early_copy(bookmark, path);
    if (path)
        bookmark->inode = bookmark_inode(AT_FDCWD, path);
    return path;
}

/* The older first. Of two with the same time, app.log.2 is older than app.log.1. */
static int compare_rotations(const void *left, const void *right)
{
    const char *a = *(const char *const *)left;
    const char *b = *(const char *const *)right;
    int64_t difference = written_us(a) - written_us(b);
    return difference ? (difference > 0) - (difference < 0) : strverscmp(b, a);
}

static struct bookmark unread_file(const char *name, const char *path, enum bookmark_role role)
{
    return (struct bookmark){.name = name,
                             .path = path,
                             .role = role,
                             .inode = bookmark_inode(AT_FDCWD, path),
                             .mark.line = 1};
}

/*
 * A log that was rotated more than once between two runs, or while the job had read none of it,
 * left files that no run has seen. `last_read` is where the one that it knew has gone, or NULL.
 */
static bool add_missed_rotations(struct resolver *resolver, const struct bookmark *log,
                                 const char *last_read)
{
    glob_t rotations = list_files(text_of(log->path), rotation_suffix);
    if (rotations.gl_pathc)
        qsort(rotations.gl_pathv, rotations.gl_pathc, sizeof(char *), compare_rotations);
    bool is_good = true;
    for (size_t i = 0; i < rotations.gl_pathc && is_good; i++) {
        const char *path = arena_copy(resolver->arena, text_of(rotations.gl_pathv[i])).data;
        struct bookmark missed = unread_file(path, path, BOOKMARK_RETIRED);
        if (!missed.inode || written_us(path) <= log->looked_us ||
            (last_read && written_us(path) < written_us(last_read)) ||
            has_inode(&resolver->named, missed.inode) || has_inode(&resolver->others, missed.inode))
            continue;
        if (!is_compressed(path))
            append(&resolver->others, missed);
        else if (!resolver->skips_removed)
            is_good = error_set(resolver->error, "%s was compressed before this job had read it%s",
                                path, way_out);
    }
    globfree(&rotations);
    return is_good;
}

/* A glob such as app.log* also names the rotations, the oldest of which is meant to go. */
static bool is_named_log(const struct resolver *resolver, const struct bookmark *bookmark)
{
    if (bookmark->role == BOOKMARK_RETIRED || !find_path(&resolver->named, bookmark->path))
        return false;
    for (size_t i = 0; i < resolver->named.count; i++) {
        if (is_rotation_of(bookmark->path, resolver->named.items[i].path))
            return false;
    }
    return true;
}

static bool excuse_loss(const struct resolver *resolver, const struct bookmark *bookmark,
                        bool is_log)
{
    bool was_due = bookmark->role == BOOKMARK_RETIRED ? !bookmark->is_spent
                                                      : is_log && bookmark->fingerprint.size;
    return !was_due || resolver->skips_removed ||
           error_set(resolver->error,
                     "%s is no longer the file that this job was reading, and that one is not in "
                     "its folder, so its last lines may be lost%s",
                     bookmark->path, way_out);
}

static void keep(struct resolver *resolver, struct bookmark bookmark, const char *path, bool is_log)
{
    struct bookmark *named = find_path(&resolver->named, path);
    bool has_rotated = is_rotation_of(path, bookmark.path);
    if (named)
        bookmark.role = BOOKMARK_LIVE;
    else if (is_log || has_rotated)
        bookmark.role = BOOKMARK_RETIRED;
    bookmark.name = named ? named->name : path;
    bookmark.path = path;
    if (!named) {
        append(&resolver->others, bookmark);
        return;
    }
    bookmark.inode = named->inode;
    *named = bookmark;
    /* What is left of it comes before the new log, wherever a glob puts it. */
    struct bookmark *first = resolver->named.items;
    if (has_rotated) {
        memmove(first + 1, first, (size_t)(named - first) * sizeof *first);
        *first = bookmark;
    }
}

static bool place(struct resolver *resolver, struct bookmark bookmark)
{
    bool is_log = is_named_log(resolver, &bookmark);
    const char *path = locate(resolver, &bookmark, is_log);
    if (!path && !excuse_loss(resolver, &bookmark, is_log))
        return false;
    if (path)
        keep(resolver, bookmark, path, is_log);
    if (!is_log)
        return true;
    if (!path || strcmp(path, bookmark.path) != 0)
        return add_missed_rotations(resolver, &bookmark, path);
    /* With nothing read, nothing shows whether it has been copied and cut back. */
    return bookmark.fingerprint.size || written_us(path) <= bookmark.looked_us ||
           add_missed_rotations(resolver, &bookmark, NULL);
}

static bool add_named(struct resolver *resolver, const char *name)
{
    struct stat status;
    if (strcmp(name, "-") == 0 || (stat(name, &status) == 0 && !S_ISREG(status.st_mode)))
        return error_set(resolver->error,
                         "a job cannot resume %s, which is no regular file; cl-job --once "
                         "takes any input",
                         strcmp(name, "-") == 0 ? "standard input" : name);
    char *absolute = file_absolute_path(name);
    const char *path = arena_copy(resolver->arena, text_of(absolute)).data;
    free(absolute);
    if (find_path(&resolver->named, path))
        return error_set(resolver->error, "%s is named twice", name);
    append(&resolver->named, unread_file(name, path, BOOKMARK_DORMANT));
    return true;
}

bool bookmarks_resolve(struct bookmarks *bookmarks, const cJSON *position,
                       const struct bookmark_request *request, struct arena *arena,
                       struct error *error)
{
    int64_t start_us = clock_wall_us();
    struct resolver resolver = {
        .skips_removed = request->skips_removed, .arena = arena, .error = error};
    bool is_good = true;
    for (size_t i = 0; i < request->count && is_good; i++)
        is_good = add_named(&resolver, request->names[i]);
    const cJSON *entry;
    cJSON_ArrayForEach (entry, document_member(position, "files"))
        is_good = is_good && place(&resolver, bookmark_load(entry, arena));

    *bookmarks = resolver.others;
    for (size_t i = 0; i < resolver.named.count; i++) {
        struct bookmark *named = &resolver.named.items[i];
        named->role = BOOKMARK_LIVE;
        named->looked_us = start_us;
        append(bookmarks, *named);
    }
    free(resolver.named.items);
    return is_good;
}
