/* The format `text`: any message or line, as the one field `value`. */
#include "format/format.h"

static bool decode(const struct decoder *decoder, const struct message *message, struct text value,
                   struct scanner *envelope, struct batch *batch)
{
    (void)decoder;
    (void)envelope;
    struct workspace *workspace = batch_workspace(batch);
    struct buffer *row = &workspace->scratch;
    row->size = 0;
    buffer_append(row, TEXT("{\"value\":"));
    if (message->is_tombstone)
        value_write(row, value_null());
    else
        value_write_string(row, value);
    buffer_append_byte(row, '}');
    if (row->size > LINE_MAX_SIZE)
        return error_set(&workspace->error, "as JSON, the record is over the limit of 64 MiB");
    batch_add_valid_row(batch, LINE_FACT, arena_copy(&workspace->arena, buffer_text(row)), NULL);
    return true;
}

const struct format format_text = {
    .name = "text",
    .decoder = &(const struct decoder){.decode = decode},
    .is_plain_text = true,
};
