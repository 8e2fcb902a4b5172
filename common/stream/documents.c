#include "stream/documents.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"
#include "stream/splitter.h"

enum {
    FOLLOW_INTERVAL_MS = 20
};

struct file {
    const char *path; /* NULL for standard input */
    int fd;           /* negative while it is not open */
    struct stat opened;
    off_t offset;
    bool is_awaited;  /* it was missing, and we have said so */
    bool is_replaced; /* the name has moved on; this one is read to its end first */
    bool has_ended;
    struct splitter splitter;
};

struct documents {
    struct source source;
    bool follows;
    size_t current;
    size_t ended_count;
    size_t count;
    struct file files[];
};

enum outcome {
    OUTCOME_READ,
    OUTCOME_NOTHING_YET,
    OUTCOME_ENDED,
    OUTCOME_FAILED,
};

static void close_file(struct file *file)
{
    if (file->path && file->fd >= 0)
        close(file->fd);
    splitter_release(&file->splitter);
    const char *name = file->splitter.origin;
    *file = (struct file){.path = file->path, .fd = -1};
    splitter_init(&file->splitter, name);
}

static enum outcome fail(const struct file *file, struct error *error)
{
    error_set_system(error, "cannot read %s", file->splitter.origin);
    return OUTCOME_FAILED;
}

static enum outcome open_file(struct file *file, bool follows, struct error *error)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer beyond any timeout. */
    file->fd = file->path ? open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : STDIN_FILENO;
    if (file->fd < 0 && follows && errno == ENOENT) {
        if (!file->is_awaited)
            log_line("%s does not exist; waiting for it", file->path);
        file->is_awaited = true;
        return OUTCOME_NOTHING_YET;
    }
    if (file->fd < 0 || fstat(file->fd, &file->opened) != 0)
        return fail(file, error);
    return OUTCOME_READ;
}

/* Whether a followed file, read to its end, is over because its name now means other content. */
static bool is_superseded(struct file *file)
{
    if (file->is_replaced)
        return true;
    struct stat now;
    if (stat(file->path, &now) != 0)
        return false;
    if (now.st_dev != file->opened.st_dev || now.st_ino != file->opened.st_ino) {
        file->is_replaced = true;
        return false;
    }
    if (now.st_size >= file->offset)
        return false;
    log_line("%s was cut back; reading it from the start", file->path);
    return true;
}

static enum outcome reach_end(struct file *file, bool follows, struct chunk *chunk,
                              struct error *error)
{
    bool is_followed = follows && file->path && S_ISREG(file->opened.st_mode);
    if (is_followed && !is_superseded(file))
        return OUTCOME_NOTHING_YET;
    if (!splitter_split(&file->splitter, chunk, true, error))
        return OUTCOME_FAILED;
    close_file(file);
    return is_followed ? OUTCOME_READ : OUTCOME_ENDED;
}

static enum outcome read_file(struct file *file, bool follows, struct chunk *chunk,
                              size_t wanted_size, int timeout_ms, struct error *error)
{
    enum outcome outcome = file->fd < 0 ? open_file(file, follows, error) : OUTCOME_READ;
    if (outcome != OUTCOME_READ)
        return outcome;
    if (!S_ISREG(file->opened.st_mode) &&
        poll(&(struct pollfd){.fd = file->fd, .events = POLLIN}, 1, timeout_ms) <= 0)
        return OUTCOME_NOTHING_YET;

    struct buffer *text = &file->splitter.text;
    ssize_t size = read(file->fd, buffer_reserve(text, wanted_size), wanted_size);
    if (size < 0)
        return errno == EINTR || errno == EAGAIN ? OUTCOME_NOTHING_YET : fail(file, error);
    if (size == 0)
        return reach_end(file, follows, chunk, error);
    text->size += (size_t)size;
    file->offset += size;
    return splitter_split(&file->splitter, chunk, false, error) ? OUTCOME_READ : OUTCOME_FAILED;
}

/* What a followed file held when it was opened comes in one run; after that, files take turns. */
static bool keeps_turn(const struct documents *documents, const struct file *file,
                       enum outcome outcome)
{
    if (!documents->follows)
        return outcome != OUTCOME_ENDED;
    return outcome == OUTCOME_READ && file->offset < file->opened.st_size;
}

static enum source_status documents_read(struct source *source, struct chunk *chunk,
                                         size_t wanted_size, int timeout_ms, struct error *error)
{
    struct documents *documents = (struct documents *)source;
    bool takes_turns = documents->follows;
    for (size_t quiet_count = 0; quiet_count < documents->count;) {
        struct file *file = &documents->files[documents->current];
        enum outcome outcome = OUTCOME_NOTHING_YET;
        if (!file->has_ended)
            outcome = read_file(file, documents->follows, chunk, wanted_size,
                                takes_turns ? 0 : timeout_ms, error);
        if (outcome == OUTCOME_FAILED)
            return SOURCE_FAILED;
        if (outcome == OUTCOME_ENDED) {
            file->has_ended = true;
            if (++documents->ended_count == documents->count)
                return SOURCE_ENDED;
        }
        if (!keeps_turn(documents, file, outcome))
            documents->current = (documents->current + 1) % documents->count;
        if (chunk_message_count(chunk) || (!takes_turns && !S_ISREG(file->opened.st_mode)))
            return SOURCE_MORE;
        quiet_count = outcome == OUTCOME_NOTHING_YET ? quiet_count + 1 : 0;
    }
    poll(NULL, 0, timeout_ms < FOLLOW_INTERVAL_MS ? timeout_ms : FOLLOW_INTERVAL_MS);
    return SOURCE_MORE;
}

static void documents_free(struct source *source)
{
    struct documents *documents = (struct documents *)source;
    for (size_t i = 0; i < documents->count; i++)
        close_file(&documents->files[i]);
    free(documents);
}

struct source *documents_new(char *const *paths, size_t count, bool follows)
{
    size_t file_count = count ? count : 1;
    struct documents *documents = memory_new(sizeof *documents + file_count * sizeof(struct file));
    documents->source = (struct source){.read = documents_read, .free = documents_free};
    documents->follows = follows;
    documents->count = file_count;
    for (size_t i = 0; i < file_count; i++) {
        struct file *file = &documents->files[i];
        file->path = count && strcmp(paths[i], "-") != 0 ? paths[i] : NULL;
        file->fd = -1;
        splitter_init(&file->splitter, file->path ? file->path : "stdin");
    }
    return &documents->source;
}
