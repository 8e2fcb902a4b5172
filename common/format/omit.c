#include "format/omit.h"

#include "expr/parse/parser.h"
#include "value/nested.h"

void omit_add(struct omit *omit, struct text name, struct arena *arena)
{
    omit->names = arena_grow_array(arena, omit->names, omit->count, sizeof name);
    omit->names[omit->count++] = name;
}

bool omit_add_list(struct omit *omit, const char *list, struct arena *arena, struct error *error)
{
    struct parser parser;
    parser_init(&parser, list, arena, error);
    do
        omit_add(omit, parser_name(&parser), arena);
    while (parser_take(&parser, ","));
    if (parser.token.kind != TOKEN_END)
        parser_fail_expecting(&parser, "a comma");
    return !parser.failed;
}

bool omit_has(const struct omit *omit, struct text name)
{
    for (size_t i = 0; i < omit->count; i++) {
        if (text_equal(omit->names[i], name))
            return true;
    }
    return false;
}

INLINE_ALL_CALLS struct text omit_apply(const struct omit *omit, struct text row,
                                        struct workspace *workspace)
{
    char *start = arena_alloc(&workspace->arena, row.size);
    char *to = start;
    *to++ = '{';
    struct nested_cursor cursor = nested_open(row.data);
    struct value name;
    struct value value;
    while (nested_next_member(&cursor, &name, &value)) {
        if (omit_has(omit, value_string(name, &workspace->arena)))
            continue;
        if (to != start + 1)
            *to++ = ',';
        const char *member = nested_json(name).data;
        to = mempcpy(to, member, (size_t)(cursor.at - member));
    }
    *to++ = '}';
    return text_between(start, to);
}
