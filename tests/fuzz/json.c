/*
 * The record scanner. One with vector code, which learns from the rows of a block, must give the
 * same answers as a portable one that sees each row alone.
 */
#include <assert.h>

#include "harness.h"
#include "value/key.h"
#include "json/index.h"

static void name_fields(struct fields *fields)
{
    fields_add(fields, FIELDS_TOP_LEVEL, TEXT("k"));
    fields_add(fields, FIELDS_TOP_LEVEL, TEXT("v"));
    fields_add(fields, FIELDS_TOP_LEVEL, TEXT("a name that is longer than two words"));
    int object = fields_add(fields, FIELDS_TOP_LEVEL, TEXT("o"));
    fields_add(fields, fields_add(fields, object, TEXT("o")), TEXT("v"));
    fields_add(fields, object, TEXT("k"));
}

static void check_same_values(const struct value *a, const struct value *b, size_t count)
{
    for (size_t slot = 0; slot < count; slot++) {
        assert(a[slot].type == b[slot].type);
        assert(scanner_was_present(a[slot]) == scanner_was_present(b[slot]));
        if (a[slot].type == VALUE_BOOLEAN)
            assert(a[slot].integer == b[slot].integer);
        else if (a[slot].type != VALUE_NULL)
            assert(text_equal(value_text(a[slot]), value_text(b[slot])));
        assert(key_compare_values(a[slot], b[slot]) == 0);
    }
}

static void check_row(struct scanner *practised, const struct fields *fields, struct text line)
{
    struct error error;
    json_index_choose(false);
    const char *end = scanner_scan_line(practised, line.data, &error);

    struct buffer copy = {0};
    buffer_append(&copy, line);
    buffer_append_byte(&copy, '\n');
    json_index_choose(true);
    struct scanner *fresh = scanner_new(fields);
    scanner_load(fresh, buffer_text(&copy));
    const char *fresh_end = scanner_scan_line(fresh, copy.data, &error);
    /* Bad UTF-8 after the object is for the caller to refuse, and may be noticed or not. */
    if (end == text_end(line) || fresh_end == copy.data + line.size) {
        assert(end && fresh_end && end - line.data == fresh_end - copy.data);
        check_same_values(scanner_values(practised), scanner_values(fresh), fields->count);
        copy.data[line.size] = '\0';
        struct value row =
            scanner_scan_document(fresh, (struct text){copy.data, line.size}, &error);
        assert(row.type == VALUE_OBJECT);
        check_same_values(scanner_values(practised), scanner_values(fresh), fields->count);
    }
    scanner_free(fresh);
    buffer_release(&copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fields fields = {0};
    name_fields(&fields);
    struct buffer block = {0};
    buffer_append(&block, (struct text){(const char *)data, size});
    buffer_append_byte(&block, '\n');

    json_index_choose(false);
    struct scanner *scanner = scanner_new(&fields);
    scanner_load(scanner, buffer_text(&block));
    for (struct text rest = buffer_text(&block); rest.size;)
        check_row(scanner, &fields, harness_cut(&rest, '\n'));

    struct error error;
    block.data[--block.size] = '\0';
    scanner_load(scanner, buffer_text(&block));
    scanner_scan_document(scanner, buffer_text(&block), &error);

    scanner_free(scanner);
    buffer_release(&block);
    fields_release(&fields);
    return 0;
}
