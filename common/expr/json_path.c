#include "expr/json_path.h"

#include <strings.h>

#include "expr/characters.h"
#include "value/decimal.h"
#include "value/nested.h"

struct json_step {
    enum {
        STEP_MEMBER,
        STEP_ELEMENT,
        STEP_ALL
    } kind;
    struct text name;
    int64_t index; /* from 0, or from -1 at the end */
};

static bool take_word(struct text *rest, struct text word)
{
    if (rest->size < word.size || strncasecmp(rest->data, word.data, word.size) != 0)
        return false;
    *rest = text_trim(characters_after(*rest, word));
    return true;
}

/* Takes the text before the first of the two marks, or all of it. */
static struct text take_until(struct text *rest, char mark, char other_mark)
{
    struct text taken = {rest->data, 0};
    while (taken.size < rest->size && taken.data[taken.size] != mark &&
           taken.data[taken.size] != other_mark)
        taken.size++;
    *rest = characters_after(*rest, taken);
    return taken;
}

static bool at_quote(struct text rest)
{
    return rest.size && (rest.data[0] == '\'' || rest.data[0] == '"');
}

static bool take_quoted(struct text *rest, struct json_step *step)
{
    struct text quote = {rest->data, 1};
    *rest = characters_after(*rest, quote);
    *step = (struct json_step){STEP_MEMBER, take_until(rest, *quote.data, *quote.data), 0};
    return take_word(rest, quote);
}

static bool take_step(struct text *rest, struct json_step *step)
{
    *step = (struct json_step){.kind = STEP_ALL};
    bool has_dot = take_word(rest, TEXT("."));
    if (take_word(rest, TEXT("["))) {
        if (at_quote(*rest))
            return take_quoted(rest, step) && take_word(rest, TEXT("]"));
        if (take_word(rest, TEXT("*")))
            return take_word(rest, TEXT("]"));
        struct value index = decimal_parse(text_trim(take_until(rest, ']', ']')));
        *step = (struct json_step){.kind = STEP_ELEMENT, .index = index.integer};
        return index.type == VALUE_DECIMAL && index.scale == 0 && take_word(rest, TEXT("]"));
    }
    if (!has_dot || take_word(rest, TEXT("*")))
        return has_dot;
    if (at_quote(*rest))
        return take_quoted(rest, step);
    *step = (struct json_step){STEP_MEMBER, take_until(rest, '.', '['), 0};
    return step->name.size > 0;
}

const struct json_path *json_path_compile(struct text text, struct arena *arena,
                                          struct error *error)
{
    struct text rest = text_trim(text);
    size_t most = rest.size / 2 < VALUE_MAX_DEPTH ? rest.size / 2 : VALUE_MAX_DEPTH;
    struct json_path *path = arena_new(arena, sizeof *path);
    path->steps = arena_alloc(arena, most * sizeof *path->steps);
    path->is_lax = !take_word(&rest, TEXT("strict")) && take_word(&rest, TEXT("lax"));
    bool is_valid = take_word(&rest, TEXT("$"));
    while (is_valid && rest.size) {
        is_valid = path->count < most && take_step(&rest, &path->steps[path->count]);
        path->has_wildcard |= is_valid && path->steps[path->count++].kind == STEP_ALL;
    }
    if (is_valid)
        return path;
    error_set(error, "'%s' is not a JSON path such as '$.a[0].b'", error_excerpt(text).text);
    return NULL;
}

struct walk {
    const struct json_step *end;
    struct arena *arena;
    void (*visit)(void *context, struct value found);
    void *context;
};

static struct value element_at(struct value array, int64_t index)
{
    if (array.type != VALUE_ARRAY)
        return value_null();
    struct value element;
    if (index < 0) {
        for (struct nested_cursor all = nested_open(array.text);
             nested_next_element(&all, &element);)
            index++;
    }
    struct nested_cursor cursor = nested_open(array.text);
    while (index >= 0 && nested_next_element(&cursor, &element)) {
        if (index-- == 0)
            return element;
    }
    return value_null();
}

static void follow(const struct walk *walk, const struct json_step *step, struct value value)
{
    for (; step < walk->end && step->kind != STEP_ALL; step++) {
        value = step->kind == STEP_MEMBER ? nested_member(value, step->name, walk->arena)
                                          : element_at(value, step->index);
        if (value.type == VALUE_NULL)
            return;
    }
    if (step == walk->end) {
        walk->visit(walk->context, value);
    } else if (value_is_nested(value)) {
        struct nested_cursor cursor = nested_open(value.text);
        struct value inner;
        while (value.type == VALUE_OBJECT ? nested_next_member(&cursor, &inner, &inner)
                                          : nested_next_element(&cursor, &inner))
            follow(walk, step + 1, inner);
    }
}

void json_path_visit(const struct json_path *path, struct value document, struct arena *arena,
                     void (*visit)(void *context, struct value found), void *context)
{
    follow(&(struct walk){path->steps + path->count, arena, visit, context}, path->steps, document);
}
