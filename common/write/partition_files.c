#include "write/partition_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

enum {
    MOST_BUFFERED_SIZE = 32 << 20, /* the capacity of all parts' buffers */
    WRITE_SIZE = 512 << 10         /* a busy part is written while its rows are in the cache */
};

/* The file that a partition's rows are going to. */
struct part {
    char *folder; /* NULL while the partition has no such file */
    char *hidden_path;
    char *path;
    bool is_on_disk;
    struct buffer rows;
    struct part *next;  /* among the unfinished */
    struct part **link; /* what points to it there */
};

/* It is followed in the spool by the partition and the row. */
struct spool_entry {
    uint32_t partition_size;
    uint32_t row_size; /* or COMPLETION */
};

#define COMPLETION UINT32_MAX

bool partition_files_make_folder(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) || error_set(error, "%s is not a folder", path);
    const char *slash = strrchr(path, '/');
    char *parent = memory_copy_string(path, slash ? (size_t)(slash - path) : 0);
    bool has_parent = !*parent || partition_files_make_folder(parent, error);
    free(parent);
    if (has_parent && mkdir(path, ACCESSPERMS) != 0 && errno != EEXIST)
        return error_set_system(error, "cannot make %s", path);
    return has_parent && file_sync_parent(path, error);
}

bool partition_files_exist(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    const struct dirent *entry = readdir(folder);
    while (entry && entry->d_name[0] == '.')
        entry = readdir(folder);
    bool has_entry = entry != NULL;
    closedir(folder);
    return has_entry;
}

static void start_part(struct partition_files *files, struct part *part, struct text partition)
{
    part->folder = memory_format("%s/%.*s", files->folder, (int)partition.size, partition.data);
    int64_t number = files->part_count++;
    part->path = memory_format("%s/%s-%06" PRId64, part->folder, files->part_name, number);
    part->hidden_path =
        memory_format("%s/.%s-%06" PRId64 ".inprogress", part->folder, files->part_name, number);
    part->next = files->unfinished;
    if (part->next)
        part->next->link = &part->next;
    part->link = &files->unfinished;
    files->unfinished = part;
}

static void release_rows(struct partition_files *files, struct part *part)
{
    files->buffered_size -= part->rows.capacity;
    buffer_release(&part->rows);
}

static void forget_part(struct partition_files *files, struct part *part)
{
    *part->link = part->next;
    if (part->next)
        part->next->link = part->link;
    release_rows(files, part);
    free(part->folder);
    free(part->hidden_path);
    free(part->path);
    *part = (struct part){0};
}

static bool write_rows(struct partition_files *files, struct part *part, bool syncs,
                       struct error *error)
{
    bool is_new = !part->is_on_disk;
    if (is_new && !partition_files_make_folder(part->folder, error))
        return false;
    int fd = open(part->hidden_path, O_WRONLY | O_CLOEXEC | (is_new ? O_CREAT | O_TRUNC : O_APPEND),
                  FILE_MODE_PUBLIC);
    part->is_on_disk |= fd >= 0;
    bool is_written = fd >= 0 && (!is_new || file_write_all(fd, files->header)) &&
                      file_write_all(fd, buffer_text(&part->rows)) && (!syncs || fsync(fd) == 0);
    if (!is_written)
        error_set_system(error, "cannot write %s", part->path);
    if (fd >= 0)
        close(fd);
    part->rows.size = 0;
    return is_written;
}

static bool finish_part(struct partition_files *files, struct part *part, struct error *error)
{
    if (!write_rows(files, part, true, error))
        return false;
    if (rename(part->hidden_path, part->path) != 0)
        return error_set_system(error, "cannot write %s", part->path);
    bool is_safe = file_sync_parent(part->path, error);
    forget_part(files, part);
    return is_safe;
}

bool partition_files_add(struct partition_files *files, struct text partition, struct text row,
                         struct error *error)
{
    void **slot = map_value_slot(&files->parts, partition);
    if (!*slot)
        *slot = arena_new(&files->parts.arena, sizeof(struct part));
    struct part *part = *slot;
    if (!part->folder)
        start_part(files, part, partition);
    size_t capacity = part->rows.capacity;
    buffer_append(&part->rows, row);
    buffer_append_byte(&part->rows, '\n');
    files->buffered_size += part->rows.capacity - capacity;
    if (files->buffered_size < MOST_BUFFERED_SIZE)
        return part->rows.size < WRITE_SIZE || write_rows(files, part, false, error);
    for (part = files->unfinished; part; part = part->next) {
        if (part->rows.size && !write_rows(files, part, false, error))
            return false;
        release_rows(files, part);
    }
    return true;
}

bool partition_files_complete(struct partition_files *files, struct text partition,
                              struct error *error)
{
    struct part *part = map_get(&files->parts, partition);
    if (part && part->folder && !finish_part(files, part, error))
        return false;
    if (!files->success_name)
        return true;
    char *path = memory_format("%s/%.*s/%s", files->folder, (int)partition.size, partition.data,
                               files->success_name);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, FILE_MODE_PUBLIC);
    /* Someone may have taken the partition away since its rows were written. */
    bool is_done = fd >= 0 ? file_sync_parent(path, error)
                           : errno == ENOENT || error_set_system(error, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    free(path);
    return is_done;
}

bool partition_files_finish(struct partition_files *files, struct error *error)
{
    while (files->unfinished) {
        if (!finish_part(files, files->unfinished, error))
            return false;
    }
    return true;
}

void partition_files_release(struct partition_files *files)
{
    for (struct part *part = files->unfinished, *next; part; part = next) {
        next = part->next;
        if (part->is_on_disk)
            unlink(part->hidden_path);
        forget_part(files, part);
    }
    map_release(&files->parts);
}

void partition_files_spool(struct buffer *spool, struct text partition, struct text row)
{
    struct spool_entry entry = {(uint32_t)partition.size,
                                row.data ? (uint32_t)row.size : COMPLETION};
    buffer_append(spool, (struct text){(const char *)&entry, sizeof entry});
    buffer_append(spool, partition);
    buffer_append(spool, row);
}

static bool cut(struct text *text, size_t size, struct text *start)
{
    if (size > text->size)
        return false;
    *start = (struct text){text->data, size};
    *text = (struct text){text->data + size, text->size - size};
    return true;
}

bool partition_files_replay(struct partition_files *files, struct text spool, struct error *error)
{
    for (struct text bytes; cut(&spool, sizeof(struct spool_entry), &bytes);) {
        struct spool_entry entry;
        memcpy(&entry, bytes.data, sizeof entry);
        bool is_row = entry.row_size != COMPLETION;
        struct text partition;
        struct text row;
        if (!cut(&spool, entry.partition_size, &partition) ||
            !cut(&spool, is_row ? entry.row_size : 0, &row))
            return error_set(error, "the rows that await %s are damaged", files->folder);
        if (is_row ? !partition_files_add(files, partition, row, error)
                   : !partition_files_complete(files, partition, error))
            return false;
    }
    return partition_files_finish(files, error);
}
