#include "stream/extent.h"

#include <stddef.h>

void extent_init(struct extent *extent, size_t own_indent, bool is_element)
{
    memset(extent, 0, offsetof(struct extent, closers));
    extent->own_indent = own_indent;
    extent->is_element = is_element;
}

static void mark_broken(struct extent *extent)
{
    extent->is_broken = true;
    extent->is_in_string = false;
    extent->ends_with_line = extent->newline == 0;
}

static bool expects_value(const struct extent *extent)
{
    return extent->previous == ':' || extent->previous == '[' ||
           (extent->previous == ',' && extent->closers[extent->depth - 1] == ']');
}

static void start_line(struct extent *extent, char first, size_t offset)
{
    extent->is_at_line_start = false;
    size_t indent = offset - extent->newline - 1;
    if (indent > extent->own_indent || strchr("\"}],:", first))
        return;
    if (!extent->stray)
        extent->stray = extent->newline;
    if (!extent->is_broken && !expects_value(extent))
        mark_broken(extent);
}

static void take_string_byte(struct extent *extent, char byte)
{
    if (extent->is_escaped)
        extent->is_escaped = false;
    else if (byte == '\\')
        extent->is_escaped = true;
    else if (byte == '"')
        extent->is_in_string = false;
}

/* Returns whether the byte closes the document. */
static bool take_structure_byte(struct extent *extent, char byte)
{
    extent->previous = byte;
    if (byte == '"') {
        extent->is_in_string = true;
    } else if (byte == '{' || byte == '[') {
        if (extent->depth == VALUE_MAX_DEPTH)
            mark_broken(extent);
        else
            extent->closers[extent->depth++] = byte == '{' ? '}' : ']';
    } else if (byte == '}' || byte == ']') {
        if (extent->depth == 0 || extent->closers[extent->depth - 1] != byte)
            mark_broken(extent);
        else
            return --extent->depth == 0;
    }
    return false;
}

/* Returns the document's size if this byte settles it, and otherwise 0. */
static size_t take_byte(struct extent *extent, char byte, size_t offset)
{
    if (byte == '\n') {
        if (extent->is_in_string)
            mark_broken(extent);
        if (extent->ends_with_line || extent->depth == 0)
            return offset;
        extent->newline = offset;
        extent->is_at_line_start = true;
    } else if (extent->is_in_string) {
        take_string_byte(extent, byte);
    } else if (!text_is_space(byte)) {
        if (extent->is_at_line_start)
            start_line(extent, byte, offset);
        if (extent->is_broken)
            return extent->stray;
        if (extent->has_closed) {
            extent->ends_with_line = true;
            return byte == '{' ? offset : 0;
        }
        if (extent->depth == 0 && offset && (byte == ',' || byte == ']'))
            return offset;
        extent->has_closed = take_structure_byte(extent, byte);
        if (extent->has_closed && (extent->is_element || extent->newline))
            return offset + 1;
    }
    return 0;
}

/* Moves over the ordinary bytes of a string, a word at a time. */
static size_t skip_in_string(struct text text, size_t offset)
{
    for (; offset + sizeof(uint64_t) < text.size; offset += sizeof(uint64_t)) {
        uint64_t specials = value_special_bytes(text_load_word(text.data + offset));
        if (specials)
            return offset + (size_t)__builtin_ctzll(specials) / 8;
    }
    return offset;
}

size_t extent_find(struct extent *extent, struct text text, bool is_all_there_is)
{
    if (!extent->is_element && text.data[0] != '{' && text.data[0] != '[')
        extent->ends_with_line = true;

    for (; extent->scanned < text.size && !extent->ends_with_line; extent->scanned++) {
        if (extent->is_in_string && !extent->is_escaped)
            extent->scanned = skip_in_string(text, extent->scanned);
        size_t size = take_byte(extent, text.data[extent->scanned], extent->scanned);
        if (size)
            return size;
    }
    const char *newline = memchr(text.data + extent->scanned, '\n', text.size - extent->scanned);
    if (newline)
        return (size_t)(newline - text.data);
    extent->scanned = text.size;

    if (!is_all_there_is)
        return 0;
    extent->is_broken |= extent->depth > 0;
    return extent->stray ? extent->stray : text.size;
}
