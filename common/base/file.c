#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

bool file_write_all(int fd, struct text text)
{
    while (text.size) {
        ssize_t written = write(fd, text.data, text.size);
        if (written >= 0)
            text = text_between(text.data + written, text_end(text));
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool file_sync_parent(const char *path, struct error *error)
{
    char *copy = memory_copy_string(path, strlen(path));
    int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool synced = fd >= 0 && fsync(fd) == 0;
    if (!synced)
        error_set_system(error, "cannot sync the folder of %s", path);
    if (fd >= 0)
        close(fd);
    free(copy);
    return synced;
}

static mode_t mode_of_new_file(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

bool file_draft_open(struct file_draft *draft, const char *path, struct error *error)
{
    *draft = (struct file_draft){.fd = -1};
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        draft->fd = open(path, O_WRONLY | O_CLOEXEC);
        return draft->fd >= 0 || error_set_system(error, "cannot write %s", path);
    }

    draft->path = exists ? realpath(path, NULL) : memory_copy_string(path, strlen(path));
    if (!draft->path)
        return error_set_system(error, "cannot write %s", path);
    char *temporary = memory_format("%s.part-XXXXXX", draft->path);
    draft->fd = mkostemp(temporary, O_CLOEXEC);
    if (draft->fd < 0) {
        error_set_system(error, "cannot write %s", path);
        free(temporary);
        return false;
    }
    draft->temporary_path = temporary;
    if (fchmod(draft->fd, exists ? old.st_mode & 0777 : mode_of_new_file()) != 0)
        return error_set_system(error, "cannot write %s", path);
    return true;
}

bool file_draft_commit(struct file_draft *draft, struct error *error)
{
    if (!draft->path)
        return true;
    if (fsync(draft->fd) != 0 || rename(draft->temporary_path, draft->path) != 0)
        return error_set_system(error, "cannot write %s", draft->path);
    free(draft->temporary_path);
    draft->temporary_path = NULL;
    return file_sync_parent(draft->path, error);
}

void file_draft_release(struct file_draft *draft)
{
    if (draft->fd >= 0)
        close(draft->fd);
    if (draft->temporary_path)
        unlink(draft->temporary_path);
    free(draft->temporary_path);
    free(draft->path);
    *draft = (struct file_draft){.fd = -1};
}

bool file_is_draft_of(const char *name, const char *other)
{
    return text_starts_with(text_of(name), text_of(other)) &&
           text_starts_with(text_of(name + strlen(other)), TEXT(".part-"));
}

bool file_replace(const char *path, struct text content, struct error *error)
{
    struct file_draft draft;
    bool is_replaced =
        file_draft_open(&draft, path, error) &&
        (file_write_all(draft.fd, content) || error_set_system(error, "cannot write %s", path)) &&
        file_draft_commit(&draft, error);
    file_draft_release(&draft);
    return is_replaced;
}

bool file_map(const char *path, struct text *content, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    *content = (struct text){MAP_FAILED, 0};
    if (fd >= 0 && fstat(fd, &status) == 0) {
        content->size = (size_t)status.st_size;
        content->data =
            content->size ? mmap(NULL, content->size, PROT_READ, MAP_PRIVATE, fd, 0) : "";
    }
    if (content->data == MAP_FAILED)
        error_set_system(error, "cannot read %s", path);
    if (fd >= 0)
        close(fd);
    return content->data != MAP_FAILED;
}

void file_unmap(struct text content)
{
    if (content.size)
        munmap((void *)content.data, content.size);
}

char *file_absolute_path(const char *path)
{
    char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
    char *absolute = here ? memory_format("%s/%s", here, path) : memory_format("%s", path);
    free(here);
    return absolute;
}
