#include "stream/output.h"

#include <errno.h>

#include "base/file.h"

static void set_writing(struct output *output, bool is_writing)
{
    if (output->is_writing)
        *output->is_writing = is_writing;
}

void output_write(struct output *output, struct text more)
{
    if (!output->failure && (output->buffer.size || more.size)) {
        set_writing(output, true);
        if (file_write_all(output->fd, buffer_text(&output->buffer)) &&
            file_write_all(output->fd, more))
            set_writing(output, false);
        else
            output->failure = errno;
    }
    output->buffer.size = 0;
}
