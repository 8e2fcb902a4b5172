#include "state/snapshot/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

bool snapshot_writer_open(struct snapshot_writer *writer, const char *path, struct error *error)
{
    *writer = (struct snapshot_writer){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE_IN_JOB),
    };
    XXH3_64bits_reset(&writer->checksum);
    return writer->fd >= 0 || error_set_system(error, "cannot write %s", path);
}

static void write_out(struct snapshot_writer *writer, struct text bytes)
{
    XXH3_64bits_update(&writer->checksum, bytes.data, bytes.size);
    if (!writer->failure && !file_write_all(writer->fd, bytes))
        writer->failure = errno;
}

static void *write_until_closed(void *argument)
{
    struct snapshot_writer *writer = argument;
    pthread_mutex_lock(&writer->lock);
    while (writer->flushed.size || !writer->is_closing) {
        if (!writer->flushed.size) {
            pthread_cond_wait(&writer->changed, &writer->lock);
            continue;
        }
        pthread_mutex_unlock(&writer->lock);
        write_out(writer, buffer_text(&writer->flushed));
        /* The disk starts now, which shortens the fsync that ends the checkpoint. */
        sync_file_range(writer->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
        pthread_mutex_lock(&writer->lock);
        writer->flushed.size = 0;
        pthread_cond_signal(&writer->changed);
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

static void hand_over(struct snapshot_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    while (writer->flushed.size)
        pthread_cond_wait(&writer->changed, &writer->lock);
    writer->has_failed = writer->failure != 0;
    struct buffer empty = writer->flushed;
    writer->flushed = writer->pending;
    writer->pending = empty;
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
}

static void write_pending(struct snapshot_writer *writer)
{
    write_out(writer, buffer_text(&writer->pending));
    writer->has_failed = writer->failure != 0;
    writer->pending.size = 0;
}

void snapshot_writer_flush(struct snapshot_writer *writer)
{
    if (!writer->flushed_size)
        writer->has_thread = pthread_create(&writer->thread, NULL, write_until_closed, writer) == 0;
    writer->flushed_size += writer->pending.size;
    if (writer->has_thread)
        hand_over(writer);
    else
        write_pending(writer);
}

static void end_thread(struct snapshot_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    writer->is_closing = true;
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    pthread_join(writer->thread, NULL);
}

bool snapshot_writer_close(struct snapshot_writer *writer, struct snapshot_file *file,
                           struct error *error)
{
    if (writer->has_thread)
        end_thread(writer);
    file->size = snapshot_writer_size(writer);
    write_pending(writer);
    file->checksum = XXH3_64bits_digest(&writer->checksum);
    buffer_release(&writer->pending);
    buffer_release(&writer->flushed);
    if (close(writer->fd) != 0 && !writer->failure)
        writer->failure = errno;
    if (!writer->failure)
        return true;
    unlink(file->path);
    errno = writer->failure;
    return error_set_system(error, "cannot write %s", file->path);
}
