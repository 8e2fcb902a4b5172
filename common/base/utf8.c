#include "base/utf8.h"

static const uint32_t smallest_code_of_size[] = {0, 0, 0x80, 0x800, 0x10000};

size_t utf8_decode(struct text text, uint32_t *code)
{
    if (text.size == 0)
        return 0;
    uint32_t lead = (unsigned char)text.data[0];
    if (lead < 0x80) {
        *code = lead;
        return 1;
    }
    size_t size = (size_t)__builtin_clz(~(lead << 24));
    if (size < 2 || size > UTF8_MAX_SIZE || size > text.size)
        return 0;

    uint32_t result = lead & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if (!utf8_is_continuation(text.data[i]))
            return 0;
        result = result << 6 | (text.data[i] & 0x3F);
    }
    bool is_surrogate = result >= 0xD800 && result <= 0xDFFF;
    if (result < smallest_code_of_size[size] || result > 0x10FFFF || is_surrogate)
        return 0;
    *code = result;
    return size;
}

char *utf8_encode(char *to, uint32_t code)
{
    if (code < 0x80) {
        *to = (char)code;
        return to + 1;
    }
    size_t size = 2;
    while (size < UTF8_MAX_SIZE && code >= smallest_code_of_size[size + 1])
        size++;
    for (size_t i = size - 1; i > 0; i--) {
        to[i] = (char)(0x80 | (code & 0x3F));
        code >>= 6;
    }
    to[0] = (char)((0xFF00U >> size) | code);
    return to + size;
}

size_t utf8_valid_size(struct text text)
{
    const char *at = text.data;
    const char *end = text_end(text);
    while (at < end) {
        uint32_t code;
        bool is_ascii_word = end - at >= 8 && !(text_load_word(at) & 0x8080808080808080);
        size_t size = is_ascii_word ? 8 : utf8_decode(text_between(at, end), &code);
        if (size == 0)
            break;
        at += size;
    }
    return (size_t)(at - text.data);
}
