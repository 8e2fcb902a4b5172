#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/utf8.h"

/* Arguments may point into the error itself, so the text is built beside it. */
static __attribute__((format(printf, 1, 0))) struct error formatted(const char *format,
                                                                    va_list arguments)
{
    struct error result;
    vsnprintf(result.text, sizeof result.text, format, arguments);
    return result;
}

bool error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *error = formatted(format, arguments);
    va_end(arguments);
    return false;
}

bool error_prefix(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error prefix = formatted(format, arguments);
    va_end(arguments);
    return error_set(error, "%s%s", prefix.text, error->text);
}

bool error_suffix(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error suffix = formatted(format, arguments);
    va_end(arguments);
    return error_set(error, "%s%s", error->text, suffix.text);
}

bool error_set_system(struct error *error, const char *format, ...)
{
    const char *cause = strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    struct error action = formatted(format, arguments);
    va_end(arguments);
    return error_set(error, "%s: %s", action.text, cause);
}

struct excerpt error_excerpt(struct text text)
{
    struct excerpt excerpt = {0};
    size_t size = text.size;
    if (size > sizeof excerpt.text - sizeof "...") {
        size = sizeof excerpt.text - sizeof "...";
        while (size && utf8_is_continuation(text.data[size]))
            size--;
        memcpy(excerpt.text + size, "...", sizeof "...");
    }
    for (size_t i = 0; i < size; i++)
        excerpt.text[i] = (char)(text.data[i] ? text.data[i] : '?');
    return excerpt;
}
