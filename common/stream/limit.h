/* Ends a source of messages early: after so many of them, or after so long. */
#pragma once

#include "stream/source.h"

enum {
    LIMIT_NONE = -1
};

/* Takes over the source. In a file, a pair counts as one message and a control line as none. */
struct source *limit_new(struct source *source, int64_t count, int64_t duration_ms);
