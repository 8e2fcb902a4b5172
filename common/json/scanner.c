#include "json/scanner.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "json/aliases.h"
#include "json/syntax_hints.h"
#include "json/tokens.h"

static const char too_deep[] = "nesting is deeper than the limit of 256";

struct scanner *scanner_new(const struct fields *fields)
{
    struct scanner *scanner = memory_new(sizeof *scanner);
    layout_init(&scanner->layout, fields);
    return scanner;
}

void scanner_free(struct scanner *scanner)
{
    if (!scanner)
        return;
    buffer_release(&scanner->loaded.stops);
    buffer_release(&scanner->spare.stops);
    layout_release(&scanner->layout);
    shape_cache_release(&scanner->shape_cache);
    free(scanner);
}

static const char *scan_object(struct scanner *scanner, const char *at, struct member *parent,
                               unsigned depth);
static const char *scan_rare_value(struct scanner *scanner, const char *at, struct member *member,
                                   unsigned depth);

static ALWAYS_INLINE const char *scan_inner_object(struct scanner *scanner, const char *at,
                                                   struct member *member, unsigned depth)
{
    if (UNLIKELY(depth == VALUE_MAX_DEPTH))
        return fail(scanner, at, too_deep);
    const char *end = scan_object(scanner, at, member, depth + 1);
    if (end)
        set_value(member->target, VALUE_OBJECT, at, end);
    return end;
}

static ALWAYS_INLINE const char *scan_value(struct scanner *scanner, struct json_stops stops,
                                            const char *at, struct member *member, unsigned depth)
{
    if (LIKELY(*at == '"'))
        return scan_string_body(scanner, stops, at + 1, member->target);
    if (text_is_digit(*at))
        return scan_number(scanner, at, at, member->target);
    if (*at == '{')
        return scan_inner_object(scanner, at, member, depth);
    return scan_rare_value(scanner, at, member, depth);
}

static const char *scan_array(struct scanner *scanner, const char *at, unsigned depth)
{
    at = skip_space(scanner, at + 1);
    if (*at == ']')
        return at + 1;
    for (;;) {
        at = scan_value(scanner, scanner->stops, at, &scanner->layout.untracked, depth);
        if (UNLIKELY(!at))
            return NULL;
        if (*at != ',' && *at != ']')
            at = skip_space(scanner, at);
        if (*at == ']')
            return at + 1;
        if (UNLIKELY(*at != ','))
            return fail(scanner, at, "expected ',' or ']'");
        at += at[1] == ' ' ? 2 : 1;
    }
}

static const char *scan_inner_array(struct scanner *scanner, const char *at, struct member *member,
                                    unsigned depth)
{
    if (UNLIKELY(depth == VALUE_MAX_DEPTH))
        return fail(scanner, at, too_deep);
    const char *end = scan_array(scanner, at, depth + 1);
    if (end)
        set_value(member->target, VALUE_ARRAY, at, end);
    return end;
}

static NEVER_INLINE const char *scan_rare_value(struct scanner *scanner, const char *at,
                                                struct member *member, unsigned depth)
{
    switch (*at) {
    case '[':
        return scan_inner_array(scanner, at, member, depth);
    case 'n':
        *member->target = (struct value){.size = SCANNER_NULL_SIZE, .type = VALUE_NULL};
        return scan_word(scanner, at, TEXT("null"));
    case 't':
        *member->target = value_boolean(true);
        return scan_word(scanner, at, TEXT("true"));
    case 'f':
        *member->target = value_boolean(false);
        return scan_word(scanner, at, TEXT("false"));
    case '-':
        if (!text_is_digit(at[1]))
            return fail(scanner, at + 1, "expected a digit");
        return scan_number(scanner, at, at + 1, member->target);
    default: {
        const char *value = skip_space(scanner, at);
        if (value == at)
            return fail(scanner, at, "expected a value");
        return scan_value(scanner, scanner->stops, value, member, depth);
    }
    }
}

/* Of repeated names the last counts, with all that is below it. */
static ALWAYS_INLINE void clear_if_repeated(const struct member *member)
{
    if (member->wanted_child && UNLIKELY(member->target->type != VALUE_NULL))
        layout_clear_below(member);
}

/* Gives the position of the token, if that comes next after any space. */
static ALWAYS_INLINE const char *expect(struct scanner *scanner, const char *at, char token,
                                        const char *problem)
{
    if (LIKELY(*at == token))
        return assume_not_null(at);
    if (*at == ' ' && at[1] == token)
        return assume_not_null(at + 1);
    at = skip_space(scanner, at);
    return *at == token ? assume_not_null(at) : fail(scanner, at, problem);
}

static ALWAYS_INLINE const char *scan_member(struct scanner *scanner, struct json_stops stops,
                                             const char *at, struct member *parent, unsigned depth)
{
    struct value name;
    if (!(at = expect(scanner, at, '"', "expected a name in double quotes")) ||
        !(at = scan_string_body(scanner, stops, at + 1, &name)) ||
        !(at = expect(scanner, at, ':', "expected ':'")))
        return NULL;
    struct member *member = &scanner->layout.untracked;
    if (layout_may_want(&scanner->layout, parent, name)) {
        member = layout_visit(&scanner->layout, parent, name);
        clear_if_repeated(member);
    }
    if (at[1] == ' ')
        at++;
    return scan_value(scanner, stops, at + 1, member, depth);
}

static const char *scan_object(struct scanner *scanner, const char *at, struct member *parent,
                               unsigned depth)
{
    const struct json_stops stops = scanner->stops;
    if (UNLIKELY(at[1] != '"') && *skip_space(scanner, at + 1) == '}')
        return skip_space(scanner, at + 1) + 1;
    do {
        at = scan_member(scanner, stops, at + 1, parent, depth);
        if (UNLIKELY(!at))
            return NULL;
        if (*at != ',' && UNLIKELY(*at != '}'))
            at = skip_space(scanner, at);
    } while (*at == ',');
    return LIKELY(*at == '}') ? at + 1 : fail(scanner, at, "expected ',' or '}'");
}

void scanner_load(struct scanner *scanner, struct text block)
{
    json_index_build(&scanner->loaded, block);
}

/* Four at a time, which for most tools is one round. */
static ALWAYS_INLINE void clear_slots(struct scanner *scanner)
{
    struct value *value = scanner->layout.values;
    const struct value *end = value + scanner->layout.slot_count;
    do {
        memset(value, 0, LAYOUT_SLOT_STEP * sizeof *value);
        value += LAYOUT_SLOT_STEP;
    } while (UNLIKELY(value < end));
}

static NEVER_INLINE const char *scan_any_member(struct scanner *scanner, const char *at,
                                                const struct shape_transition *transition)
{
    clear_if_repeated(transition->member);
    return scan_value(scanner, scanner->stops, at, transition->member, transition->depth);
}

static ALWAYS_INLINE const char *run_rare_action(struct scanner *scanner, const char *at,
                                                 const struct shape_transition *transition)
{
    if (transition->action == SHAPE_ANY)
        return scan_any_member(scanner, at, transition);
    struct value *target = transition->target;
    if (transition->action == SHAPE_CLOSE)
        set_value(target, at[-1] == '}' ? VALUE_OBJECT : VALUE_ARRAY, target->text, at);
    else if (LIKELY(target->type == VALUE_NULL))
        target->text = at;
    else
        return NULL; /* a repeated name */
    return assume_not_null(at);
}

/* Returns NULL on a cache miss, whether or not the row is valid. */
static ALWAYS_INLINE const char *scan_with_cache(struct scanner *scanner, const char *at)
{
    const struct json_stops stops = scanner->stops;
    struct json_window window = json_window_at(stops, at);
    for (const struct shape_transition *transition = scanner->shape_cache.start;;
         transition = transition->next) {
        while (UNLIKELY(!shape_transition_matches(transition, at))) {
            if (!(transition = transition->alternative))
                return NULL;
        }
        at += transition->size;
        if (LIKELY(transition->action == SHAPE_STRING))
            at = scan_string_to(scanner, at, json_next_stop_in(&window, stops, at),
                                transition->target);
        else if (transition->action == SHAPE_FRACTION)
            at = LIKELY(text_is_digit(*at)) ? scan_fraction(scanner, at, transition->target) : NULL;
        else if (transition->action == SHAPE_NUMBER)
            at = LIKELY(text_is_digit(*at)) ? scan_number(scanner, at, at, transition->target)
                                            : NULL;
        else if (transition->action == SHAPE_LONG_STRING)
            at = scan_string_to(scanner, at, json_next_far_stop(stops, at), transition->target);
        else if (transition->action == SHAPE_NULL && LIKELY(transition->target->type == VALUE_NULL))
            transition->target->size = SCANNER_NULL_SIZE;
        else if (transition->action == SHAPE_END)
            return assume_not_null(at);
        else if (transition->action < SHAPE_SKIP)
            at = run_rare_action(scanner, at, transition);
        if (UNLIKELY(!at))
            return NULL;
    }
}

static NEVER_INLINE const char *scan_row_in_full(struct scanner *scanner, const char *start)
{
    clear_slots(scanner);
    const char *end = scan_object(scanner, start, &scanner->layout.root, 1);
    if (end)
        shape_cache_record_miss(&scanner->shape_cache, &scanner->layout, text_between(start, end));
    return end;
}

static ALWAYS_INLINE const char *scan_members(struct scanner *scanner, const char *start)
{
    if (scanner->shape_cache.credit > 0) {
        clear_slots(scanner);
        const char *end = scan_with_cache(scanner, start);
        if (LIKELY(end)) {
            shape_cache_record_hit(&scanner->shape_cache);
            return end;
        }
    }
    return scan_row_in_full(scanner, start);
}

/* For an object at the top. */
static ALWAYS_INLINE const char *scan_row(struct scanner *scanner, const char *start)
{
    const char *end = scan_members(scanner, start);
    if (UNLIKELY(scanner->layout.aliases))
        aliases_apply(&scanner->layout);
    return end;
}

static inline void begin(struct scanner *scanner, const struct json_index *index,
                         bool allows_newlines)
{
    scanner->stops = json_index_stops(index);
    scanner->allows_newlines = allows_newlines;
}

static __attribute__((cold)) void explain(const struct scanner *scanner, const char *start,
                                          struct error *error)
{
    const char *at = scanner->problem_at;
    size_t column = 1;
    for (const char *byte = start; byte < at; byte++)
        column += !utf8_is_continuation(*byte);
    if (scanner->problem == too_deep)
        error_set(error, "%s", too_deep);
    else
        error_set(error, "invalid JSON at %s %zu: %s",
                  scanner->allows_newlines ? "character" : "column", column, scanner->problem);
    const char *cause = syntax_hints_explain(start, at);
    if (cause)
        error_suffix(error, "; %s", cause);
}

/* Only a block that failed the check as a whole is looked at row by row. */
static inline const char *check_utf8(struct scanner *scanner, const struct json_index *index,
                                     const char *start, const char *end)
{
    if (LIKELY(index->is_utf8) || !end)
        return end;
    const char *valid_end = start + utf8_valid_size(text_between(start, end));
    return valid_end == end ? end : fail(scanner, valid_end, "the text is not UTF-8");
}

const char *scanner_scan_line(struct scanner *scanner, const char *start, struct error *error)
{
    begin(scanner, &scanner->loaded, false);
    const char *end = LIKELY(*start == '{') ? scan_row(scanner, start)
                                            : fail(scanner, start, "expected an object");
    end = check_utf8(scanner, &scanner->loaded, start, end);
    if (UNLIKELY(!end))
        explain(scanner, start, error);
    return end;
}

struct value scanner_scan_document(struct scanner *scanner, struct text text, struct error *error)
{
    struct json_index *index = &scanner->loaded;
    if ((uintptr_t)text.data - (uintptr_t)index->block.data >= index->block.size) {
        index = &scanner->spare;
        json_index_build(index, text);
    }
    begin(scanner, index, true);
    const char *start = skip_space(scanner, text.data);
    scanner->spanned_lines = false;
    struct member *root = &scanner->layout.root;
    const char *end;
    if (*start != '{') {
        clear_slots(scanner);
        end = scan_value(scanner, scanner->stops, start, root, 0);
    } else if ((end = scan_row(scanner, start))) {
        set_value(root->target, VALUE_OBJECT, start, end);
    }
    end = check_utf8(scanner, index, start, end);
    if (end && end != text_end(text) && text_trim(text_between(end, text_end(text))).size)
        end = fail(scanner, end, "more text follows the value");
    if (end)
        return *root->target;
    explain(scanner, text.data, error);
    if (memchr(text.data, '\0', text.size))
        error_suffix(error, "; it has NUL bytes, so it is binary data, such as Avro or Protobuf");
    return value_error();
}

bool scanner_is_numeral(struct text text)
{
    struct scanner unread; /* takes the problem, if there is one */
    const char *digits = text.data + (text.data[0] == '-');
    struct value numeral;
    return text_is_digit(*digits) &&
           scan_number(&unread, text.data, digits, &numeral) == text_end(text);
}

const struct value *scanner_values(const struct scanner *scanner)
{
    return scanner->layout.values;
}

struct value *scanner_values_to_fill(struct scanner *scanner)
{
    for (size_t slot = 0; slot < scanner->layout.slot_count; slot++)
        scanner->layout.wanted[slot]->was_seen = true;
    return scanner->layout.values;
}

bool scanner_has_seen(const struct scanner *scanner, size_t slot)
{
    return scanner->layout.wanted[slot]->was_seen;
}

struct text scanner_nearest_name(const struct scanner *scanner, size_t slot)
{
    return scanner->layout.wanted[slot]->nearest_name;
}

bool scanner_spanned_lines(const struct scanner *scanner)
{
    return scanner->spanned_lines;
}
