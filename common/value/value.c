#include "value/value.h"

#include <math.h>

#include "base/utf8.h"
#include "value/number/number.h"
#include "value/time/temporal.h"

enum {
    REPLACEMENT_CHARACTER = 0xFFFD,
    UNICODE_ESCAPE_SIZE = 6
};

/* The letters that may follow a backslash, and what each stands for. */
static const char escape_letters[] = "\"\\bfnrt";
static const char escaped_bytes[] = "\"\\\b\f\n\r\t";

static uint32_t read_hex4(const char *at)
{
    uint32_t code = 0;
    for (int i = 0; i < 4; i++)
        code =
            code * 16 + (uint32_t)(text_is_digit(at[i]) ? at[i] - '0' : (at[i] | 0x20) - 'a' + 10);
    return code;
}

/* Reads \uXXXX, or two of them for a surrogate pair. Half a pair is no character. */
static const char *read_unicode_escape(const char *at, const char *end, uint32_t *code)
{
    *code = read_hex4(at + 2);
    at += UNICODE_ESCAPE_SIZE;
    if (*code < 0xD800 || *code > 0xDFFF)
        return at;
    if (*code < 0xDC00 && text_starts_with(text_between(at, end), TEXT("\\u"))) {
        uint32_t low = read_hex4(at + 2);
        if (low >= 0xDC00 && low <= 0xDFFF) {
            *code = 0x10000 + ((*code - 0xD800) << 10) + (low - 0xDC00);
            return at + UNICODE_ESCAPE_SIZE;
        }
    }
    *code = REPLACEMENT_CHARACTER;
    return at;
}

char *value_unescape(char *to, struct text escaped)
{
    const char *end = text_end(escaped);
    for (const char *at = escaped.data; at < end;) {
        if (*at != '\\') {
            *to++ = *at++;
        } else if (at[1] == 'u') {
            uint32_t code;
            at = read_unicode_escape(at, end, &code);
            to = utf8_encode(to, code);
        } else {
            const char *letter = strchr(escape_letters, at[1]);
            *to++ = (char)(letter ? escaped_bytes[letter - escape_letters] : at[1]);
            at += 2;
        }
    }
    return to;
}

static NEVER_INLINE char *put_control(char *to, char byte)
{
    const char *known = byte ? strchr(escaped_bytes, byte) : NULL;
    *to++ = '\\';
    if (known) {
        *to++ = escape_letters[known - escaped_bytes];
        return to;
    }
    to = stpcpy(to, byte < 0x10 ? "u000" : "u001");
    *to++ = "0123456789ABCDEF"[byte & 0xF];
    return to;
}

static char *put_escaped(char *to, char byte)
{
    if (UNLIKELY((unsigned char)byte < 0x20))
        return put_control(to, byte);
    /* Without a branch, since the quotes of JSON text come every few bytes. */
    *to = '\\';
    to += byte == '"' || byte == '\\';
    *to = byte;
    return to + 1;
}

static void write_escaped(struct buffer *out, struct text text)
{
    enum {
        WORD_SIZE = sizeof(uint64_t)
    };
    const char *end = text_end(text);
    for (const char *at = text.data; at < end;) {
        const char *run = at;
        while (end - at >= WORD_SIZE && !value_special_bytes(text_load_word(at)))
            at += WORD_SIZE;
        if (at > run)
            buffer_append(out, text_between(run, at));
        const char *word_end = end - at < WORD_SIZE ? end : at + WORD_SIZE;
        char *to = buffer_reserve(out, (size_t)WORD_SIZE * UNICODE_ESCAPE_SIZE);
        while (at < word_end)
            to = put_escaped(to, *at++);
        buffer_commit(out, to);
    }
}

void value_write_string(struct buffer *out, struct text text)
{
    buffer_append_byte(out, '"');
    while (text.size) {
        size_t valid = utf8_valid_size(text);
        write_escaped(out, (struct text){text.data, valid});
        if (valid == text.size)
            break;
        buffer_commit(out, utf8_encode(buffer_reserve(out, UTF8_MAX_SIZE), REPLACEMENT_CHARACTER));
        text = text_between(text.data + valid + 1, text_end(text));
    }
    buffer_append_byte(out, '"');
}

/* JSON has no NaN or infinity; like Flink, we write them as strings. */
static void write_double(struct buffer *out, double real)
{
    if (isfinite(real))
        buffer_commit(out, number_print_double(buffer_reserve(out, NUMBER_MAX_DOUBLE_SIZE), real));
    else if (isnan(real))
        buffer_append(out, TEXT("\"NaN\""));
    else
        buffer_append(out, real > 0 ? TEXT("\"Infinity\"") : TEXT("\"-Infinity\""));
}

static void write_quoted(struct buffer *out, struct value value)
{
    buffer_append_byte(out, '"');
    if (value.type == VALUE_STRING)
        write_escaped(out, value_text(value));
    else if (value_is_string(value))
        buffer_append(out, value_text(value));
    else
        buffer_commit(out, temporal_print(buffer_reserve(out, TEMPORAL_MAX_TEXT_SIZE), value));
    buffer_append_byte(out, '"');
}

void value_write(struct buffer *out, struct value value)
{
    if (value_is_string(value) || value_is_temporal(value))
        write_quoted(out, value);
    else if (value.type == VALUE_NUMERAL || value_is_nested(value))
        buffer_append(out, value_text(value));
    else if (value.type == VALUE_DECIMAL)
        buffer_commit(out, decimal_print(buffer_reserve(out, DECIMAL_MAX_TEXT_SIZE), value));
    else if (value.type == VALUE_DOUBLE)
        write_double(out, value.real);
    else if (value.type == VALUE_BOOLEAN)
        buffer_append(out, value.integer ? TEXT("true") : TEXT("false"));
    else
        buffer_append(out, TEXT("null"));
}

struct excerpt value_excerpt(struct value value)
{
    struct buffer json = {0};
    value_write(&json, value);
    struct excerpt excerpt = error_excerpt(buffer_text(&json));
    buffer_release(&json);
    return excerpt;
}
