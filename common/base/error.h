/* The message that goes with a failure. Library code fills it in; `runtime` prints it. */
#pragma once

#include "base/compiler.h"
#include "base/text.h"

struct error {
    char text[1024];
};

/* These return false, so that `return error_set(...)` ends a failing function. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);
bool error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);
bool error_suffix(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* Ends the message with a colon and the meaning of errno. */
bool error_set_system(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* The start of some input, short enough to quote: error_set(e, "%s", error_excerpt(t).text). */
struct excerpt {
    char text[88];
};

struct excerpt error_excerpt(struct text text);
