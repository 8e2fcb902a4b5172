/* The formats that make a message of each half of a step: `raw`, and `retract`, which marks it. */
#include "format/format.h"
#include "format/writer.h"

static void send_half(struct writer *writer, const struct written_row *row, bool is_new)
{
    struct text value = row->keyed.text;
    if (writer->options.format->added_field) {
        writer->value.size = 0;
        row_write_with(&writer->value, value, &writer->added_field,
                       (struct value[]){value_boolean(is_new)}, 1);
        value = buffer_text(&writer->value);
    }
    writer_send(writer, row, value);
}

static enum verdict encode(struct writer *writer, const struct step *step, struct error *error)
{
    (void)error;
    const struct written_row *old_row = step->old_row;
    const struct written_row *new_row = step->new_row;
    if (old_row && new_row && text_equal(old_row->keyed.text, new_row->keyed.text))
        return VERDICT_APPLIED;
    if (old_row)
        send_half(writer, old_row, false);
    if (new_row)
        send_half(writer, new_row, true);
    return VERDICT_APPLIED;
}

const struct format format_raw = {.name = "raw", .encode = encode, .keeps_facts = true};
const struct format format_retract = {.name = "retract", .encode = encode, .added_field = "state"};
