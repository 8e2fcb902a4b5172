/* Objects, which Flink calls maps, and the builders behind JSON_OBJECT and JSON_ARRAY. */
#include <stdlib.h>

#include "expr/cast.h"
#include "expr/characters.h"
#include "expr/scratch.h"
#include "value/nested.h"

struct member {
    struct value name; /* VALUE_PLAIN or VALUE_STRING */
    struct value value;
    size_t index;
};

static int compare_members(const void *a, const void *b)
{
    const struct member *left = a;
    const struct member *right = b;
    int order = text_compare(value_text(left->name), value_text(right->name));
    return order ? order : (left->index > right->index) - (left->index < right->index);
}

/* Members come out in order of their names. Of repeated names, the last counts. */
static struct value build_object(const struct call *call, struct member *members, size_t count)
{
    qsort(members, count, sizeof *members, compare_members);
    struct buffer *out = scratch_begin_nested('{');
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count ||
            !text_equal(value_text(members[i].name), value_text(members[i + 1].name)))
            scratch_append_member(out, members[i].name, members[i].value);
    }
    return scratch_finish_nested(call);
}

static struct value object_of_pairs(const struct call *call, size_t first, bool skips_nulls)
{
    struct member *members = arena_alloc(call->arena, call->count / 2 * sizeof *members);
    size_t count = 0;
    for (size_t i = first; i < call->count; i += 2) {
        if (call->arguments[i].type == VALUE_NULL)
            return call_refuse(call, i, "a name");
        struct value name = cast_to_string(call->arguments[i], call->arena);
        if (!skips_nulls || call->arguments[i + 1].type != VALUE_NULL)
            members[count++] = (struct member){name, call->arguments[i + 1], i};
    }
    return build_object(call, members, count);
}

static struct value apply_map(const struct call *call)
{
    return object_of_pairs(call, 0, false);
}

static bool prepare_map(struct node *node, struct expr_scope *scope, struct error *error)
{
    (void)scope;
    return node->count % 2 == 0 || error_set(error, "a map needs a value for each name");
}

static struct value apply_json_object(const struct call *call)
{
    return object_of_pairs(call, 1, call->arguments[0].integer);
}

static struct value apply_json_array(const struct call *call)
{
    bool skips_nulls = call->arguments[0].integer;
    struct buffer *out = scratch_begin_nested('[');
    for (size_t i = 1; i < call->count; i++) {
        if (!skips_nulls || call->arguments[i].type != VALUE_NULL)
            scratch_append_element(out, call->arguments[i]);
    }
    return scratch_finish_nested(call);
}

/* The variant says whether it lists the values or the names. */
static struct value apply_listing(const struct call *call)
{
    if (call->arguments[0].type != VALUE_OBJECT)
        return call_refuse(call, 0, "an object");
    struct buffer *out = scratch_begin_nested('[');
    struct nested_cursor cursor = nested_open(call->arguments[0].text);
    struct value name;
    for (struct value value; nested_next_member(&cursor, &name, &value);)
        scratch_append_element(out, call_variant(call) ? value : name);
    return scratch_finish_nested(call);
}

static struct text separator_or(const struct call *call, size_t index, struct text otherwise)
{
    return index < call->count ? call_text(call, index) : arena_copy(call->arena, otherwise);
}

static struct value apply_str_to_map(const struct call *call)
{
    struct text between_pairs = separator_or(call, 1, TEXT(","));
    struct text within_pair = separator_or(call, 2, TEXT("="));
    struct text pair;
    size_t count = 0;
    for (struct text rest = call_text(call, 0); characters_split(&rest, between_pairs, &pair);)
        count += pair.size > 0;

    struct member *members = arena_alloc(call->arena, count * sizeof *members);
    count = 0;
    for (struct text rest = call_text(call, 0); characters_split(&rest, between_pairs, &pair);) {
        struct text name;
        if (pair.size == 0 || !characters_split(&pair, within_pair, &name))
            continue;
        struct value value = pair.data ? call_string(call, pair) : value_null();
        members[count] = (struct member){call_string(call, name), value, count};
        count++;
    }
    return build_object(call, members, count);
}

const struct function object_functions[] = {
    {"map", "|V*", apply_map, .prepare = prepare_map},
    {"map_keys", "v", apply_listing, .variant = false},
    {"map_values", "v", apply_listing, .variant = true},
    {"str_to_map", "s|ss", .apply = apply_str_to_map},
    {"json object", "b|V*", .apply = apply_json_object},
    {"json array", "b|V*", .apply = apply_json_array},
    {0},
};
