#include "ops/keys.h"

#include "ops/digit_watch.h"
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
    *keys = (struct keys){.only_slot = EXPR_NO_SLOT};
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
            .is_descending = item->is_descending,
            .nulls_first = item->nulls_first,
        };
        if (!column->expr)
            return false;
        if (kind == SYNTAX_LIST_ORDER)
            column->digit_watch = digit_watch_new(column->expr, &scope->arena);
        else if (is_window_end(item))
            keys->window_end = column;
    }
    if (keys->count == 1)
        keys->only_slot = keys->columns->expr->slot;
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

/* Goes on in the scratch buffer from a column whose value could not be packed. */
static NEVER_INLINE bool evaluate_rest(const struct keys *keys, const struct key_column *column,
                                       struct value value, const struct eval *eval,
                                       struct buffer *key, bool *is_canonical)
{
    while (value.type != VALUE_ERROR) {
        if (column->digit_watch) {
            digit_watch_see(column->digit_watch, value);
            key_append_ordered(key, value, column->is_descending, column->nulls_first);
        } else {
            *is_canonical &= key_append(key, value);
        }
        if (++column == keys->columns + keys->count)
            return true;
        value = expr_eval(column->expr, eval);
    }
    return false;
}

static ALWAYS_INLINE bool evaluate(const struct keys *keys, const struct eval *eval,
                                   struct buffer *scratch, struct probe *key, bool is_order,
                                   bool *is_canonical)
{
    struct packed_key whole = {0};
    const struct key_column *end = keys->columns + keys->count;
    for (const struct key_column *column = keys->columns; column < end; column++) {
        struct value value = expr_eval(column->expr, eval);
        struct packed_key part = key_pack(value);
        if (UNLIKELY(!part.size || whole.size + part.size > KEY_PACKED_SIZE)) {
            scratch->size = 0;
            key_append_packed(scratch, whole);
            if (!evaluate_rest(keys, column, value, eval, scratch, is_canonical))
                return false;
            (is_order ? probe_init_unhashed : probe_init)(key, buffer_text(scratch), eval->arena);
            return true;
        }
        if (is_order) {
            digit_watch_see(column->digit_watch, value);
            part.bytes ^= column->is_descending ? key_low_bytes(part.size) : 0;
        }
        whole.bytes |= whole.size ? part.bytes << (8 * whole.size) : part.bytes;
        whole.size += part.size;
        if (UNLIKELY(!part.is_canonical))
            *is_canonical = false;
    }
    probe_init_packed(key, whole, !is_order);
    return true;
}

NEVER_INLINE bool keys_evaluate_any(const struct keys *keys, const struct row *row,
                                    struct workspace *workspace, struct probe *key,
                                    struct text *spelling)
{
    struct eval eval = op_eval(row, workspace);
    bool is_canonical = true;
    if (!evaluate(keys, &eval, &workspace->scratch, key, false, &is_canonical))
        return false;
    if (spelling)
        *spelling =
            LIKELY(is_canonical) ? (struct text){0} : spell(keys, &eval, &workspace->scratch);
    return true;
}

bool keys_evaluate_order(const struct keys *keys, const struct row *row,
                         struct workspace *workspace, struct probe *order)
{
    struct eval eval = op_eval(row, workspace);
    bool is_canonical = true;
    return evaluate(keys, &eval, &workspace->scratch, order, true, &is_canonical);
}

void keys_write_object(const struct keys *keys, struct text key, struct buffer *out,
                       struct arena *arena)
{
    size_t start = out->size;
    for (size_t i = 0; i < keys->count; i++)
        row_write_field(out, keys->columns[i].label, key_read(&key.data, arena));
    row_close(out, start);
}
