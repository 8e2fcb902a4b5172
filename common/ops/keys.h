/* The `-k LIST` of every tool, and the `-o LIST` of some: compiled, and evaluated into keys. */
#pragma once

#include "ops/operator.h"
#include "state/probe.h"

struct key_column {
    const struct expr *expr;
    const struct syntax *tree;
    struct text name;
    struct text label; /* `,"name":` */

    bool is_descending;
    bool nulls_first;
    struct digit_watch *digit_watch; /* only in a sort order */
};

struct keys {
    struct key_column *columns; /* in the scope's arena */
    size_t count;
    int only_slot;                       /* if the key is one bare field; or else EXPR_NO_SLOT */
    const struct key_column *window_end; /* the column of that name, or NULL */
};

/* A NULL list gives no columns, and so one key for all rows. */
bool keys_compile(struct keys *keys, const char *list, struct expr_scope *scope,
                  struct error *error);
/* The same for a sort order, whose keys sort by their bytes. */
bool keys_compile_order(struct keys *keys, const char *list, struct expr_scope *scope,
                        struct error *error);

bool keys_evaluate_any(const struct keys *keys, const struct row *row, struct workspace *workspace,
                       struct probe *key, struct text *spelling);

/*
 * Evaluates the row's key. If `spelling` is not NULL it gets the columns as a JSON array where the
 * canonical key would print differently, and otherwise no text. False means a bad record.
 */
static ALWAYS_INLINE bool keys_evaluate(const struct keys *keys, const struct row *row,
                                        struct workspace *workspace, struct probe *key,
                                        struct text *spelling)
{
    struct packed_key packed = {0};
    if (keys->only_slot != EXPR_NO_SLOT)
        packed = key_pack(row->fields[keys->only_slot]);
    if (!packed.is_canonical)
        return keys_evaluate_any(keys, row, workspace, key, spelling);
    probe_init_packed(key, packed, true);
    if (spelling)
        spelling->data = NULL;
    return true;
}

/* For a sort order. The probe gets no hash. */
bool keys_evaluate_order(const struct keys *keys, const struct row *row,
                         struct workspace *workspace, struct probe *order);

/* Appends a canonical key as a compact JSON object: the same bytes for equal values. */
void keys_write_object(const struct keys *keys, struct text key, struct buffer *out,
                       struct arena *arena);
