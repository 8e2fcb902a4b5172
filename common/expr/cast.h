/* The casts that other functions make of their arguments. */
#pragma once

#include "expr/function.h"

/* Any value but NULL, as a VALUE_PLAIN or VALUE_STRING. Arrays and objects give their JSON. */
struct value cast_to_string(struct value value, struct arena *arena);

/* Any value but NULL. The error reads on from the value's name. */
struct value cast_to_double(const struct call *call, struct value value);

/* Reads true, t, yes, y, 1 and their opposites, in any case. Else gives VALUE_ERROR. */
struct value cast_parse_boolean(struct text text);
