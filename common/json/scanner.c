#include "json/scanner.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "json/habits.h"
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
    free(scanner);
}

static const char *scan_object(struct scanner *scanner, const char *at, struct member *parent,
                               unsigned depth);
static const char *scan_rarer_value(struct scanner *scanner, const char *at, struct member *member,
                                    unsigned depth);

static ALWAYS_INLINE const char *scan_inner_object(struct scanner *scanner, const char *at,
                                                   struct member *member, unsigned depth)
{
    if (UNLIKELY(depth == VALUE_MAX_DEPTH))
        return fail(scanner, at, too_deep);
    const char *end = scan_object(scanner, at, member->original, depth + 1);
    if (end)
        put(member->target, VALUE_OBJECT, at, end);
    return end;
}

static ALWAYS_INLINE const char *scan_value(struct scanner *scanner, struct json_stops stops,
                                            const char *at, struct member *member, unsigned depth)
{
    if (LIKELY(*at == '"'))
        return scan_string(scanner, stops, at, member->target);
    if (text_is_digit(*at))
        return scan_number(scanner, at, at, member->target);
    if (*at == '{')
        return scan_inner_object(scanner, at, member, depth);
    return scan_rarer_value(scanner, at, member, depth);
}

static const char *scan_array(struct scanner *scanner, const char *at, struct member *array,
                              unsigned depth)
{
    struct member *elements = layout_elements(&scanner->layout, array);
    at = skip_space(scanner, at + 1);
    if (*at == ']')
        return at + 1;
    for (;;) {
        at = scan_value(scanner, scanner->stops, at, elements, depth);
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
    const char *end = scan_array(scanner, at, member->original, depth + 1);
    if (end)
        put(member->target, VALUE_ARRAY, at, end);
    return end;
}

static NEVER_INLINE const char *scan_rarer_value(struct scanner *scanner, const char *at,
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

/* Reads a name the long way, up to its value. */
static NEVER_INLINE const char *scan_head(struct scanner *scanner, const char *start,
                                          struct member *parent, struct member **member)
{
    const char *at = skip_space(scanner, start);
    if (*at != '"')
        return fail(scanner, at, "expected a name in double quotes");
    struct value name;
    at = scan_string(scanner, scanner->stops, at, &name);
    if (!at)
        return NULL;
    at = skip_space(scanner, at);
    if (*at != ':')
        return fail(scanner, at, "expected ':'");
    at = skip_space(scanner, at + 1);
    *member = layout_learn(&scanner->layout, parent, name, text_between(start, at));
    return at;
}

struct head {
    struct member *member;
    const char *value; /* where that starts; NULL after a problem */
};

/* For a member that was not the one guessed. It corrects the guess. */
static ALWAYS_INLINE struct head find_head(struct scanner *scanner, const char *at,
                                           struct member *parent, struct member **guess)
{
    /* If a name starts here, after a space or not, this stop is its end. */
    const char *name = at + (*at == ' ');
    const char *name_end = LIKELY(*name == '"') ? json_next_stop(scanner->stops, name + 1) : at;
    struct member **recent = layout_recent(&scanner->layout, parent, text_between(at, name_end));
    struct member *member = *recent;
    const char *value = at + member->head_size;
    if (UNLIKELY(member->parent != parent || !layout_head_matches(member, at))) {
        value = scan_head(scanner, at, parent, recent);
        member = *recent;
    }
    /* The stranger stands in many objects, so a guess kept there could name another's member. */
    if (value && guess != &scanner->layout.stranger.next)
        *guess = member;
    return (struct head){member, value};
}

/* Of repeated names the last counts, with all that is below it. */
static ALWAYS_INLINE void forget_earlier(const struct member *member)
{
    if (member->wanted_child && UNLIKELY(member->target->type != VALUE_NULL))
        layout_clear_below(member);
}

static const char *scan_object(struct scanner *scanner, const char *at, struct member *parent,
                               unsigned depth)
{
    const struct json_stops stops = scanner->stops;
    struct member **guess = &parent->first;
    do {
        at++;
        struct member *member = *guess;
        bool starts_right = layout_head_starts(member, at);
        if (LIKELY(starts_right && !member->needs_care)) {
            at += member->head_size;
        } else if (starts_right && layout_head_ends(member, at)) {
            at += member->head_size;
            forget_earlier(member);
        } else if (UNLIKELY(at[*at == ' '] != '"') && guess == &parent->first &&
                   *skip_space(scanner, at) == '}') {
            return skip_space(scanner, at) + 1;
        } else {
            struct head head = find_head(scanner, at, parent, guess);
            if (!head.value)
                return NULL;
            member = head.member;
            at = head.value;
            forget_earlier(member);
        }
        at = scan_value(scanner, stops, at, member, depth);
        if (UNLIKELY(!at))
            return NULL;
        guess = &member->next;
        if (LIKELY(*at == ','))
            continue;
        if (UNLIKELY(*at != '}'))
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
                                                struct member *member)
{
    forget_earlier(member);
    return scan_value(scanner, scanner->stops, at, member, 1);
}

/* Gives NULL for any row that it cannot take, valid or not. */
static ALWAYS_INLINE const char *take_shortcut(struct scanner *scanner, const char *at)
{
    const struct json_stops stops = scanner->stops;
    for (const struct shortcut_step *step = scanner->shortcut.steps;; step++) {
        if (UNLIKELY(!shortcut_step_matches(step, at)))
            return NULL;
        at += step->size;
        if (LIKELY(step->sequel == SEQUEL_STRING)) {
            /* The next step's bytes start with the quote, so they fail at any other stop. */
            const char *end = json_next_stop(stops, at);
            put(step->target, VALUE_PLAIN, at, end);
            at = end;
            continue;
        }
        if (step->sequel == SEQUEL_END)
            return surely(at);
        if (step->sequel == SEQUEL_MORE_BYTES)
            continue;
        if (step->sequel == SEQUEL_NUMBER && LIKELY(text_is_digit(*at)))
            at = scan_number(scanner, at, at, step->target);
        else
            at = scan_any_member(scanner, at, step->member);
        if (UNLIKELY(!at))
            return NULL;
    }
}

static NEVER_INLINE const char *scan_row_in_full(struct scanner *scanner, const char *start)
{
    clear_slots(scanner);
    const char *end = scan_object(scanner, start, &scanner->layout.root, 1);
    if (end)
        shortcut_note_miss(&scanner->shortcut, &scanner->layout, text_between(start, end));
    return end;
}

/* For an object at the top. */
static ALWAYS_INLINE const char *scan_row(struct scanner *scanner, const char *start)
{
    if (scanner->shortcut.credit > 0) {
        clear_slots(scanner);
        const char *end = take_shortcut(scanner, start);
        if (LIKELY(end)) {
            shortcut_note_hit(&scanner->shortcut);
            return end;
        }
    }
    return scan_row_in_full(scanner, start);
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
    const char *cause = habits_explain(start, at);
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
        put(root->target, VALUE_OBJECT, start, end);
    }
    end = check_utf8(scanner, index, start, end);
    if (end && end != text_end(text) && text_trim(text_between(end, text_end(text))).size)
        end = fail(scanner, end, "more text follows the value");
    if (end)
        return *root->target;
    explain(scanner, text.data, error);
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
