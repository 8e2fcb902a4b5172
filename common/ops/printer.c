#include "ops/printer.h"

#include <stdlib.h>

#include "base/memory.h"
#include "json/row.h"

static const char *const meta_names[] = {"_topic",     "_partition", "_offset",
                                         "_timestamp", "_key",       "_headers"};

struct printer {
    struct op op;
    struct printer_options options;
    struct row_field meta[COUNT_OF(meta_names)];
};

static struct value value_or_null(enum value_type type, struct text text)
{
    return text.data ? value_of_text(type, text) : value_null();
}

static void write_with_meta(const struct printer *printer, const struct row *row,
                            struct buffer *out, struct arena *arena)
{
    const struct message *message = row->message;
    bool has_time = message->timestamp_ms >= 0 && message->timestamp_ms <= INT64_MAX / 1000;
    const struct value values[COUNT_OF(meta_names)] = {
        value_of_text(VALUE_STRING, arena_copy(arena, text_of(message->origin))),
        message->partition == SOURCE_NO_PARTITION ? value_null()
                                                  : value_integer(message->partition),
        value_integer(message->position),
        has_time ? (struct value){.integer = message->timestamp_ms * 1000, .type = VALUE_INSTANT}
                 : value_null(),
        value_or_null(VALUE_STRING, message->key),
        value_or_null(VALUE_OBJECT, message->headers),
    };
    row_write_with(out, row->text, printer->meta, values, COUNT_OF(values));
}

static enum prepare_result prepare(const struct preparer *preparer, const struct row *row,
                                   void *prepared, struct workspace *workspace)
{
    const struct printer *printer = (const struct printer *)preparer;
    struct text text = row->text;
    if (printer->options.adds_meta) {
        workspace->scratch.size = 0;
        write_with_meta(printer, row, &workspace->scratch, &workspace->arena);
        text = buffer_text(&workspace->scratch);
    }
    if (row->kind == LINE_FACT) {
        line_write(&workspace->printed, printer->options.tags_facts ? LINE_INSERT : LINE_FACT,
                   text);
        return PREPARE_PRINTED;
    }
    *(struct text *)prepared =
        printer->options.adds_meta ? arena_copy(&workspace->arena, text) : text;
    return PREPARE_READY;
}

static struct text text_or_none(const struct text *prepared)
{
    return prepared ? *prepared : (struct text){0};
}

static enum verdict apply(struct op *op, const struct step *step, struct error *error)
{
    (void)error;
    line_write_change(&op->output->buffer, text_or_none(step->old_row),
                      text_or_none(step->new_row));
    return VERDICT_APPLIED;
}

static void printer_free(struct op *op)
{
    op_release(op);
    free(op);
}

struct op *printer_new(struct printer_options options)
{
    struct printer *printer = memory_new(sizeof *printer);
    op_init(&printer->op);
    printer->op.preparer.prepared_size = sizeof(struct text);
    printer->op.preparer.prepare = prepare;
    printer->op.apply = apply;
    printer->op.free = printer_free;
    printer->op.traits.product = options.tags_facts ? OP_PRODUCT_CHANGES : OP_PRODUCT_AS_INPUT;
    printer->options = options;
    for (size_t i = 0; i < COUNT_OF(meta_names); i++)
        printer->meta[i] = row_field_named(&printer->op.scope.arena, text_of(meta_names[i]));
    return &printer->op;
}
