/*
 * The canonical encoding of values. Equal values have equal bytes, however they were spelled, and
 * memcmp() gives the sort order: NULL, booleans, numbers, strings by bytes, arrays, objects. A time
 * counts as the string that it prints as. No encoding is a prefix of another, so a compound key is
 * its columns one after another.
 */
#pragma once

#include "value/value.h"

/* Appends the encoding. Returns whether key_read() would give back the same spelling. */
bool key_append(struct buffer *key, struct value value);

/* Appends an encoding that sorts in the direction asked for, with NULL at the end asked for. */
void key_append_ordered(struct buffer *key, struct value value, bool descending, bool nulls_first);

/* Reads one column of a padded key, in its canonical spelling, and moves past it. */
struct value key_read(const char **key, struct arena *arena);

/* Compares any two values in the sort order. */
int key_compare_values(struct value a, struct value b);

/* Whether two rows, as valid JSON text, are equal by value. */
bool key_rows_equal(struct text a, struct text b);
