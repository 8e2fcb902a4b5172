/* Objects, which are Flink's maps and rows, and the builders behind JSON_OBJECT and JSON_ARRAY. */
#include <stdlib.h>

#include "expr/compile/scratch.h"
#include "expr/functions/cast.h"
#include "expr/functions/characters.h"
#include "expr/functions/json_text.h"
#include "expr/regex/java.h"
#include "value/dotted_path.h"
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

static bool are_in_order(const struct member *members, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (compare_members(&members[i - 1], &members[i]) > 0)
            return false;
    }
    return true;
}

/* Members come out in order of their names. Of repeated names, the last counts. */
static struct value build_object(const struct call *call, struct member *members, size_t count)
{
    if (!are_in_order(members, count))
        qsort(members, count, sizeof *members, compare_members);
    struct buffer *out = scratch_begin_nested('{');
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count ||
            !text_equal(value_text(members[i].name), value_text(members[i + 1].name)))
            scratch_append_member(out, members[i].name, members[i].value);
    }
    return scratch_finish_nested(call);
}

/* A value that is written as json_text_write() would write this one. It uses the scratch text. */
static struct value respell_as_json(const struct call *call, struct value value)
{
    if (value.type == VALUE_ESCAPED)
        return value_of_text(VALUE_STRING, value_string(value, call->arena));
    if (!value_is_nested(value))
        return json_text_respell_time(value, call->arena);
    json_text_write(scratch_begin(), value, call->arena);
    return scratch_finish(call, value.type);
}

static struct value object_of_pairs(const struct call *call, bool is_json)
{
    size_t first = is_json ? 1 : 0;
    bool skips_nulls = is_json && call->arguments[0].integer;
    struct member *members = arena_alloc(call->arena, call->count / 2 * sizeof *members);
    size_t count = 0;
    for (size_t i = first; i < call->count; i += 2) {
        if (call->arguments[i].type == VALUE_NULL)
            return call_refuse(call, i, "a name");
        struct value name = cast_to_string(call->arguments[i], call->arena);
        struct value value = call->arguments[i + 1];
        if (is_json)
            value = respell_as_json(call, value);
        if (value.type == VALUE_ERROR)
            return value;
        if (!skips_nulls || value.type != VALUE_NULL)
            members[count++] = (struct member){name, value, i};
    }
    return build_object(call, members, count);
}

static struct value apply_map(const struct call *call)
{
    return object_of_pairs(call, false);
}

static bool prepare_map(struct node *node, struct expr_scope *scope, struct error *error)
{
    (void)scope;
    return node->count % 2 == 0 || error_set(error, "a map needs a value for each name");
}

static struct value apply_json_object(const struct call *call)
{
    return object_of_pairs(call, true);
}

static struct value apply_json_array(const struct call *call)
{
    bool skips_nulls = call->arguments[0].integer;
    struct value *elements = arena_alloc(call->arena, call->count * sizeof *elements);
    for (size_t i = 1; i < call->count; i++) {
        elements[i] = respell_as_json(call, call->arguments[i]);
        if (elements[i].type == VALUE_ERROR)
            return elements[i];
    }
    struct buffer *out = scratch_begin_nested('[');
    for (size_t i = 1; i < call->count; i++) {
        if (!skips_nulls || elements[i].type != VALUE_NULL)
            scratch_append_element(out, elements[i]);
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

static struct value apply_entries(const struct call *call)
{
    if (call->arguments[0].type != VALUE_OBJECT)
        return call_refuse(call, 0, "an object");
    struct buffer *out = scratch_begin_nested('[');
    struct nested_cursor cursor = nested_open(call->arguments[0].text);
    struct value name;
    for (struct value value; nested_next_member(&cursor, &name, &value);) {
        buffer_append(out, out->size > 1 ? TEXT(",{\"key\":") : TEXT("{\"key\":"));
        value_write(out, name);
        buffer_append(out, TEXT(",\"value\":"));
        scratch_append_json(out, value);
        buffer_append_byte(out, '}');
    }
    return scratch_finish_nested(call);
}

static struct member *add_member(const struct call *call, struct member *members, size_t count,
                                 struct value name, struct value value)
{
    members = arena_grow_array(call->arena, members, count, sizeof *members);
    members[count] = (struct member){cast_to_string(name, call->arena), value, count};
    return members;
}

static struct value apply_from_arrays(const struct call *call)
{
    struct nested_cursor names = nested_open(call->arguments[0].text);
    struct nested_cursor values = nested_open(call->arguments[1].text);
    struct member *members = arena_alloc(call->arena, 0);
    for (size_t count = 0;; count++) {
        struct value name;
        struct value value;
        bool has_name = nested_next_element(&names, &name);
        if (has_name != nested_next_element(&values, &value))
            return call_fail(call, "the two arrays differ in length");
        if (!has_name)
            return build_object(call, members, count);
        if (name.type == VALUE_NULL)
            return call_fail(call, "a key is null");
        members = add_member(call, members, count, name, value);
    }
}

static struct value apply_union(const struct call *call)
{
    struct member *members = arena_alloc(call->arena, 0);
    size_t count = 0;
    for (size_t i = 0; i < call->count; i++) {
        if (call->arguments[i].type != VALUE_OBJECT)
            return call_refuse(call, i, "an object");
        struct nested_cursor cursor = nested_open(call->arguments[i].text);
        struct value name;
        for (struct value value; nested_next_member(&cursor, &name, &value);)
            members = add_member(call, members, count++, name, value);
    }
    return build_object(call, members, count);
}

/* For a path such as x[1].a.b, below a computed object. */
static struct value apply_member_path(const struct call *call)
{
    struct text names[DOTTED_PATH_MAX_NAMES];
    for (size_t i = 1; i < call->count; i++)
        names[i - 1] = call_text(call, i);
    return dotted_path_find(call->arguments[0], names, call->count - 1, call->arena);
}

static struct value apply_row(const struct call *call)
{
    const struct value *names = call->node->prepared;
    struct buffer *out = scratch_begin_nested('{');
    for (size_t i = 0; i < call->count; i++)
        scratch_append_member(out, names[i], call->arguments[i]);
    return scratch_finish_nested(call);
}

static bool prepare_row(struct node *node, struct expr_scope *scope, struct error *error)
{
    (void)error;
    struct value *names = arena_alloc(&scope->arena, node->count * sizeof *names);
    for (size_t i = 0; i < node->count; i++)
        names[i] = characters_value(text_of(data_type_position_name(&scope->arena, i)));
    node->prepared = names;
    return true;
}

/* A pattern of STR_TO_MAP. Where it has no regex, it is the default, which is plain text. */
struct separator {
    const struct regex_java *regex;
    char byte;
};

enum {
    BETWEEN_PAIRS,
    WITHIN_PAIR,
    SEPARATOR_COUNT
};

/* Cuts text as Java's String.split() does. */
struct splitter {
    struct separator separator;
    struct regex_search search;
    struct text rest;
};

static struct splitter start_splitting(const struct call *call, struct separator separator,
                                       struct text text)
{
    struct splitter splitter = {.separator = separator, .rest = text};
    if (separator.regex)
        splitter.search = regex_java_search(separator.regex, call, text);
    return splitter;
}

/* No text if there is none. An empty match at the very start separates nothing. */
static struct text next_separator(struct splitter *splitter)
{
    if (!splitter->separator.regex)
        return (struct text){
            memchr(splitter->rest.data, splitter->separator.byte, splitter->rest.size), 1};
    while (regex_next(&splitter->search)) {
        if (splitter->search.offsets[1] > 0)
            return value_text(regex_group(&splitter->search, 0));
    }
    return (struct text){0};
}

/* Takes the piece before the next separator off the rest. */
static bool take_piece(struct splitter *splitter, struct text *piece)
{
    struct text separator = next_separator(splitter);
    if (!separator.data)
        return false;
    *piece = text_between(splitter->rest.data, separator.data);
    splitter->rest = text_between(text_end(separator), text_end(splitter->rest));
    return true;
}

static struct value split_into_map(const struct call *call, const struct separator *separators)
{
    struct splitter pairs = start_splitting(call, separators[BETWEEN_PAIRS], call_text(call, 0));
    struct member *members = NULL;
    size_t count = 0;
    size_t kept_count = 0; /* empty pairs at the end are dropped */
    for (bool has_more = true; has_more; count++) {
        struct text pair = pairs.rest;
        has_more = take_piece(&pairs, &pair);
        struct splitter halves = start_splitting(call, separators[WITHIN_PAIR], pair);
        struct text name = pair;
        struct value value =
            take_piece(&halves, &name) ? call_string(call, halves.rest) : value_null();
        if (pairs.search.failed || halves.search.failed)
            return value_error();
        members = arena_grow_array(call->arena, members, count, sizeof *members);
        members[count] = (struct member){call_string(call, name), value, count};
        kept_count = pair.size ? count + 1 : kept_count;
    }
    return build_object(call, members, kept_count);
}

static struct value apply_str_to_map(const struct call *call)
{
    struct separator separators[SEPARATOR_COUNT];
    memcpy(separators, call->node->prepared, sizeof separators);
    struct regex_java *for_this_row[SEPARATOR_COUNT] = {0};
    bool is_valid = true;
    for (size_t i = 0; i < SEPARATOR_COUNT && i + 1 < call->count && is_valid; i++) {
        if (separators[i].regex)
            continue;
        for_this_row[i] = regex_java_new(call_text(call, i + 1), false, call->error);
        separators[i].regex = for_this_row[i];
        is_valid = for_this_row[i] != NULL;
    }
    struct value map =
        is_valid ? split_into_map(call, separators) : call_fail(call, "%s", call->error->text);
    for (size_t i = 0; i < SEPARATOR_COUNT; i++) {
        if (for_this_row[i])
            regex_java_free(for_this_row[i]);
    }
    return map;
}

static bool prepare_str_to_map(struct node *node, struct expr_scope *scope, struct error *error)
{
    struct separator *separators = arena_alloc(&scope->arena, SEPARATOR_COUNT * sizeof *separators);
    separators[BETWEEN_PAIRS].byte = ',';
    separators[WITHIN_PAIR].byte = '=';
    node->prepared = separators;
    return regex_java_prepare(node, 1, scope, &separators[BETWEEN_PAIRS].regex, error) &&
           regex_java_prepare(node, 2, scope, &separators[WITHIN_PAIR].regex, error);
}

const struct function map_functions[] = {
    {"map", "|V*", RETURNS_NEW_MAP, .apply = apply_map, .prepare = prepare_map,
     .notation = "map[*]"},
    {"map_keys", "v", RETURNS_MAP_KEYS, .apply = apply_listing, .variant = false},
    {"map_values", "v", RETURNS_MAP_VALUES, .apply = apply_listing, .variant = true},
    {"map_entries", "v", RETURNS_MAP_ENTRIES, .apply = apply_entries},
    {"map_from_arrays", "aa", RETURNS_MAP_OF_ARRAYS, .apply = apply_from_arrays},
    {"map_union", "v*", RETURNS_MAP_UNION, .apply = apply_union},
    {"member path", "vs*", NOT_IN_SQL, .apply = apply_member_path},
    {"row", "V*", RETURNS_NEW_ROW, .apply = apply_row, .prepare = prepare_row},
    {"str_to_map", "s|ss", RETURNS_STRING_MAP, .apply = apply_str_to_map,
     .prepare = prepare_str_to_map},
    {"json object", "b|V*", RETURNS_JSON_TEXT, .apply = apply_json_object},
    {"json array", "b|V*", RETURNS_JSON_TEXT, .apply = apply_json_array},
    {0},
};
