/*
 * Compiles the key list (-k) or the sort order (-o) of a tool, and evaluates it for a row.
 *
 * A key's bytes are equal for equal values (value/key.h). The bytes of a sort order's key compare
 * in that order (value/sort_key.h).
 */
#pragma once

#include "ops/operator.h"
#include "state/probe.h"
#include "value/sort_key.h"

struct key_column {
    const struct expr *expr;
    int slot;         /* the expression's plain_slot */
    bool needs_plain; /* the slot is the key only if it holds a VALUE_PLAIN */
    const struct syntax *tree;
    struct text name;
    struct text label; /* `,"name":` */
    struct sort_rule rule;
};

struct keys {
    struct key_column *columns; /* in the scope's arena */
    size_t count;
    bool is_order;
    bool are_fields;                     /* there are columns, and each is a bare field */
    const struct key_column *window_end; /* the column of that name, or NULL */
};

/* A NULL list gives no columns, and so one key for all rows. */
bool keys_compile(struct keys *keys, const char *list, struct expr_scope *scope,
                  struct error *error);
/* The same for a sort order, whose keys sort by their bytes. */
bool keys_compile_order(struct keys *keys, const char *list, struct expr_scope *scope,
                        struct error *error);

/* The general path, for any key. */
bool keys_evaluate_any(const struct keys *keys, const struct row *row, struct workspace *workspace,
                       struct probe *key, struct text *spelling);

/* The result counts only if it `is_canonical`. */
static ALWAYS_INLINE struct packed_key keys_pack_value(const struct key_column *column,
                                                       struct value value, bool is_order)
{
    if (!is_order)
        return key_pack(value);
    struct packed_key part = sort_key_pack(value, column->rule.compares_bytes);
    if (part.size) {
        part.bytes ^= column->rule.is_descending ? key_low_bytes(part.size) : 0;
        part.is_canonical = true;
    }
    return part;
}

static ALWAYS_INLINE struct packed_key keys_pack_column(const struct key_column *column,
                                                        const struct row *row, bool is_order)
{
    struct value value = row->fields[column->slot];
    if (UNLIKELY(value.type != VALUE_PLAIN && column->needs_plain))
        return (struct packed_key){0};
    return keys_pack_value(column, value, is_order);
}

/* The fast path, for bare fields whose values fit a register. False if they do not. */
static ALWAYS_INLINE bool keys_pack(const struct keys *keys, const struct row *row, bool is_order,
                                    struct probe *key)
{
    if (!keys->are_fields)
        return false;
    struct packed_key whole = keys_pack_column(keys->columns, row, is_order);
    if (UNLIKELY(!whole.is_canonical))
        return false;
    for (size_t i = 1; i < keys->count; i++) {
        struct packed_key part = keys_pack_column(&keys->columns[i], row, is_order);
        if (UNLIKELY(!part.is_canonical || whole.size + part.size > KEY_PACKED_SIZE))
            return false;
        whole.bytes |= part.bytes << (8 * whole.size);
        whole.size += part.size;
    }
    probe_init_packed(key, whole, !is_order);
    return true;
}

/*
 * Evaluates the row's key. If `spelling` is not NULL it gets the columns as a JSON array where the
 * canonical key would print differently, and otherwise NULL data. False means a bad record.
 */
static ALWAYS_INLINE bool keys_evaluate(const struct keys *keys, const struct row *row,
                                        struct workspace *workspace, struct probe *key,
                                        struct text *spelling)
{
    if (spelling)
        spelling->data = NULL;
    return keys_pack(keys, row, false, key) ||
           keys_evaluate_any(keys, row, workspace, key, spelling);
}

/* For a sort order. The probe gets no hash. */
static ALWAYS_INLINE bool keys_evaluate_order(const struct keys *keys, const struct row *row,
                                              struct workspace *workspace, struct probe *order)
{
    return keys_pack(keys, row, true, order) ||
           keys_evaluate_any(keys, row, workspace, order, NULL);
}

/* Appends a canonical key as a compact JSON object: the same bytes for equal values. */
void keys_write_object(const struct keys *keys, struct text key, struct buffer *out,
                       struct arena *arena);

/* Appends the sort key that puts canonical keys in the ascending order of their columns. */
void keys_write_sort_key(const struct keys *keys, struct text key, struct buffer *out,
                         struct arena *arena);
