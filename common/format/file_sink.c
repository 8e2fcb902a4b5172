#include "format/file_sink.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

enum {
    WRITEBACK_SIZE = 8 << 20
};

struct file_sink {
    struct sink sink;
    struct output *output;
    struct file_draft draft;
    off_t written_back;
};

/* So that an interrupted run leaves no draft behind. */
static const char *volatile unfinished_path;

static void remove_draft_and_die(int signal_number)
{
    const char *path = unfinished_path;
    if (path)
        unlink(path);
    raise(signal_number);
}

static void guard_draft(const struct file_draft *draft)
{
    unfinished_path = draft->temporary_path;
    const struct sigaction action = {.sa_handler = remove_draft_and_die, .sa_flags = SA_RESETHAND};
    const int signals[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction inherited;
        if (sigaction(signals[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    }
}

static bool put(struct sink *sink, const struct outgoing *message, struct error *error)
{
    (void)error;
    struct buffer *out = &((struct file_sink *)sink)->output->buffer;
    buffer_append_padded(out, message->value);
    buffer_append_byte(out, '\n');
    return true;
}

/* Lets the disk work during the run, so that little is left for the sync at its end. */
static bool push(struct sink *sink, struct error *error)
{
    (void)error;
    struct file_sink *file = (struct file_sink *)sink;
    if (lseek(file->draft.fd, 0, SEEK_CUR) - file->written_back >= WRITEBACK_SIZE) {
        sync_file_range(file->draft.fd, file->written_back, WRITEBACK_SIZE, SYNC_FILE_RANGE_WRITE);
        file->written_back += WRITEBACK_SIZE;
    }
    return true;
}

static bool finish(struct sink *sink, struct error *error)
{
    struct file_sink *file = (struct file_sink *)sink;
    if (!file->draft.path)
        return true;
    output_flush(file->output);
    if (!output_check(file->output, error))
        return false;
    unfinished_path = NULL;
    return file_draft_commit(&file->draft, error);
}

static void file_sink_free(struct sink *sink)
{
    unfinished_path = NULL;
    file_draft_release(&((struct file_sink *)sink)->draft);
    free(sink);
}

struct sink *file_sink_new(struct output *output, const char *path, struct error *error)
{
    struct file_sink *file = memory_new(sizeof *file);
    *file = (struct file_sink){
        .sink = {.largest_size = SIZE_MAX, .put = put, .finish = finish, .free = file_sink_free},
        .output = output,
        .draft = {.fd = -1},
    };
    if (!path)
        return &file->sink;
    if (!file_draft_open(&file->draft, path, error)) {
        file_sink_free(&file->sink);
        return NULL;
    }
    guard_draft(&file->draft);
    file->sink.push = file->draft.path ? push : NULL;
    output->fd = file->draft.fd;
    output->name = path;
    return &file->sink;
}
