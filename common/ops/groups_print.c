#include "ops/groups.h"

#include "value/key.h"
#include "value/nested.h"
#include "value/temporal.h"
#include "json/row.h"

static void load_keys(struct groups *groups, uint32_t id, struct span span)
{
    const struct store *store = groups->plan->op->store;
    groups->slots[AGG_SLOT_WINDOW_START] = temporal_value(VALUE_TIMESTAMP, span.start_us);
    groups->slots[AGG_SLOT_WINDOW_END] = temporal_value(VALUE_TIMESTAMP, span.end_us);
    struct value *slot = groups->slots + AGG_FIRST_KEY_SLOT;
    struct value *end = slot + groups->plan->keys->count;
    const struct blob *spelling = groups_spelling(groups, id);
    if (UNLIKELY(spelling)) {
        struct nested_cursor cursor = nested_open(blob_text(store, spelling).data);
        while (slot < end)
            nested_next_element(&cursor, slot++);
        return;
    }
    const char *key = blob_text(store, &groups_at(groups, id)->entry.key).data;
    while (slot < end)
        *slot++ = key_read(&key, &groups->scratch);
}

/* Neighbouring rows nearly always share their window. */
static struct text span_fields(struct groups *groups, struct span span)
{
    struct buffer *fields = &groups->span_fields;
    if (fields->size && memcmp(&span, &groups->printed_span, sizeof span) == 0)
        return buffer_text(fields);
    groups->printed_span = span;
    fields->size = 0;
    buffer_append(fields, TEXT(",\"window_start\":"));
    value_write(fields, groups->slots[AGG_SLOT_WINDOW_START]);
    buffer_append(fields, TEXT(",\"window_end\":"));
    value_write(fields, groups->slots[AGG_SLOT_WINDOW_END]);
    return buffer_text(fields);
}

static void write_keys(struct groups *groups, uint32_t id, struct span span, struct buffer *out)
{
    const struct keys *keys = groups->plan->keys;
    load_keys(groups, id, span);
    if (groups->plan->has_window)
        buffer_append_padded(out, span_fields(groups, span));
    for (size_t i = 0; i < keys->count; i++)
        row_write_field(out, keys->columns[i].label, groups->slots[AGG_FIRST_KEY_SLOT + i]);
}

/* Appends the results to the keys, and closes the row. The keys are loaded if a column needs them.
 */
static bool write_results(struct groups *groups, uint32_t id, struct buffer *out,
                          struct error *error)
{
    const struct agg_plan *plan = groups->plan;
    const struct group *group = groups_at(groups, id);
    struct eval eval = {groups->slots, &groups->scratch, error};
    struct value *results = groups->slots + agg_plan_first_aggregate_slot(plan);
    for (size_t i = 0; i < plan->aggregate_count; i++) {
        const struct aggregate *aggregate = &plan->aggregates[i];
        results[i] = aggregate->state_size ? aggregate_result(aggregate, group, id, &eval)
                                           : value_integer(group->rows);
        if (UNLIKELY(results[i].type == VALUE_ERROR))
            return false;
    }
    for (size_t i = 0; i < plan->column_count; i++) {
        struct value value = expr_eval(plan->columns[i].expr, &eval);
        if (UNLIKELY(value.type == VALUE_ERROR))
            return false;
        row_write_field(out, plan->columns[i].label, value);
    }
    row_close(out, 0);
    return true;
}

static inline void begin_row(struct groups *groups, struct buffer *row)
{
    row->size = 0;
    if (groups->scratch.blocks)
        arena_reset(&groups->scratch);
}

struct text groups_row_before(struct groups *groups, uint32_t id, struct span span)
{
    struct printed_row *printed = &groups->printed[id % GROUPS_PRINTED_ROWS];
    if (printed->id == id)
        return buffer_text(&printed->text);
    if (groups_at(groups, id)->rows == 0)
        return (struct text){0};
    printed->id = id;
    printed->span = span;
    begin_row(groups, &printed->text);
    write_keys(groups, id, span, &printed->text);
    printed->keys_size = printed->text.size;
    /* This cannot fail, since it was printed once already. */
    write_results(groups, id, &printed->text, &groups->ignored_error);
    return buffer_text(&printed->text);
}

bool groups_print_change(struct groups *groups, struct emit_key key, struct text before,
                         struct span span, struct error *error)
{
    if (groups_at(groups, key.id)->rows == 0) {
        emitter_change(groups->emitter, key, before, (struct text){0});
        return true;
    }
    struct printed_row *printed = &groups->printed[key.id % GROUPS_PRINTED_ROWS];
    struct buffer *row = &groups->row;
    begin_row(groups, row);
    if (before.data && !groups->plan->reads_keys && memcmp(&span, &printed->span, sizeof span) == 0)
        buffer_append_padded(row, (struct text){before.data, printed->keys_size});
    else
        write_keys(groups, key.id, span, row);
    size_t keys_size = row->size;
    if (!write_results(groups, key.id, row, error))
        return false;
    emitter_change(groups->emitter, key, before, buffer_text(row));

    struct buffer spent = printed->text;
    *printed = (struct printed_row){key.id, span, keys_size, *row};
    *row = spent;
    return true;
}

void groups_print_delete(struct groups *groups, struct emit_key key, struct span span)
{
    emitter_change(groups->emitter, key, groups_row_before(groups, key.id, span), (struct text){0});
}

bool groups_print_final(struct groups *groups, uint32_t id, struct span span, struct error *error)
{
    struct buffer *row = &groups->row;
    begin_row(groups, row);
    write_keys(groups, id, span, row);
    size_t keys_size = row->size;
    if (write_results(groups, id, row, error)) {
        emitter_fact(groups->emitter, buffer_text(row));
        return true;
    }
    row->size = keys_size;
    if (keys_size == 0)
        buffer_append_byte(row, ',');
    row_close(row, 0);
    struct op *op = groups->plan->op;
    return op->reject_result(op->driver, buffer_text(row), error);
}

void groups_forget_printed(struct groups *groups)
{
    for (size_t i = 0; i < GROUPS_PRINTED_ROWS; i++)
        groups->printed[i].id = NO_ID;
}
