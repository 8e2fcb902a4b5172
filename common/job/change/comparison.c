#include "job/change/comparison.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "job/change/saved_stage.h"
#include "job/folder.h"
#include "job/output_check.h"
#include "job/protocol/stage_tree.h"
#include "job/query.h"

enum {
    LONGEST_QUOTE = 280 /* two of them leave room in a message for its advice */
};

int version_input_count(const struct version *version, int index)
{
    return stage_input_count(version_stage(version, index), index);
}

int version_skip_filters(const struct version *version, int index)
{
    while (version->fingerprints[index].is_filter)
        index = stage_input(version_stage(version, index), index, 0);
    return index;
}

int version_source(const struct version *version, int index, int which)
{
    return version_skip_filters(version, stage_input(version_stage(version, index), index, which));
}

int comparison_successor(const struct comparison *comparison, int old)
{
    for (int i = 0; i < comparison->now.count; i++) {
        if (comparison->counterparts[i] == old)
            return i;
    }
    return NO_STAGE;
}

/* How well a new stage can take an old one's place. 0 means not at all. */
typedef int likeness(const struct comparison *comparison, int index, int old);

enum {
    BEST_LIKENESS = 4
};

static bool reads_topics(const cJSON *stage)
{
    return query_has(stage, "topic") || query_has(stage, "topic-pattern");
}

static bool has_string(const cJSON *entries, const char *member, const char *string)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, entries) {
        if (strcmp(document_string(entry, member), string) == 0)
            return true;
    }
    return false;
}

static bool shares_input(const cJSON *stage, const cJSON *saved)
{
    const cJSON *source = document_member(stage, "source");
    const cJSON *position = document_member(saved, "position");
    const cJSON *item;
    cJSON_ArrayForEach (item, document_member(source, "topics")) {
        if (has_string(document_member(position, "partitions"), "topic",
                       document_string(item, "name")))
            return true;
    }
    cJSON_ArrayForEach (item, document_member(source, "paths")) {
        if (has_string(document_member(position, "files"), "path", item->valuestring))
            return true;
    }
    return false;
}

static int reader_count(const struct version *version)
{
    int count = 0;
    for (int i = 0; i < version->count; i++)
        count += version_input_count(version, i) == 0;
    return count;
}

/* A reader of files may be given other names, as long as no reader comes or goes. */
static int reader_likeness(const struct comparison *comparison, int index, int old)
{
    if (version_input_count(&comparison->now, index) || version_input_count(&comparison->then, old))
        return 0;
    const cJSON *stage = version_stage(&comparison->now, index);
    const cJSON *saved = version_stage(&comparison->then, old);
    const struct fingerprint *now = &comparison->now.fingerprints[index];
    const struct fingerprint *then = &comparison->then.fingerprints[old];
    bool has_same_topics = reads_topics(stage) && reads_topics(saved) &&
                           comparison_has_same_option(comparison, index, old, "topic") &&
                           comparison_has_same_option(comparison, index, old, "topic-pattern");
    if (shares_input(stage, saved) || has_same_topics ||
        (reads_topics(stage) && now->state == then->state))
        return 2 + (now->state == then->state) + (now->output == then->output);
    return !reads_topics(stage) && !reads_topics(saved) &&
           reader_count(&comparison->now) == reader_count(&comparison->then);
}

static int stage_likeness(const struct comparison *comparison, int index, int old)
{
    const struct fingerprint *now = &comparison->now.fingerprints[index];
    const struct fingerprint *then = &comparison->then.fingerprints[old];
    if (now->is_filter || then->is_filter || !version_input_count(&comparison->now, index) ||
        !query_is_of(version_stage(&comparison->now, index),
                     document_string(version_stage(&comparison->then, old), "tool")))
        return 0;
    return 1 + (now->grouping == then->grouping) + (now->own == then->own) +
           (now->state == then->state);
}

/* The best pairs come first, and equally good ones are made in order. */
static void pair_off(struct comparison *comparison, likeness *measure)
{
    bool *is_taken = arena_new(&comparison->arena, (size_t)comparison->then.count);
    for (int wanted = BEST_LIKENESS; wanted > 0; wanted--) {
        for (int i = 0; i < comparison->now.count; i++) {
            int *counterpart = &comparison->counterparts[i];
            for (int old = 0; *counterpart == NO_STAGE && old < comparison->then.count; old++) {
                if (!is_taken[old] && measure(comparison, i, old) == wanted) {
                    *counterpart = old;
                    is_taken[old] = true;
                }
            }
        }
    }
}

static bool has_changes_under_ttl(const struct version *then)
{
    for (int i = 0; i < then->count; i++) {
        const cJSON *stage = version_stage(then, i);
        if (query_is_of(stage, "cl-agg") && query_has(stage, "ttl") &&
            document_flag(stage, "took_changes"))
            return true;
    }
    return false;
}

/* With ids, so that two readers which have swapped places make another query. */
static void fingerprint_both(struct comparison *comparison, bool has_ids)
{
    struct arena *arena = &comparison->arena;
    int *ids = arena_new(arena, (size_t)comparison->now.count * sizeof *ids);
    int *old_ids = arena_new(arena, (size_t)comparison->then.count * sizeof *ids);
    for (int i = 0; has_ids && i < comparison->now.count; i++) {
        if (comparison->counterparts[i] != NO_STAGE)
            ids[i] = old_ids[comparison->counterparts[i]] = i + 1;
        else if (!version_input_count(&comparison->now, i))
            ids[i] = -1;
    }
    struct fingerprint_options options = {
        .is_format_1 = checkpoint_format(comparison->saved) == 1,
        .reader_ids = ids,
        .has_changes_under_ttl = has_changes_under_ttl(&comparison->then),
    };
    comparison->now.fingerprints = fingerprint_stages(comparison->now.stages, options, arena);
    options.reader_ids = old_ids;
    comparison->then.fingerprints = fingerprint_stages(comparison->then.stages, options, arena);
}

void comparison_init(struct comparison *comparison, const cJSON *stages, const cJSON *saved)
{
    const cJSON *saved_stages = document_member(saved, "stages");
    *comparison = (struct comparison){
        .now = {.stages = stages, .count = cJSON_GetArraySize(stages)},
        .then = {.stages = saved_stages, .count = cJSON_GetArraySize(saved_stages)},
        .saved = saved,
    };
    comparison->counterparts =
        arena_alloc(&comparison->arena, (size_t)comparison->now.count * sizeof(int));
    for (int i = 0; i < comparison->now.count; i++)
        comparison->counterparts[i] = NO_STAGE;
    fingerprint_both(comparison, false);
    pair_off(comparison, reader_likeness);
    fingerprint_both(comparison, true);
    pair_off(comparison, stage_likeness);
}

void comparison_release(struct comparison *comparison)
{
    arena_release(&comparison->arena);
}

bool comparison_is_equal(const struct comparison *comparison)
{
    return comparison->now.fingerprints[comparison->now.count - 1].output ==
           comparison->then.fingerprints[comparison->then.count - 1].output;
}

bool comparison_has_same_timing(const struct comparison *comparison)
{
    for (int i = 0; i < comparison->now.count; i++) {
        const cJSON *saved = version_stage(&comparison->then, comparison->counterparts[i]);
        const cJSON *timing = document_member(version_stage(&comparison->now, i), "timing");
        if (document_member(saved, "timing") &&
            !cJSON_Compare(document_member(saved, "timing"), timing, true))
            return false;
    }
    return true;
}

static const char *destination_of(const cJSON *stage, struct arena *arena)
{
    if (query_is_of(stage, "cl-write") && query_has(stage, "topic"))
        return arena_printf(arena, "topic %s", query_value(stage, "topic", arena));
    if (query_is_of(stage, "cl-db") && query_has(stage, "table"))
        return arena_printf(arena, "table %s", query_value(stage, "table", arena));
    return query_has(stage, "exec") ? "command" : "standard output";
}

bool comparison_has_same_destination(struct comparison *comparison)
{
    const cJSON *last = version_stage(&comparison->now, comparison->now.count - 1);
    const cJSON *old = version_stage(&comparison->then, comparison->then.count - 1);
    const cJSON *file = document_member(last, "output");
    const cJSON *old_file = checkpoint_output_spool(comparison->saved);
    if (file || old_file)
        return file && output_is_target(old_file, document_string(file, "target"));
    return strcmp(destination_of(last, &comparison->arena),
                  destination_of(old, &comparison->arena)) == 0;
}

/* The first stage that comes after the last one whose output the other version has too. */
static int first_new_stage(const struct version *version, const struct version *other)
{
    bool *is_shared = memory_new((size_t)version->count + 1);
    for (int i = version->count - 1; i >= 0; i--) {
        for (int j = 0; j < other->count; j++)
            is_shared[i] |= version->fingerprints[i].output == other->fingerprints[j].output;
        for (int which = 0; is_shared[i] && which < version_input_count(version, i); which++)
            is_shared[stage_input(version_stage(version, i), i, which)] = true;
    }
    int first = 0;
    while (is_shared[first])
        first++;
    free(is_shared);
    return first < version->count ? first : NO_STAGE;
}

static void append_quote(struct text text, struct error *error)
{
    size_t size = text.size < LONGEST_QUOTE ? text.size : LONGEST_QUOTE;
    size = utf8_valid_size((struct text){text.data, size});
    error_suffix(error, "%.*s%s", (int)size, size ? text.data : "", size < text.size ? "..." : "");
}

/* Appends the tool, and those of its options that `other` lacks. `other` may be NULL. */
static void append_stage(const cJSON *stage, const cJSON *other, struct error *error)
{
    struct buffer text = {0};
    buffer_append(&text, text_of(document_string(stage, "tool")));
    struct query_option option;
    for (const char *at = document_string(stage, "query"); query_next_option(&at, &option);) {
        bool is_shared = false;
        struct query_option same;
        for (const char *in = document_string(other, "query"); query_next_option(&in, &same);)
            is_shared |= text_equal(option.whole, same.whole);
        if (!is_shared)
            buffer_append(&text, option.whole);
    }
    append_quote(buffer_text(&text), error);
    buffer_release(&text);
}

void comparison_describe(const struct comparison *comparison, struct error *error)
{
    int index = first_new_stage(&comparison->now, &comparison->then);
    int old = first_new_stage(&comparison->then, &comparison->now);
    const cJSON *stage = version_stage(&comparison->now, index);
    const cJSON *saved = version_stage(&comparison->then, old);
    bool is_same_tool = stage && saved && query_is_of(stage, document_string(saved, "tool"));
    error_set(error, "stage %d ", (stage ? index : old) + 1);
    if (is_same_tool &&
        strcmp(document_string(stage, "query"), document_string(saved, "query")) == 0) {
        error_suffix(error, "is %s as before, but has other inputs",
                     document_string(stage, "tool"));
        return;
    }
    error_suffix(error, saved ? "was " : "was not there");
    if (saved)
        append_stage(saved, is_same_tool ? stage : NULL, error);
    error_suffix(error, stage ? " and is now " : " and is now gone");
    if (stage)
        append_stage(stage, is_same_tool ? saved : NULL, error);
}

bool comparison_has_same_option(const struct comparison *comparison, int index, int old,
                                const char *name)
{
    struct arena arena = {0};
    const char *now = query_value(version_stage(&comparison->now, index), name, &arena);
    const char *then = query_value(version_stage(&comparison->then, old), name, &arena);
    const char *by_default = strcmp(name, "format") == 0 ? "json" : "";
    bool is_same = strcmp(now ? now : by_default, then ? then : by_default) == 0;
    arena_release(&arena);
    return is_same;
}

cJSON *comparison_edit(const struct comparison *comparison, int index)
{
    cJSON *stage = version_stage(&comparison->now, index);
    cJSON *edit = document_member(stage, "edit");
    return edit ? edit : cJSON_AddObjectToObject(stage, "edit");
}

cJSON *comparison_add_earlier(const struct comparison *comparison, int index, int old)
{
    const cJSON *saved = version_stage(&comparison->then, old);
    cJSON *earlier = cJSON_AddObjectToObject(comparison_edit(comparison, index), "earlier");
    cJSON_AddItemToObject(earlier, "options", query_list_options(saved));
    document_copy_member(earlier, saved, "state");
    if (!comparison_has_same_option(comparison, index, old, "format") ||
        !comparison_has_same_option(comparison, index, old, "key-format"))
        cJSON_AddTrueToObject(comparison_edit(comparison, index), "has_new_format");
    document_add_integer(earlier, "format", checkpoint_format(comparison->saved));
    return earlier;
}

void comparison_keep_state(const struct comparison *comparison, int index, int old)
{
    cJSON *stage = version_stage(&comparison->now, index);
    const cJSON *saved = version_stage(&comparison->then, old);
    cJSON *kept = cJSON_AddObjectToObject(stage, "kept");
    const char *const names[] = {"state", "position", "start"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        document_copy_member(kept, saved, names[i]);
    cJSON_AddBoolToObject(kept, "took_changes",
                          saved_stage_took_changes(comparison->then.stages, old));
}
