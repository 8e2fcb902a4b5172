#include "stream/output.h"

#include <errno.h>

#include "base/file.h"

static void set_writing(struct output *output, bool is_writing)
{
    if (output->is_writing)
        *output->is_writing = is_writing;
}

static uint64_t count_lines(struct text text)
{
    uint64_t count = 0;
    for (const char *at = text.data;
         text.size && (at = memchr(at, '\n', (size_t)(text_end(text) - at))); at++)
        count++;
    return count;
}

void output_write(struct output *output, struct text more)
{
    if (output->counts_lines)
        output->line_count += count_lines(buffer_text(&output->buffer)) + count_lines(more);
    if (!output->failure && (output->buffer.size || more.size)) {
        set_writing(output, true);
        if (file_write_all(output->fd, buffer_text(&output->buffer)) &&
            file_write_all(output->fd, more))
            set_writing(output, false);
        else
            output->failure = errno;
    }
    output->buffer.size = 0;
    output->flush_count++;
}

bool output_check(const struct output *output, struct error *error)
{
    if (!output->failure)
        return true;
    return error_set(error, "cannot write %s: %s", output->name, strerror(output->failure));
}
