#include "read/keyless.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "value/key.h"
#include "value/nested.h"

struct row_bucket {
    struct entry entry;
    struct list rows;
};

static const struct slot_layout row_bucket_layout = SLOT_LAYOUT(
    struct row_bucket, SLOT_FIELD(struct row_bucket, entry), SLOT_FIELD(struct row_bucket, rows));

struct kept_row {
    struct list_links links;
    struct blob text;
};

static const struct slot_layout kept_row_layout = SLOT_LAYOUT(
    struct kept_row, SLOT_FIELD(struct kept_row, links), SLOT_FIELD(struct kept_row, text));

static void set_by_value(struct keyless *keyless)
{
    *(uint32_t *)slab_edit(keyless->saved_is_by_value, SINGLE_ID) = true;
    keyless->is_by_value = true;
}

void keyless_init(struct keyless *keyless, struct store *store, const struct meta *meta)
{
    table_init(&keyless->buckets, store, sizeof(struct row_bucket));
    keyless->rows = (struct list_kind){store_add_slab(store, sizeof(struct kept_row)),
                                       offsetof(struct kept_row, links)};
    slab_describe(keyless->buckets.slab, "keyless.buckets", &row_bucket_layout);
    slab_describe(keyless->rows.slab, "keyless.rows", &kept_row_layout);
    keyless->meta = meta;
    /* Probe hashes are seeded at random, so no input can be built to make digests collide. */
    keyless->seed = (uint64_t)probe_hash_inline(0, 1) << 32 | probe_hash_inline(1, 0);
    keyless->saved_seed = store_add_single(store, sizeof keyless->seed);
    slab_describe(keyless->saved_seed, "keyless.seed", &uint64_layout);
    *(uint64_t *)slab_edit(keyless->saved_seed, SINGLE_ID) = keyless->seed;
    keyless->saved_is_by_value = store_add_single(store, sizeof(uint32_t));
    slab_describe(keyless->saved_is_by_value, "keyless.is_by_value", &uint32_layout);
    /* Metadata differs from message to message. */
    if (meta)
        set_by_value(keyless);
}

void keyless_resume(struct keyless *keyless)
{
    keyless->seed = *(const uint64_t *)slab_at(keyless->saved_seed, SINGLE_ID);
    keyless->is_by_value = *(const uint32_t *)slab_at(keyless->saved_is_by_value, SINGLE_ID);
}

static bool is_listed(struct text columns, struct text name, struct arena *arena)
{
    struct nested_cursor cursor = nested_open(columns.data);
    for (struct value listed; nested_next_element(&cursor, &listed);) {
        if (text_equal(value_string(listed, arena), name))
            return true;
    }
    return false;
}

static bool is_compared(const struct keyless *keyless, struct text columns, struct text name,
                        struct arena *arena)
{
    for (size_t i = 0; keyless->meta && i < keyless->meta->count; i++) {
        if (text_equal(keyless->meta->fields[i].name, name))
            return false;
    }
    return !columns.size || is_listed(columns, name, arena);
}

/* The sum of the columns' hashes, so that their order does not matter. */
static XXH128_hash_t hash_values(const struct keyless *keyless, struct text row,
                                 struct text columns, struct arena *arena, struct buffer *scratch)
{
    XXH128_hash_t sum = {0};
    struct nested_cursor cursor = nested_open(row.data);
    struct value name;
    struct value value;
    while (nested_next_member(&cursor, &name, &value)) {
        bool is_as_if_missing = columns.size && value.type == VALUE_NULL;
        if (is_as_if_missing || !is_compared(keyless, columns, value_string(name, arena), arena))
            continue;
        scratch->size = 0;
        key_append(scratch, name);
        key_append(scratch, value);
        XXH128_hash_t hash = XXH3_128bits_withSeed(scratch->data, scratch->size, keyless->seed);
        sum.low64 += hash.low64;
        sum.high64 += hash.high64;
    }
    return sum;
}

/* A digest is 120 bits, which fit in a slot. The lowest says how it was made. */
void keyless_digest(const struct keyless *keyless, struct text row, struct text columns,
                    struct probe *digest, struct arena *arena, struct buffer *scratch)
{
    bool is_by_value = keyless->is_by_value;
    XXH128_hash_t hash = is_by_value ? hash_values(keyless, row, columns, arena, scratch)
                                     : XXH3_128bits_withSeed(row.data, row.size, keyless->seed);
    probe_init_digest(digest, hash.high64, hash.low64 << 1 | is_by_value);
}

bool keyless_is_current(const struct keyless *keyless, const struct probe *digest)
{
    return (digest->image.words[0] & 1) == keyless->is_by_value;
}

void keyless_add(struct keyless *keyless, uint32_t table, const struct probe *digest,
                 struct text row)
{
    uint32_t bucket_id = table_find_or_add(&keyless->buckets, table, digest);
    uint32_t id = slab_add(keyless->rows.slab);
    struct kept_row *kept = slab_edit(keyless->rows.slab, id);
    blob_set(keyless->rows.slab->store, &kept->text, row);
    struct row_bucket *bucket = slab_edit(keyless->buckets.slab, bucket_id);
    list_append(keyless->rows, &bucket->rows, id);
}

void keyless_prefetch(const struct keyless *keyless, const uint32_t *hashes, size_t count,
                      uint32_t *ids)
{
    const struct slab *rows = keyless->rows.slab;
    table_prefetch(&keyless->buckets, hashes, count, ids);
    for (size_t i = 0; i < count; i++) {
        ids[i] = ((const struct row_bucket *)slab_at(keyless->buckets.slab, ids[i]))->rows.first;
        slab_prefetch(rows, ids[i]);
    }
    for (size_t i = 0; i < count; i++)
        blob_prefetch(rows->store, &((const struct kept_row *)slab_at(rows, ids[i]))->text);
}

static struct text first_row(const struct keyless *keyless, uint32_t bucket_id)
{
    const struct row_bucket *bucket = slab_at(keyless->buckets.slab, bucket_id);
    const struct kept_row *kept = slab_at(keyless->rows.slab, bucket->rows.first);
    return blob_text(keyless->rows.slab->store, &kept->text);
}

struct text keyless_find(const struct keyless *keyless, uint32_t table, const struct probe *digest,
                         struct arena *arena, uint32_t *bucket)
{
    *bucket = table_find(&keyless->buckets, table, digest);
    return *bucket ? arena_copy_padded(arena, first_row(keyless, *bucket)) : (struct text){0};
}

void keyless_remove(struct keyless *keyless, uint32_t bucket_id)
{
    struct row_bucket *bucket = slab_edit(keyless->buckets.slab, bucket_id);
    uint32_t id = bucket->rows.first;
    list_remove(keyless->rows, &bucket->rows, id);
    struct kept_row *kept = slab_edit(keyless->rows.slab, id);
    blob_clear(keyless->rows.slab->store, &kept->text);
    slab_remove(keyless->rows.slab, id);
    if (!bucket->rows.first)
        table_remove(&keyless->buckets, bucket_id);
}

static void move_rows(struct keyless *keyless, uint32_t from_id, uint32_t into_id)
{
    struct row_bucket *from = slab_edit(keyless->buckets.slab, from_id);
    struct row_bucket *into = slab_edit(keyless->buckets.slab, into_id);
    for (uint32_t id; (id = from->rows.first);) {
        list_remove(keyless->rows, &from->rows, id);
        list_append(keyless->rows, &into->rows, id);
    }
    table_remove(&keyless->buckets, from_id);
}

void keyless_file_by_value(struct keyless *keyless, struct text columns, struct buffer *scratch)
{
    set_by_value(keyless);
    struct arena arena = {0};
    for (uint32_t id = 1; id <= keyless->buckets.slab->counts.last_id; id++) {
        store_settle(keyless->buckets.slab->store);
        const struct entry *entry = slab_at(keyless->buckets.slab, id);
        if (!entry->hash || entry->key.words[0] & 1)
            continue;
        uint32_t table = entry->owner;
        struct probe digest;
        arena_reset(&arena);
        keyless_digest(keyless, first_row(keyless, id), columns, &digest, &arena, scratch);
        move_rows(keyless, id, table_find_or_add(&keyless->buckets, table, &digest));
    }
    arena_release(&arena);
}

static bool is_bucket_of(const struct keyless *keyless, uint32_t id, uint32_t table)
{
    const struct entry *entry = slab_at(keyless->buckets.slab, id);
    return entry->hash && entry->owner == table;
}

void keyless_clear(struct keyless *keyless, uint32_t table,
                   void (*visit)(void *context, struct text row), void *context)
{
    for (uint32_t id = 1; id <= keyless->buckets.slab->counts.last_id; id++) {
        while (is_bucket_of(keyless, id, table)) {
            visit(context, first_row(keyless, id));
            keyless_remove(keyless, id);
        }
        store_settle(keyless->buckets.slab->store);
    }
}

void keyless_visit(const struct keyless *keyless, void (*visit)(void *context, struct text row),
                   void *context)
{
    struct slab *rows = keyless->rows.slab;
    for (uint32_t id = 1; id <= rows->counts.last_id; id++) {
        const struct kept_row *kept = slab_at(rows, id);
        if (!blob_is_empty(&kept->text))
            visit(context, blob_text(rows->store, &kept->text));
        store_settle(rows->store);
    }
}
