/* Functions on JSON text. They take an array or an object from the row as readily as a string. */
#include "expr/compile/scratch.h"
#include "expr/functions/as_type.h"
#include "expr/functions/cast.h"
#include "expr/functions/characters.h"
#include "expr/functions/json_text.h"
#include "expr/json_path/json_path.h"
#include "value/nested.h"
#include "json/scanner.h"

/* The arguments of a path function, as grammar_json.c lays them out. */
enum {
    PATH = 1,
    ON_EMPTY = 2,
    ON_ERROR = 4,
    WRAPPER = 6
};

enum shape {
    ANY_SHAPE,
    OBJECT_SHAPE,
    ARRAY_SHAPE,
    SCALAR_SHAPE
};

/* The value that the first argument spells; or VALUE_ERROR, with the cause. */
static struct value parse_document(const struct call *call)
{
    static const struct fields no_fields;
    if (value_is_nested(call->arguments[0]))
        return call->arguments[0];
    struct scratch *scratch = scratch_get();
    if (!scratch->scanner)
        scratch->scanner = scanner_new(&no_fields);
    struct text text = value_text(cast_to_string(call->arguments[0], call->arena));
    return scanner_scan_document(scratch->scanner, arena_copy(call->arena, text), call->error);
}

static void keep_found(void *kept, struct value found)
{
    *(struct value *)kept = found;
}

static void append_found(void *out, struct value found)
{
    scratch_append_element(out, found);
}

static struct value follow_path(const struct call *call, const struct json_path *path,
                                struct value document)
{
    if (path->gives_list) {
        bool is_whole =
            json_path_visit(path, document, call->arena, append_found, scratch_begin_nested('['));
        return is_whole || path->is_lax ? scratch_finish_nested(call) : value_null();
    }
    struct value found = value_null();
    json_path_visit(path, document, call->arena, keep_found, &found);
    return found;
}

static struct value fall_back(const struct call *call, size_t place, const char *cause)
{
    bool is_error = call->arguments[place + 1].integer;
    return is_error ? call_fail(call, "%s", cause) : call->arguments[place];
}

/* Gives the call's result for what the path found, or NULL if that is of the wrong shape. */
typedef struct value result_builder(const struct call *call, struct value found);

static struct value query(const struct call *call, result_builder *present)
{
    const struct json_path *path = call->node->prepared;
    if (!path && !(path = json_path_compile(call_text(call, PATH), call->arena, call->error)))
        return call_fail(call, "%s", call->error->text);
    struct value document = parse_document(call);
    if (document.type == VALUE_ERROR)
        return fall_back(call, path->is_lax ? ON_EMPTY : ON_ERROR, call->error->text);

    struct value result = follow_path(call, path, document);
    if (!is_null_or_error(result))
        result = present(call, result);
    if (result.type != VALUE_NULL)
        return result;
    return fall_back(call, path->is_lax ? ON_EMPTY : ON_ERROR, "the path leads to no such value");
}

static struct value build_scalar(const struct call *call, struct value found)
{
    if (value_is_nested(found))
        return value_null();
    if (found.type == VALUE_BOOLEAN)
        return value_of_text(VALUE_PLAIN, nested_json(found));
    return cast_to_string(found, call->arena);
}

static struct value build_exists(const struct call *call, struct value found)
{
    (void)call;
    (void)found;
    return value_boolean(true);
}

static struct value json_text_of(const struct call *call, struct value value, bool is_wrapped)
{
    struct buffer *out = scratch_begin();
    buffer_append(out, is_wrapped ? TEXT("[") : TEXT(""));
    json_text_write(out, value, call->arena);
    buffer_append(out, is_wrapped ? TEXT("]") : TEXT(""));
    return scratch_finish(call, VALUE_STRING);
}

static struct value build_json(const struct call *call, struct value found)
{
    struct text wrapper = call_text(call, WRAPPER);
    bool is_wrapped = text_equal(wrapper, TEXT("unconditional")) ||
                      (text_equal(wrapper, TEXT("conditional")) && found.type != VALUE_ARRAY);
    return is_wrapped || value_is_nested(found) ? json_text_of(call, found, is_wrapped)
                                                : value_null();
}

static struct value apply_value(const struct call *call)
{
    return query(call, build_scalar);
}

static struct value apply_exists(const struct call *call)
{
    return query(call, build_exists);
}

static struct value apply_query(const struct call *call)
{
    return query(call, build_json);
}

static bool prepare_path(struct node *node, struct expr_scope *scope, struct error *error)
{
    if (!node_has_constant(node, PATH))
        return true;
    node->prepared =
        json_path_compile(value_text(node->operands[PATH].constant), &scope->arena, error);
    return node->prepared != NULL;
}

static struct value apply_is_json(const struct call *call)
{
    struct value value =
        call->arguments[0].type == VALUE_NULL ? value_error() : parse_document(call);
    enum shape shape = SCALAR_SHAPE;
    if (value_is_nested(value))
        shape = value.type == VALUE_OBJECT ? OBJECT_SHAPE : ARRAY_SHAPE;
    enum shape wanted = (enum shape)call_variant(call);
    return value_boolean(value.type != VALUE_ERROR && (wanted == ANY_SHAPE || wanted == shape));
}

static struct value apply_json(const struct call *call)
{
    struct value value = parse_document(call);
    if (value.type == VALUE_ERROR)
        return call_fail(call, "%s", call->error->text);
    if (!value_is_nested(value))
        return value;
    /* It may span lines, which a row must not. */
    scratch_append_json(scratch_begin(), value);
    return scratch_finish(call, value.type);
}

static struct value apply_json_string(const struct call *call)
{
    /* The builders behind JSON_OBJECT and JSON_ARRAY have spelled their result so already. */
    const struct function *source = call->node->operands[0].node->function;
    if (value_is_nested(call->arguments[0]) && source && source->returns == RETURNS_JSON_TEXT)
        return characters_value(value_text(call->arguments[0]));
    return json_text_of(call, call->arguments[0], false);
}

static struct value apply_quote(const struct call *call)
{
    json_text_write_ascii(scratch_begin(), call_text(call, 0), call->arena);
    return scratch_finish(call, VALUE_STRING);
}

static struct value apply_unquote(const struct call *call)
{
    struct text text = call_text(call, 0);
    if (text_trim(text).size != text.size)
        return call->arguments[0];
    struct value value = parse_document(call);
    return value_is_string(value) ? value : call->arguments[0];
}

/* For JSON_QUERY ... RETURNING ARRAY<STRING>. */
static struct value apply_json_strings(const struct call *call)
{
    struct value array = parse_document(call);
    if (array.type != VALUE_ARRAY)
        return value_null();
    struct buffer *out = scratch_begin_nested('[');
    struct nested_cursor cursor = nested_open(array.text);
    for (struct value element; nested_next_element(&cursor, &element);)
        scratch_append_element(out, as_string_value(element, call->arena));
    return scratch_finish_nested(call);
}

const struct function json_functions[] = {
    {"json_value", "vsVbVb", RETURNS_STRING, .apply = apply_value, .prepare = prepare_path},
    {"json_exists", "vsVbVb", RETURNS_BOOLEAN, .apply = apply_exists, .prepare = prepare_path},
    {"json_query", "vsVbVbs", RETURNS_STRING, .apply = apply_query, .prepare = prepare_path},
    {"is json", "V", RETURNS_BOOLEAN, .apply = apply_is_json, .variant = ANY_SHAPE,
     .precedence = PRECEDENCE_COMPARISON, .notation = "0 is !json value"},
    {"is json object", "V", RETURNS_BOOLEAN, .apply = apply_is_json, .variant = OBJECT_SHAPE,
     .precedence = PRECEDENCE_COMPARISON, .notation = "0 is !json object"},
    {"is json array", "V", RETURNS_BOOLEAN, .apply = apply_is_json, .variant = ARRAY_SHAPE,
     .precedence = PRECEDENCE_COMPARISON, .notation = "0 is !json array"},
    {"is json scalar", "V", RETURNS_BOOLEAN, .apply = apply_is_json, .variant = SCALAR_SHAPE,
     .precedence = PRECEDENCE_COMPARISON, .notation = "0 is !json scalar"},
    {"json", "v", RETURNS_STRING, .apply = apply_json},
    {"json_string", "v", RETURNS_JSON_TEXT, .apply = apply_json_string},
    {"json_strings", "s", RETURNS_STRING_ARRAY, .apply = apply_json_strings},
    {"json_quote", "s", RETURNS_STRING, .apply = apply_quote},
    {"json_unquote", "s", RETURNS_STRING, .apply = apply_unquote},
    {0},
};
