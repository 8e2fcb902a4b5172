#include "generator.h"

#include "base/random.h"
#include "value/value.h"

#define PICK(choices) (choices)[below(COUNT_OF(choices))]

enum {
    MAX_LINES_PER_BLOCK = 40,
    USUAL_DEPTH = 4,
    REGULAR_MEMBERS = 8
};

static struct random generator;

static size_t below(size_t limit)
{
    return random_below(&generator, limit);
}

static bool one_in(size_t odds)
{
    return below(odds) == 0;
}

static void add(struct buffer *out, const char *string)
{
    buffer_append(out, text_of(string));
}

static const char *const names[] = {
    "a",
    "b",
    "id",
    "a.b",
    "b.a",
    "a.b.a",
    "",
    "名字",
    "\\u0061",
    "a_name_of_some_length",
    "a_name_of_some_lengtH",
    "a\\\"",
    "a_name_that_is_too_long_for_the_scanner_to_keep_as_a_head",
};

static void add_space(struct buffer *out, bool has_spaces)
{
    static const char *const spaces[] = {"", "", " ", "  ", "\t", "\r"};
    add(out, has_spaces ? PICK(spaces) : "");
}

static void add_string(struct buffer *out)
{
    static const char *const pieces[] = {
        "x",
        "hello",
        " ",
        "{[,:]}",
        "\x7F",
        "é",
        "李雷",
        "😀",
        "\xED\x9F\xBF",
        "\xF4\x8F\xBF\xBF",
        "\\\"",
        "\\\\",
        "\\/",
        "\\b\\f\\n\\r\\t",
        "\\u00e9",
        "\\u674E",
        "\\ud83d\\uDE00",
        "\\u0000",
        "a run of text that is long enough to cross a whole word of the index's bits",
        "a run of text that ends near the end of the first word",
    };
    add(out, "\"");
    for (size_t count = below(5); count; count--)
        add(out, one_in(2) ? "pv" : PICK(pieces));
    add(out, "\"");
}

static void add_number(struct buffer *out)
{
    static const char *const wholes[] = {"0", "7", "1234567", "12345678", "9007199254740993"};
    static const char *const fractions[] = {"", "", ".5", ".10", ".00000001", ".123456789"};
    static const char *const exponents[] = {"", "", "", "e3", "E-2", "e+010"};
    add(out, one_in(4) ? "-" : "");
    add(out, PICK(wholes));
    add(out, PICK(fractions));
    add(out, PICK(exponents));
}

static void add_value(struct buffer *out, unsigned depth, bool has_spaces);

/* Most objects share a layout, which the scanner learns; some have names that it never saw. */
static void add_container(struct buffer *out, bool is_object, unsigned depth, bool has_spaces)
{
    bool is_usual = !one_in(3);
    add(out, is_object ? "{" : "[");
    for (size_t i = 0, count = below(depth ? 4 : 8); i < count; i++) {
        add(out, i ? "," : "");
        add_space(out, has_spaces);
        if (is_object) {
            if (!is_usual && one_in(2))
                buffer_printf(out, "\"key%zu\"", below(5000));
            else
                buffer_printf(out, "\"%s\"", is_usual ? names[i] : PICK(names));
            add_space(out, has_spaces);
            add(out, ":");
            add_space(out, has_spaces);
        }
        add_value(out, depth + 1, has_spaces);
    }
    add_space(out, has_spaces);
    add(out, is_object ? "}" : "]");
}

static void add_arrays_near_the_limit(struct buffer *out, unsigned depth)
{
    size_t count = VALUE_MAX_DEPTH - depth - 1 + below(3);
    for (size_t i = 0; i < 2 * count; i++)
        add(out, i < count ? "[" : "]");
}

static void add_value(struct buffer *out, unsigned depth, bool has_spaces)
{
    static const char *const words[] = {"null", "true", "false"};
    if (one_in(1000))
        add_arrays_near_the_limit(out, depth);
    else if (depth < USUAL_DEPTH && one_in(3))
        add_container(out, !one_in(3), depth, has_spaces);
    else if (one_in(2))
        add_string(out);
    else if (one_in(4))
        add(out, PICK(words));
    else
        add_number(out);
    add_space(out, has_spaces);
}

/* A few members that never change, in any order and number: rows that hit the shape cache. */
static void add_regular_row(struct buffer *out, uint64_t family)
{
    add(out, "{");
    for (size_t i = 0, count = 1 + below(4); i < count; i++) {
        uint64_t member = below(REGULAR_MEMBERS);
        struct random outer = generator;
        generator.state = family + member;
        buffer_printf(out, "%s\"%s\":", i ? ", " : "", PICK(names));
        if (one_in(2))
            add_container(out, !one_in(3), 1, false);
        else
            add_value(out, 1, false);
        generator = outer;
    }
    add(out, "}");
}

/*
 * Cuts the line that starts at `start`, or replaces up to two of its bytes with a common mistake.
 */
static void corrupt(struct buffer *out, size_t start)
{
    static const char *const faults[] = {
        "",
        "",
        "\"",
        "\\",
        ",",
        ":",
        "{",
        "}",
        "[",
        "]",
        "0",
        "-",
        "+",
        ".",
        "e",
        " ",
        "\t",
        "\f",
        "\x1F",
        "\\u12",
        "\\x",
        "\\ud800",
        "\x80",
        "\xC0\xAF",
        "\xC3",
        "\xE0\x9F\xBF",
        "\xE6\x9D",
        "\xED\xA0\x80",
        "\xF0\x8F\xBF\xBF",
        "\xF4\x90\x80\x80",
        "\xF8\x88\x80\x80\x80",
        "\xFF",
    };
    size_t at = start + below(out->size - start + 1);
    size_t resume = one_in(8) ? out->size : at + below(3);
    struct buffer rest = {0};
    if (resume < out->size)
        buffer_append(&rest, buffer_text_from(out, resume));
    out->size = at;
    if (one_in(30))
        buffer_append_byte(out, '\0');
    else
        add(out, PICK(faults));
    buffer_append(out, buffer_text(&rest));
    buffer_release(&rest);
}

void generator_make_block(struct buffer *block, uint64_t family)
{
    /* A single fault in a block must be found wherever it lies, so some blocks have few. */
    size_t fault_odds = one_in(2) ? 3 : MAX_LINES_PER_BLOCK;
    block->size = 0;
    for (size_t count = 1 + below(one_in(2) ? MAX_LINES_PER_BLOCK : 2); count; count--) {
        size_t start = block->size;
        if (family)
            add_regular_row(block, family);
        else
            add_container(block, true, 0, one_in(4));
        while (one_in(fault_odds))
            corrupt(block, start);
        add(block, "\n");
    }
}

void generator_seed(uint64_t seed)
{
    generator.state = seed;
}

void generator_add_fields(struct fields *fields)
{
    for (size_t count = below(12); count; count--) {
        const char *name = PICK(names);
        int parent = one_in(2) ? FIELDS_TOP_LEVEL : (int)below(fields->count + 1) - 1;
        if (!strchr(name, '\\'))
            fields_add(fields, parent, text_of(name));
    }
}

uint64_t generator_pick_family(void)
{
    return one_in(3) ? 0 : below(UINT32_MAX);
}
