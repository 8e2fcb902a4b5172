#include "stream/watermark.h"

#include "stream/line.h"
#include "value/temporal.h"

bool watermark_parse(struct text argument, int64_t *watermark_us, struct error *error)
{
    struct value time = temporal_parse(argument);
    if (time.type == VALUE_ERROR)
        return error_set(error, "a !watermark line needs a time, not '%s'",
                         error_excerpt(argument).text);
    *watermark_us = temporal_wall_us(time);
    return true;
}

void watermark_write(struct buffer *out, int64_t watermark_us)
{
    char time[TEMPORAL_MAX_TEXT_SIZE + TEXT_PADDING];
    char *end = temporal_print(time, temporal_value(VALUE_TIMESTAMP, watermark_us));
    line_write_control(out, CONTROL_WATERMARK, text_between(time, end));
}
