#include "write/partition_path.h"

#include <limits.h>

#include "expr/functions/cast.h"

/* With slashes escaped and `=` in every name, no value can lead out of the folder. */
static void write_escaped(struct buffer *out, struct text text)
{
    static const bool is_escaped[256] = {
        ['"'] = true,  ['#'] = true, ['%'] = true, ['\''] = true, ['*'] = true,
        ['/'] = true,  [':'] = true, ['='] = true, ['?'] = true,  ['\\'] = true,
        [0x7F] = true, ['{'] = true, ['['] = true, [']'] = true,  ['^'] = true};
    static const char digits[] = "0123456789ABCDEF";
    char *to = buffer_reserve(out, 3 * text.size);
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte >= ' ' && !is_escaped[byte]) {
            *to++ = (char)byte;
            continue;
        }
        *to++ = '%';
        *to++ = digits[byte / 16];
        *to++ = digits[byte % 16];
    }
    buffer_commit(out, to);
}

static struct text make_label(struct arena *arena, struct text name)
{
    struct buffer label = {0};
    write_escaped(&label, name);
    buffer_append_byte(&label, '=');
    struct text copy = arena_copy_padded(arena, buffer_text(&label));
    buffer_release(&label);
    return copy;
}

bool partition_path_compile(struct partition_path *path, const char *list,
                            const char *default_value, struct expr_scope *scope,
                            struct error *error)
{
    path->default_value = text_of(default_value ? default_value : "__DEFAULT_PARTITION__");
    if (!syntax_parse_list(&path->columns, list, SYNTAX_LIST_NAMED, &scope->arena, error))
        return false;
    path->values = arena_new(&scope->arena, path->columns.count * sizeof(struct expr *));
    path->labels = arena_new(&scope->arena, path->columns.count * sizeof(struct text));
    for (size_t i = 0; i < path->columns.count; i++) {
        path->labels[i] = make_label(&scope->arena, path->columns.items[i].name);
        if (!(path->values[i] = expr_compile(scope, path->columns.items[i].tree, error)))
            return false;
    }
    return true;
}

bool partition_path_evaluate(const struct partition_path *path, const struct row *row,
                             struct workspace *workspace, struct text *result)
{
    struct eval eval = op_eval(row, workspace);
    struct buffer *out = &workspace->scratch;
    out->size = 0;
    for (size_t i = 0; i < path->columns.count; i++) {
        struct value value = expr_eval(path->values[i], &eval);
        if (value.type == VALUE_ERROR)
            return false;
        struct text text = {0};
        if (value.type != VALUE_NULL)
            text = value_text(cast_to_string(value, &workspace->arena));
        if (i)
            buffer_append_byte(out, '/');
        size_t start = out->size;
        buffer_append_padded(out, path->labels[i]);
        write_escaped(out, text.size ? text : path->default_value);
        if (out->size - start > NAME_MAX)
            return error_set(&workspace->error, "%s is %s, which is too long for a folder's name",
                             error_excerpt(path->columns.items[i].name).text,
                             value_excerpt(value).text);
    }
    *result = arena_copy_padded(&workspace->arena, buffer_text(out));
    return true;
}
