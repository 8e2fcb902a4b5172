/* The regexp_ functions. */
#include "expr/characters.h"
#include "expr/regex.h"
#include "expr/scratch.h"

enum {
    TEST,
    COUNT,
    POSITION,
    EXTRACT,
    EXTRACT_ALL,
    REPLACE
};

static struct value count_matches(struct regex_search *search)
{
    int64_t count = 0;
    while (regex_next(search))
        count++;
    return value_integer(count);
}

static struct value find_position(struct regex_search *search)
{
    if (!regex_next(search))
        return value_integer(0);
    struct text before = {search->subject.data, search->offsets[0]};
    return value_integer((int64_t)characters_count(before) + 1);
}

static struct value extract_first(struct regex_search *search)
{
    int64_t group = call_integer_or(search->call, 2, 0);
    return regex_next(search) ? regex_group(search, group) : value_null();
}

static struct value extract_all(struct regex_search *search)
{
    int64_t group = call_integer_or(search->call, 2, 1);
    if ((uint64_t)group >= regex_group_count(search->regex))
        return value_null();
    struct buffer *out = scratch_begin_nested('[');
    while (regex_next(search))
        scratch_append_element(out, regex_group(search, group));
    return scratch_finish_nested(search->call);
}

static struct value replace_all(struct regex_search *search)
{
    struct buffer *out = scratch_begin();
    const char *subject = search->subject.data;
    const char *copied = subject;
    while (regex_next(search)) {
        scratch_append(out, text_between(copied, subject + search->offsets[0]));
        scratch_append(out, call_text(search->call, 2));
        copied = subject + search->offsets[1];
    }
    scratch_append(out, text_between(copied, text_end(search->subject)));
    return scratch_finish(search->call, VALUE_STRING);
}

static struct value answer(struct regex_search *search)
{
    switch (call_variant(search->call)) {
    case TEST:
        return value_boolean(regex_next(search));
    case COUNT:
        return count_matches(search);
    case POSITION:
        return find_position(search);
    case EXTRACT:
        return extract_first(search);
    case EXTRACT_ALL:
        return extract_all(search);
    default:
        return replace_all(search);
    }
}

static struct value apply_regexp(const struct call *call)
{
    struct regex *for_this_row = NULL;
    if (!call->node->prepared &&
        !(for_this_row = regex_new_java(call_text(call, 1), false, call->error)))
        return call_fail(call, "%s", call->error->text);
    struct regex_search search = {
        .call = call,
        .regex = for_this_row ? for_this_row : call->node->prepared,
        .subject = call_text(call, 0),
    };
    struct value result = answer(&search);
    if (for_this_row)
        regex_free(for_this_row);
    return search.failed ? value_error() : result;
}

static bool prepare_regexp(struct node *node, struct expr_scope *scope, struct error *error)
{
    if (!node_has_constant(node, 1))
        return true;
    struct regex *regex = regex_new_java(value_text(node->operands[1].constant), true, error);
    if (regex)
        expr_scope_own(scope, regex_free, regex);
    node->prepared = regex;
    return regex != NULL;
}

const struct function regex_functions[] = {
    {"regexp", "ss", apply_regexp, .prepare = prepare_regexp, .variant = TEST},
    {"regexp_count", "ss", apply_regexp, .prepare = prepare_regexp, .variant = COUNT},
    {"regexp_instr", "ss", apply_regexp, .prepare = prepare_regexp, .variant = POSITION},
    {"regexp_substr", "ss", apply_regexp, .prepare = prepare_regexp, .variant = EXTRACT},
    {"regexp_extract", "ss|i", apply_regexp, .prepare = prepare_regexp, .variant = EXTRACT},
    {"regexp_extract_all", "ss|i", apply_regexp, .prepare = prepare_regexp, .variant = EXTRACT_ALL},
    {"regexp_replace", "sss", apply_regexp, .prepare = prepare_regexp, .variant = REPLACE},
    {0},
};
