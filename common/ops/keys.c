#include "ops/keys.h"

#include "value/key.h"
#include "json/row.h"

static bool is_window_end(const struct syntax_item *item)
{
    const struct text name = TEXT("window_end");
    return text_equal(item->name, name) ||
           (item->tree->kind == SYNTAX_FIELD && text_equal(item->tree->name, name));
}

bool keys_compile(struct keys *keys, const char *list, struct expr_scope *scope,
                  struct error *error)
{
    *keys = (struct keys){0};
    if (!list)
        return true;
    struct syntax_list items;
    if (!syntax_parse_list(&items, list, SYNTAX_LIST_NAMED, &scope->arena, error))
        return error_prefix(error, "--key: ");
    keys->columns = arena_new(&scope->arena, items.count * sizeof *keys->columns);
    for (; keys->count < items.count; keys->count++) {
        const struct syntax_item *item = &items.items[keys->count];
        struct key_column *column = &keys->columns[keys->count];
        *column = (struct key_column){
            .expr = expr_compile(scope, item->tree, error),
            .tree = item->tree,
            .name = item->name,
            .label = row_label(&scope->arena, item->name),
        };
        if (!column->expr)
            return error_prefix(error, "--key: ");
        if (is_window_end(item))
            keys->window_end = column;
    }
    return true;
}

static NEVER_INLINE struct text spell(const struct keys *keys, const struct eval *eval,
                                      struct buffer *scratch)
{
    scratch->size = 0;
    for (size_t i = 0; i < keys->count; i++) {
        buffer_append_byte(scratch, i ? ',' : '[');
        value_write(scratch, expr_eval(keys->columns[i].expr, eval));
    }
    buffer_append_byte(scratch, ']');
    return arena_copy(eval->arena, buffer_text(scratch));
}

bool keys_evaluate(const struct keys *keys, const struct row *row, struct workspace *workspace,
                   struct probe *key, struct text *spelling)
{
    struct eval eval = op_eval(row, workspace);
    struct buffer *scratch = &workspace->scratch;
    scratch->size = 0;
    bool is_canonical = true;
    for (size_t i = 0; i < keys->count; i++) {
        struct value value = expr_eval(keys->columns[i].expr, &eval);
        if (UNLIKELY(value.type == VALUE_ERROR))
            return false;
        is_canonical &= key_append(scratch, value);
    }
    probe_init(key, buffer_text(scratch), &workspace->arena);
    if (spelling)
        *spelling = LIKELY(is_canonical) ? (struct text){0} : spell(keys, &eval, scratch);
    return true;
}

void keys_write_object(const struct keys *keys, struct text key, struct buffer *out,
                       struct arena *arena)
{
    size_t start = out->size;
    for (size_t i = 0; i < keys->count; i++)
        row_write_field(out, keys->columns[i].label, key_read(&key.data, arena));
    row_close(out, start);
}
