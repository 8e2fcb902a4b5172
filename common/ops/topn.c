#include "ops/topn.h"

#include <stdlib.h>

#include "ops/digit_watch.h"
#include "ops/ranking.h"
#include "ops/stage.h"
#include "value/key.h"

struct order_column {
    const struct expr *expr;
    bool is_descending;
    bool nulls_first;
    struct digit_watch *digit_watch;
};

struct topn {
    struct stage stage;
    struct order_column *order;
    size_t order_count;
    struct ranking ranking;
};

static bool evaluate_order(const struct topn *topn, const struct row *row,
                           struct workspace *workspace, struct text *order)
{
    struct eval eval = op_eval(row, workspace);
    struct buffer *scratch = &workspace->scratch;
    scratch->size = 0;
    for (size_t i = 0; i < topn->order_count; i++) {
        const struct order_column *column = &topn->order[i];
        struct value value = expr_eval(column->expr, &eval);
        if (UNLIKELY(value.type == VALUE_ERROR))
            return false;
        digit_watch_see(column->digit_watch, value);
        key_append_ordered(scratch, value, column->is_descending, column->nulls_first);
    }
    *order = scratch->size ? arena_copy_padded(&workspace->arena, buffer_text(scratch))
                           : (struct text){0};
    return true;
}

static enum prepare_result prepare(const struct preparer *preparer, const struct row *row,
                                   void *prepared, struct workspace *workspace)
{
    const struct topn *topn = (const struct topn *)preparer;
    struct ranked_row *ranked = prepared;
    if (row->kind == LINE_FACT)
        ranked->row = (struct hashed_row){.text = row->text};
    else if (op_accepts_kind(&topn->stage.op, row, &workspace->error))
        ranked->row = rowset_hash(row->text);
    else
        return PREPARE_BAD;
    bool is_good = keys_evaluate(&topn->stage.keys, row, workspace, &ranked->key, NULL) &&
                   evaluate_order(topn, row, workspace, &ranked->order);
    return is_good ? PREPARE_READY : PREPARE_BAD;
}

static void prefetch(struct op *op, const struct step *steps, size_t count)
{
    ranking_prefetch(&((struct topn *)op)->ranking, steps, count);
}

static enum verdict apply(struct op *op, const struct step *step, struct error *error)
{
    return ranking_apply(&((struct topn *)op)->ranking, step, error);
}

static bool close_boards(struct stage *stage, int64_t watermark_us, struct error *error)
{
    (void)error;
    ranking_close(&((struct topn *)stage)->ranking, watermark_us);
    return true;
}

static void topn_free(struct op *op)
{
    struct topn *topn = (struct topn *)op;
    ranking_release(&topn->ranking);
    stage_release(&topn->stage);
    free(topn);
}

static bool compile_order(struct topn *topn, const char *list, struct error *error)
{
    struct expr_scope *scope = &topn->stage.op.scope;
    struct syntax_list items;
    if (!syntax_parse_list(&items, list, SYNTAX_LIST_ORDER, &scope->arena, error))
        return false;
    topn->order = arena_new(&scope->arena, items.count * sizeof *topn->order);
    for (const struct syntax_item *item = items.items; item < items.items + items.count; item++) {
        const struct expr *expr = expr_compile(scope, item->tree, error);
        if (!expr)
            return false;
        topn->order[topn->order_count++] = (struct order_column){
            .expr = expr,
            .is_descending = item->is_descending,
            .nulls_first = item->nulls_first,
            .digit_watch = digit_watch_new(expr, &scope->arena),
        };
    }
    return true;
}

static bool compile(struct topn *topn, const struct topn_settings *settings, struct error *error)
{
    if (!stage_init(&topn->stage, settings->keys, &settings->emit, error))
        return false;
    return !settings->order || compile_order(topn, settings->order, error) ||
           error_prefix(error, "--order: ");
}

struct op *topn_new(const struct topn_settings *settings, struct error *error)
{
    struct topn *topn = memory_new(sizeof *topn);
    struct op *op = &topn->stage.op;
    if (!compile(topn, settings, error)) {
        topn_free(op);
        return NULL;
    }
    topn->ranking = (struct ranking){
        .emitter = &topn->stage.emitter,
        .limit = (uint32_t)settings->limit,
        .prefers_last = settings->prefers_last,
        .has_order = topn->order_count > 0,
    };
    if (settings->rank)
        topn->ranking.rank = row_field_named(&op->scope.arena, text_of(settings->rank));
    ranking_init(&topn->ranking, &topn->stage.keys);

    op->preparer.prepared_size = sizeof(struct ranked_row);
    op->preparer.prepare = prepare;
    op->prefetch = prefetch;
    op->apply = apply;
    op->free = topn_free;
    topn->stage.close = close_boards;
    return op;
}
