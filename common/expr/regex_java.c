/* Flink's patterns are Java's, which spell a few things in their own way. */
#include "expr/characters.h"
#include "expr/regex.h"
#include "expr/scratch.h"

/* Java's \p{Alpha} is PCRE2's [:alpha:]. Returns no text for any other property. */
static struct text posix_class(struct text property)
{
    static const char *const names[] = {"alnum", "alpha", "ascii", "blank", "cntrl",
                                        "digit", "graph", "lower", "print", "punct",
                                        "space", "upper", "xdigit"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_distance(property, text_of(names[i])) == 0)
            return text_of(names[i]);
    }
    return (struct text){0};
}

static void respell_property(struct buffer *out, char letter, struct text name, bool is_in_class)
{
    struct text posix = posix_class(name);
    if (posix.data) {
        buffer_printf(out, "%s[:%s%s:]%s", is_in_class ? "" : "[", letter == 'P' ? "^" : "",
                      posix.data, is_in_class ? "" : "]");
        return;
    }
    if (text_starts_with(name, TEXT("Is")))
        name = characters_after(name, TEXT("Is"));
    buffer_printf(out, "\\%c{%.*s}", letter, (int)name.size, name.data);
}

/* Copies or rewrites the escape that starts the text, and returns its size. */
static size_t respell_escape(struct buffer *out, struct text rest, bool is_in_class)
{
    const size_t longest = sizeof "\\p{IsInscriptional_Parthian}";
    const char *brace = memchr(rest.data, '}', rest.size < longest ? rest.size : longest);
    if (brace && (text_starts_with(rest, TEXT("\\p{")) || text_starts_with(rest, TEXT("\\P{")))) {
        respell_property(out, rest.data[1], text_between(rest.data + strlen("\\p{"), brace),
                         is_in_class);
        return (size_t)(brace + 1 - rest.data);
    }
    if (rest.size >= strlen("\\u0000") && rest.data[1] == 'u') {
        buffer_printf(out, "\\x{%.4s}", rest.data + strlen("\\u"));
        return strlen("\\u0000");
    }
    struct text escape = {rest.data, rest.size > 1 ? 2 : 1};
    if (text_starts_with(rest, TEXT("\\Q"))) {
        const char *end = memmem(rest.data, rest.size, "\\E", strlen("\\E"));
        escape = end ? text_between(rest.data, end) : rest;
    }
    buffer_append(out, escape);
    return escape.size;
}

struct regex *regex_new_java(struct text pattern, bool is_reused, struct error *error)
{
    struct buffer *out = scratch_begin();
    bool is_in_class = false;
    for (const char *at = pattern.data; at < text_end(pattern);) {
        if (*at == '\\') {
            at += respell_escape(out, text_between(at, text_end(pattern)), is_in_class);
        } else {
            is_in_class = *at == '[' || (is_in_class && *at != ']');
            buffer_append_byte(out, *at++);
        }
    }
    return regex_new(buffer_text(out), is_reused, error);
}
