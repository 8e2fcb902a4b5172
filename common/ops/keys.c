#include "ops/keys.h"

#include "value/key.h"
#include "json/row.h"

static bool is_window_end(const struct syntax_item *item)
{
    const struct text name = TEXT("window_end");
    return text_equal(item->name, name) ||
           (item->tree->kind == SYNTAX_FIELD && text_equal(item->tree->name, name));
}

static bool compile(struct keys *keys, const char *list, enum syntax_list_kind kind,
                    struct expr_scope *scope, struct error *error)
{
    *keys = (struct keys){.is_order = kind == SYNTAX_LIST_ORDER, .are_fields = list != NULL};
    struct syntax_list items = {0};
    if (list && !syntax_parse_list(&items, list, kind, &scope->arena, error))
        return false;
    keys->columns = arena_new(&scope->arena, items.count * sizeof *keys->columns);
    for (; keys->count < items.count; keys->count++) {
        const struct syntax_item *item = &items.items[keys->count];
        struct key_column *column = &keys->columns[keys->count];
        *column = (struct key_column){
            .expr = expr_compile(scope, item->tree, error),
            .tree = item->tree,
            .name = item->name,
            .label = row_label(&scope->arena, item->name),
            .rule.is_descending = item->is_descending,
            .rule.nulls_first = item->nulls_first || !keys->is_order,
        };
        if (!column->expr)
            return false;
        column->slot = column->expr->plain_slot;
        column->needs_plain = column->expr->slot == EXPR_NO_SLOT;
        keys->are_fields &= column->slot != EXPR_NO_SLOT;
        column->rule.compares_bytes = column->expr->compares_bytes;
        if (!keys->is_order && is_window_end(item))
            keys->window_end = column;
    }
    return true;
}

bool keys_compile(struct keys *keys, const char *list, struct expr_scope *scope,
                  struct error *error)
{
    return compile(keys, list, SYNTAX_LIST_NAMED, scope, error) || error_prefix(error, "--key: ");
}

bool keys_compile_order(struct keys *keys, const char *list, struct expr_scope *scope,
                        struct error *error)
{
    return compile(keys, list, SYNTAX_LIST_ORDER, scope, error) || error_prefix(error, "--order: ");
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

NEVER_INLINE bool keys_evaluate_any(const struct keys *keys, const struct row *row,
                                    struct workspace *workspace, struct probe *key,
                                    struct text *spelling)
{
    struct eval eval = op_eval(row, workspace);
    struct buffer *scratch = &workspace->scratch;
    scratch->size = 0;
    bool is_canonical = true;
    for (size_t i = 0; i < keys->count; i++) {
        const struct key_column *column = &keys->columns[i];
        struct value value = keys->is_order ? expr_eval(column->expr, &eval)
                                            : expr_eval_to_print(column->expr, &eval);
        if (UNLIKELY(value.type == VALUE_ERROR))
            return false;
        struct packed_key packed = keys_pack_value(column, value, keys->is_order);
        if (packed.is_canonical && keys->count == 1) {
            probe_init_packed(key, packed, !keys->is_order);
            return true;
        }
        if (packed.is_canonical)
            key_append_packed(scratch, packed);
        else if (keys->is_order)
            sort_key_append(scratch, value, column->rule);
        else
            is_canonical &= key_append(scratch, value);
    }
    (keys->is_order ? probe_init_unhashed : probe_init)(key, buffer_text(scratch), eval.arena);
    if (spelling && UNLIKELY(!is_canonical))
        *spelling = spell(keys, &eval, scratch);
    return true;
}

void keys_write_object(const struct keys *keys, struct text key, struct buffer *out,
                       struct arena *arena)
{
    size_t start = out->size;
    struct row_cursor cursor = row_cursor_at_end(out);
    for (size_t i = 0; i < keys->count; i++)
        row_put_field(&cursor, &keys->columns[i].label, key_read(&key.data, arena));
    row_put_end(&cursor, start);
}

void keys_write_sort_key(const struct keys *keys, struct text key, struct buffer *out,
                         struct arena *arena)
{
    for (size_t i = 0; i < keys->count; i++)
        sort_key_append(out, key_read(&key.data, arena), keys->columns[i].rule);
}
