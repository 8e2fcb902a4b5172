/* Walking arrays and objects. Their text must have passed the scanner: nothing is checked here. */
#pragma once

#include "value/value.h"

struct nested_cursor {
    const char *at;
};

/* Starts before the first member or element of the JSON text of an object or array. */
static inline struct nested_cursor nested_open(const char *json)
{
    return (struct nested_cursor){json + 1};
}

/* These return false at the end. A name is a string value. */
bool nested_next_element(struct nested_cursor *cursor, struct value *element);
bool nested_next_member(struct nested_cursor *cursor, struct value *name, struct value *value);

/* The value that valid JSON text, with no space around it, spells. */
struct value nested_parse(struct text json);

/* The JSON text of a value from the scanner or a cursor; strings get their quotes back. */
struct text nested_json(struct value value);

/* NULL where there is no such member, or no object. Of repeated names, the last counts. */
struct value nested_member(struct value object, struct text name, struct arena *arena);

/* Appends the text without the white space between its tokens. */
void nested_write_compact(struct buffer *out, struct text json);
