/* `!watermark TIME`: a promise that no earlier row will follow. TIME is on the wall clock. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Reads the padded argument of the line, as microseconds. */
bool watermark_parse(struct text argument, int64_t *watermark_us, struct error *error);
void watermark_write(struct buffer *out, int64_t watermark_us);
