#include "json/fields.h"

#include <stdlib.h>

#include "base/memory.h"

int fields_add(struct fields *fields, int parent, struct text name)
{
    for (size_t slot = 0; slot < fields->count; slot++) {
        if (fields->slots[slot].parent == parent && text_equal(fields->slots[slot].name, name))
            return (int)slot;
    }
    fields->slots = memory_grow_array(fields->slots, fields->count, sizeof *fields->slots);
    fields->slots[fields->count] =
        (struct field){.name = arena_copy(&fields->names, name), .parent = parent};
    return (int)fields->count++;
}

int fields_add_optional(struct fields *fields, struct text name)
{
    size_t count = fields->count;
    int slot = fields_add(fields, FIELDS_TOP_LEVEL, name);
    fields->slots[slot].is_optional |= fields->count > count;
    return slot;
}

void fields_release(struct fields *fields)
{
    free(fields->slots);
    arena_release(&fields->names);
    *fields = (struct fields){0};
}
