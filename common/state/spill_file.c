#include "state/spill_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"

static _Noreturn void fail(const struct spill_file *file, const char *action)
{
    log_line("the state has outgrown --memory, and the rest cannot be %s %s: %s", action,
             file->folder, strerror(errno));
    _exit(EXIT_FAILURE);
}

void spill_file_open(struct spill_file *file, const char *folder)
{
    folder = folder ? folder : getenv("TMPDIR");
    *file = (struct spill_file){.folder = folder && *folder ? folder : "/var/tmp"};
    char *path = memory_format("%s/.clpipe-spill-XXXXXX", file->folder);
    file->fd = mkostemp(path, O_CLOEXEC | O_NOATIME);
    if (file->fd < 0)
        fail(file, "written to");
    unlink(path);
    free(path);
}

void spill_file_close(struct spill_file *file)
{
    close(file->fd);
}

void spill_file_read(const struct spill_file *file, uint64_t offset, void *data, size_t size)
{
    size_t done = 0;
    while (done < size && offset + done < file->size) {
        ssize_t count = pread(file->fd, (char *)data + done, size - done, (off_t)(offset + done));
        if (count == 0)
            errno = EIO;
        if (count <= 0 && errno != EINTR)
            fail(file, "read back from");
        done += count > 0 ? (size_t)count : 0;
    }
    memset((char *)data + done, 0, size - done);
}

void spill_file_write(struct spill_file *file, uint64_t offset, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pwrite(file->fd, (const char *)data + done, size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR)
            fail(file, "written to");
        done += count > 0 ? (size_t)count : 0;
    }
    if (file->size < offset + size)
        file->size = offset + size;
}
