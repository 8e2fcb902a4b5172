/*
 * Loads a chain from its newest file back, and skips the slots that a newer file has decided. So
 * only live slots ever take memory.
 */
#include <errno.h>

#include "state/hash_index.h"
#include "state/snapshot/format_1.h"
#include "state/snapshot/reader.h"

struct saved_field {
    enum snapshot_tag tag;
    const struct slot_column *column; /* NULL if it is dropped */
};

struct loader {
    struct placer placer;
    struct snapshot_reader reader;
    struct snapshot_header header;
    bool is_base;
    struct arena arena;

    /* The table in hand */
    bool has_table;
    struct slab *slab; /* NULL if it is dropped */
    struct saved_field *fields;
    size_t field_count;

    /* The block in hand */
    size_t count;
    int64_t ids[SNAPSHOT_BLOCK_ROWS];
    char *slots[SNAPSHOT_BLOCK_ROWS]; /* NULL for one that is skipped */
    bool starts_zeroed;               /* none of them has initial contents */
};

static bool read_field(struct loader *loader, struct saved_field *field)
{
    uint8_t tag;
    const char *name;
    if (!snapshot_read_bytes(&loader->reader, &tag, sizeof tag) ||
        (tag != TAG_NUMBER_FIELD && tag != TAG_TEXT_FIELD) ||
        !snapshot_read_name(&loader->reader, &loader->arena, &name))
        return refuse_malformed(&loader->placer);
    field->tag = tag;
    return place_field(&loader->placer, loader->slab, name, field->tag, &field->column);
}

static bool read_table(struct loader *loader)
{
    const char *name;
    uint32_t field_count;
    arena_reset(&loader->arena);
    if (!snapshot_read_name(&loader->reader, &loader->arena, &name) ||
        !snapshot_read_bytes(&loader->reader, &field_count, sizeof field_count))
        return refuse_malformed(&loader->placer);
    if (!place_table(&loader->placer, name, &loader->slab))
        return false;
    loader->has_table = true;
    loader->fields = NULL;
    for (loader->field_count = 0; loader->field_count < field_count; loader->field_count++) {
        loader->fields = arena_grow_array(&loader->arena, loader->fields, loader->field_count,
                                          sizeof *loader->fields);
        if (!read_field(loader, &loader->fields[loader->field_count]))
            return false;
    }
    return true;
}

static bool read_ids(struct loader *loader)
{
    uint32_t count;
    if (!loader->has_table || !snapshot_read_bytes(&loader->reader, &count, sizeof count) ||
        !count || count > SNAPSHOT_BLOCK_ROWS ||
        !snapshot_read_numbers(&loader->reader, loader->ids, count, &(bool){false}))
        return refuse_malformed(&loader->placer);
    loader->count = count;
    for (size_t i = 0; i < count; i++) {
        if (loader->ids[i] <= (i ? loader->ids[i - 1] : NO_ID) ||
            loader->ids[i] > loader->header.highest_id)
            return refuse_malformed(&loader->placer);
    }
    if (loader->slab) {
        size_t size = (loader->ids[count - 1] / ID_WORD_BITS + 1) * sizeof(uint64_t);
        region_grow(&loader->slab->changed, size);
        region_grow(&loader->slab->changed_since_base, loader->slab->changed.size);
    }
    return true;
}

/* False if a newer file has decided what the slot holds. */
static bool claim(const struct loader *loader, int64_t id)
{
    if (!loader->slab)
        return false;
    uint64_t *since_base = &bitmap_words(&loader->slab->changed_since_base)[id / ID_WORD_BITS];
    uint64_t bit = UINT64_C(1) << id % ID_WORD_BITS;
    if (*since_base & bit)
        return false;
    if (!loader->is_base)
        *since_base |= bit;
    return true;
}

static bool read_removed(struct loader *loader)
{
    if (!read_ids(loader))
        return false;
    for (size_t i = 0; i < loader->count; i++) {
        if (claim(loader, loader->ids[i]))
            slab_unload(loader->slab, (uint32_t)loader->ids[i]);
    }
    return true;
}

static bool set_numbers(struct loader *loader, const struct slot_column column,
                        const int64_t *numbers)
{
    bool fits = true;
    for (size_t i = 0, count = loader->count; i < count; i++) {
        if (loader->slots[i])
            fits &= slot_column_set(&column, loader->slots[i], numbers[i]);
    }
    return fits || refuse_number(&loader->placer, loader->slab, &column);
}

static bool is_still_held(const struct slab *slab, uint32_t id, const struct slot_column *column,
                          struct text text)
{
    if (!slab_is_live(slab, id))
        return false;
    const char *slot = slab_at(slab, id);
    return slot_column_applies(column, slot) &&
           text_equal(blob_text(slab->store, (const void *)(slot + column->offset)), text);
}

static bool read_texts(struct loader *loader, const struct slot_column *column,
                       const int64_t *sizes)
{
    struct snapshot_load *load = loader->placer.load;
    for (size_t i = 0; i < loader->count; i++) {
        struct text text;
        if (!snapshot_read_text(&loader->reader, (uint64_t)sizes[i], &text))
            return refuse_malformed(&loader->placer);
        if (!column || !text.size)
            continue;
        if (loader->slots[i])
            blob_set(loader->placer.store, (void *)(loader->slots[i] + column->offset), text);
        else if (!load->has_stale_text)
            load->has_stale_text =
                !is_still_held(loader->slab, (uint32_t)loader->ids[i], column, text);
    }
    return true;
}

static bool read_column(struct loader *loader, const struct saved_field *field)
{
    int64_t numbers[SNAPSHOT_BLOCK_ROWS];
    bool are_zeros;
    if (!snapshot_read_numbers(&loader->reader, numbers, loader->count, &are_zeros))
        return refuse_malformed(&loader->placer);
    if (field->tag == TAG_TEXT_FIELD)
        return are_zeros || read_texts(loader, field->column, numbers);
    return !field->column || (are_zeros && loader->starts_zeroed) ||
           set_numbers(loader, *field->column, numbers);
}

static bool read_rows(struct loader *loader)
{
    if (!read_ids(loader))
        return false;
    bool is_claimed[SNAPSHOT_BLOCK_ROWS];
    uint32_t highest = NO_ID;
    size_t count = loader->count;
    loader->starts_zeroed = true;
    for (size_t i = 0; i < count; i++) {
        uint32_t id = (uint32_t)loader->ids[i];
        is_claimed[i] = claim(loader, id);
        loader->starts_zeroed &= !is_claimed[i] || !slab_is_live(loader->slab, id);
        highest = is_claimed[i] ? id : highest;
    }
    /*
     * Making room first keeps the slab from moving under the block's slots. It also lets a slab
     * that is too large spill, before scattered slots touch a huge page each.
     */
    if (highest) {
        slab_load(loader->slab, highest);
        store_settle(loader->placer.store);
    }
    for (size_t i = 0; i < count; i++)
        loader->slots[i] = is_claimed[i] ? slab_load(loader->slab, (uint32_t)loader->ids[i]) : NULL;

    for (size_t i = 0; i < loader->field_count; i++) {
        if (!read_column(loader, &loader->fields[i]))
            return false;
    }
    return true;
}

static bool read_part(struct loader *loader)
{
    uint8_t tag = 0;
    snapshot_read_bytes(&loader->reader, &tag, sizeof tag);
    switch (tag) {
    case TAG_TABLE:
        return read_table(loader);
    case TAG_ROWS:
        return read_rows(loader);
    case TAG_REMOVED:
        return read_removed(loader);
    default:
        return refuse_malformed(&loader->placer);
    }
}

static bool read_parts(struct loader *loader)
{
    struct snapshot_header *header = &loader->header;
    if (!snapshot_read_bytes(&loader->reader, header, sizeof *header) ||
        memcmp(header->magic, SNAPSHOT_MAGIC, sizeof header->magic) != 0 ||
        header->version != STORE_FORMAT)
        return refuse_malformed(&loader->placer);
    while (!snapshot_reader_is_at_end(&loader->reader)) {
        if (!read_part(loader))
            return false;
        store_settle(loader->placer.store);
    }
    return true;
}

static bool load_file(struct placer placer, const struct snapshot_file *file, bool is_base)
{
    struct loader loader = {.placer = placer, .is_base = is_base};
    bool is_loaded =
        snapshot_reader_open(&loader.reader, file, placer.error) &&
        (read_parts(&loader) || error_prefix(placer.error, "cannot load %s: ", file->path));
    if (loader.reader.failure) {
        errno = loader.reader.failure;
        error_set_system(placer.error, "cannot read %s", file->path);
    }
    snapshot_reader_close(&loader.reader);
    arena_release(&loader.arena);
    return is_loaded;
}

bool snapshot_load(struct store *store, const struct snapshot_file *files, size_t count,
                   struct snapshot_load *load, struct error *error)
{
    struct placer placer = {store, load, error};
    if (!store_check_descriptions(store, error))
        return false;
    for (size_t i = 0; i < count; i++)
        store->loading_size += files[i].size;
    if (store->saved_format == 1 && !format_1_load(&placer, files, count))
        return false;
    for (size_t i = count; store->saved_format != 1 && i-- > 0;) {
        if (!load_file(placer, &files[i], i == 0))
            return false;
    }
    store->loading_size = 0;
    for (size_t i = 0; i < store->index_count; i++)
        hash_index_rebuild(store->indexes[i]);
    return true;
}
