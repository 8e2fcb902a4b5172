#include "job/change/fingerprint.h"

#include "job/change/parsed_query.h"
#include "job/protocol/stage_tree.h"
#include "job/query.h"
#include "ops/aggregates/aggregate.h"

/* Rows in terms of the last stateful stage that they came from. */
struct stream {
    uint64_t origin;
    uint64_t conditions; /* a sum, so that their order does not count */
    uint64_t shape;      /* of the whole row */
    uint64_t opaque;     /* of the filters in `origin`, whose columns are not substituted */

    /* The last projection, if there is one, and the stream that it was applied to. */
    struct syntax_list columns;
    uint64_t *column_hashes;
    const struct stream *projected;
};

struct hasher {
    struct arena *arena;
    struct fingerprint_options options;
    const struct parsed_query *query; /* of the stage in hand */
    const struct stream *input;       /* NULL where names are not substituted */
    const struct stream *sides[2];    /* of a join; else NULL */
};

static uint64_t hash_field(const struct stream *stream, struct text name)
{
    for (; stream && stream->projected; stream = stream->projected) {
        bool has_star = false;
        for (size_t i = 0; i < stream->columns.count; i++) {
            const struct syntax *tree = stream->columns.items[i].tree;
            if (tree->kind == SYNTAX_STAR)
                has_star = !syntax_star_excepts(tree, name);
            else if (text_equal(stream->columns.items[i].name, name))
                return stream->column_hashes[i];
        }
        if (!has_star)
            return hash_mix(SYNTAX_LITERAL, VALUE_NULL);
    }
    return hash_mix_text(SYNTAX_FIELD, name);
}

static uint64_t hash_literal(struct value value)
{
    struct buffer text = {0};
    value_write(&text, value);
    uint64_t hash = hash_mix_text(hash_mix(SYNTAX_LITERAL, value.type), buffer_text(&text));
    buffer_release(&text);
    return hash;
}

static bool is_call(const struct syntax *tree, const char *name)
{
    return tree->kind == SYNTAX_CALL && text_equal(tree->name, text_of(name));
}

/* Whether the call is one with which cl-sql has a string, or an array of them, sort by bytes. */
static bool asks_for_byte_order(const struct syntax *tree)
{
    if (is_call(tree, "as_type") && tree->argument_count == 2)
        return text_equal(tree->arguments[1]->source, TEXT("'ARRAY<STRING>'"));
    return is_call(tree, "as_string") && tree->argument_count == 1;
}

static bool is_string_literal(const struct syntax *tree, struct text text)
{
    return tree->kind == SYNTAX_LITERAL && value_is_string(tree->value) &&
           text_equal(value_text(tree->value), text);
}

/* The call as cl-sql planned it for format 1, which lacked the dialect and the zone. */
static struct syntax without_time_details(struct syntax call)
{
    if (call.kind == SYNTAX_CALL && text_equal(call.name, TEXT("simple_date_format")))
        call.name = TEXT("date_format");
    if (call.kind == SYNTAX_CALL && text_equal(call.name, TEXT("to_timestamp_ltz")) &&
        call.argument_count == 3 && is_string_literal(call.arguments[2], TEXT("UTC")))
        call.argument_count = is_string_literal(call.arguments[1], TEXT("")) ? 1 : 2;
    return call;
}

/* Its exceptions are names, not values, and their order does not count. */
static uint64_t hash_star(const struct hasher *hasher, const struct syntax *star)
{
    uint64_t names = 0;
    for (size_t i = 0; i < star->argument_count; i++)
        names += hash_field(NULL, star->arguments[i]->name);
    return hash_mix(hash_mix(SYNTAX_STAR, names), hasher->query->zone);
}

static bool is_field(const struct syntax *tree, const char *name)
{
    return tree->kind == SYNTAX_FIELD && text_equal(tree->name, text_of(name));
}

/* A join stores the fields that it names, so the names count as well as what they stand for. */
static bool hash_join_field(const struct hasher *hasher, const struct syntax *tree, uint64_t *hash)
{
    const struct syntax *outer = tree->kind == SYNTAX_MEMBER ? tree->arguments[0] : NULL;
    bool is_left = tree->kind == SYNTAX_FIELD || (outer && is_field(outer, "l"));
    bool is_right = tree->kind == SYNTAX_FIELD || (outer && is_field(outer, "r"));
    *hash = hash_mix_text(SYNTAX_MEMBER, tree->name);
    *hash = hash_mix(*hash, is_left ? hash_field(hasher->sides[0], tree->name) : 0);
    *hash = hash_mix(*hash, is_right ? hash_field(hasher->sides[1], tree->name) : 0);
    return is_left || is_right;
}

/* Outside an aggregate's arguments, the select list of cl-agg names its keys and not its input. */
static uint64_t hash_tree(const struct hasher *hasher, const struct syntax *tree, bool is_grouped)
{
    const struct syntax_list *keys = &hasher->query->lists[CLAUSE_KEY];
    for (size_t i = 0; is_grouped && i < keys->count; i++) {
        if (syntax_equal(keys->items[i].tree, tree))
            return hash_field(NULL, keys->items[i].name);
    }
    uint64_t hash;
    if (hasher->sides[0] && hash_join_field(hasher, tree, &hash))
        return hash;
    if (tree->kind == SYNTAX_FIELD)
        return hash_field(is_grouped ? NULL : hasher->input, tree->name);
    if (tree->kind == SYNTAX_STAR)
        return hash_star(hasher, tree);
    if (tree->kind == SYNTAX_LITERAL)
        return hash_literal(tree->value);
    if (hasher->options.is_format_1 && asks_for_byte_order(tree))
        return hash_tree(hasher, tree->arguments[0], is_grouped);
    struct syntax older = without_time_details(*tree);
    if (hasher->options.is_format_1)
        tree = &older;

    is_grouped = is_grouped && !aggregate_find_function(tree);
    hash = hash_mix(hash_mix_text(tree->kind, tree->name), tree->is_distinct);
    for (size_t i = 0; i < tree->argument_count; i++)
        hash = hash_mix(hash, hash_tree(hasher, tree->arguments[i], is_grouped));
    if (tree->filter)
        hash = hash_mix(~hash, hash_tree(hasher, tree->filter, is_grouped));
    return hash_mix(hash, hasher->query->zone);
}

static uint64_t hash_conditions(const struct hasher *hasher, const struct syntax *tree)
{
    if (!is_call(tree, "and"))
        return hash_tree(hasher, tree, false);
    uint64_t sum = 0;
    for (size_t i = 0; i < tree->argument_count; i++)
        sum += hash_conditions(hasher, tree->arguments[i]);
    return sum;
}

static uint64_t hash_clause(const struct hasher *hasher, enum clause clause, bool is_grouped)
{
    const struct syntax_list *list = &hasher->query->lists[clause];
    uint64_t hash = clause;
    for (const struct syntax_item *item = list->items; item < list->items + list->count; item++) {
        hash = hash_mix(hash, hash_tree(hasher, item->tree, is_grouped));
        if (clause != CLAUSE_KEY && clause != CLAUSE_UNNEST && clause != CLAUSE_SELECT)
            hash = hash_mix(hash_mix(hash, item->is_descending), item->nulls_first);
        else
            hash = hash_mix_text(hash, item->name);
    }
    return hash;
}

static uint64_t hash_stream(const struct stream *stream)
{
    return hash_mix(hash_mix(stream->origin, stream->conditions), stream->shape);
}

/* A column whose name has a dot may also be found as a nested field, so it is not substituted. */
static bool has_dotted_column(const struct parsed_query *query)
{
    const struct syntax_list *columns = &query->lists[CLAUSE_SELECT];
    for (size_t i = 0; i < columns->count; i++) {
        const struct syntax_item *item = &columns->items[i];
        if (memchr(item->name.data, '.', item->name.size))
            return true;
    }
    return false;
}

static struct stream filter_stream(struct hasher *hasher)
{
    const struct syntax_list *where = &hasher->query->lists[CLAUSE_WHERE];
    const struct syntax_list *columns = &hasher->query->lists[CLAUSE_SELECT];
    struct stream output = *hasher->input;
    if (where->count)
        output.conditions += hash_conditions(hasher, where->items->tree);
    if (!columns->count)
        return output;

    output.columns = *columns;
    output.column_hashes = arena_new(hasher->arena, columns->count * sizeof(uint64_t));
    output.projected = hasher->input;
    output.shape = hash_clause(hasher, CLAUSE_SELECT, false);
    for (size_t i = 0; i < columns->count; i++) {
        output.column_hashes[i] = hash_tree(hasher, columns->items[i].tree, false);
        if (columns->items[i].tree->kind == SYNTAX_STAR)
            output.shape = hash_mix(output.shape, hasher->input->shape);
    }
    return output;
}

static uint64_t hash_filters(const struct stream *stream, bool counts_shape)
{
    return hash_mix(hash_mix(stream->opaque, stream->conditions), counts_shape ? stream->shape : 0);
}

/* As a rule cl-agg, and a join without stars, depend only on the fields that they name. */
static bool takes_whole_rows(const struct hasher *hasher, const cJSON *stage)
{
    const struct parsed_query *query = hasher->query;
    const struct syntax_list *columns = &query->lists[CLAUSE_SELECT];
    if (query_is_of(stage, "cl-agg"))
        return hasher->options.has_changes_under_ttl && query_has(stage, "ttl");
    if (!query_is_of(stage, "cl-join"))
        return true;
    for (size_t i = 0; i < columns->count; i++) {
        if (columns->items[i].tree->kind == SYNTAX_STAR)
            return true;
    }
    return !columns->count || query->has_side_star;
}

static void list_aggregates(const struct hasher *hasher, const struct syntax *tree,
                            struct fingerprint *result)
{
    if (!aggregate_find_function(tree)) {
        for (size_t i = 0; i < tree->argument_count; i++)
            list_aggregates(hasher, tree->arguments[i], result);
        return;
    }
    result->aggregates = arena_grow_array(hasher->arena, result->aggregates,
                                          result->aggregate_count, sizeof *result->aggregates);
    result->aggregates[result->aggregate_count++] =
        (struct fingerprint_call){hash_tree(hasher, tree, true), tree->source, tree->whole};
}

static void hash_options(const struct hasher *hasher, const cJSON *stage,
                         struct fingerprint *result)
{
    const struct parsed_query *query = hasher->query;
    bool is_agg = query_is_of(stage, "cl-agg");
    result->grouping = hash_mix_text(hash_mix(query->other_options, query->zone),
                                     text_of(document_string(stage, "tool")));
    for (enum clause clause = 0; clause < CLAUSE_SELECT; clause++)
        result->grouping = hash_mix(result->grouping, hash_clause(hasher, clause, false));
    result->own = hash_mix(result->grouping, hash_clause(hasher, CLAUSE_SELECT, is_agg));
    for (size_t i = 0; is_agg && i < query->lists[CLAUSE_SELECT].count; i++)
        list_aggregates(hasher, query->lists[CLAUSE_SELECT].items[i].tree, result);
}

static struct stream stateful_stream(struct hasher hasher, const cJSON *stage, int index,
                                     const struct stream *streams, struct fingerprint *result)
{
    int count = stage_input_count(stage, index);
    const int *reader_ids = hasher.options.reader_ids;
    uint64_t origins = hash_mix(hasher.query->topics, reader_ids ? (uint64_t)reader_ids[index] : 0);
    for (int i = 0; i < count; i++) {
        const struct stream *input =
            hasher.input ? hasher.input : &streams[stage_input(stage, index, i)];
        origins = hash_mix(origins, input->origin);
        result->filters =
            hash_mix(result->filters, hash_filters(input, takes_whole_rows(&hasher, stage)));
        if (count == 2 && query_is_of(stage, "cl-join"))
            hasher.sides[i] = input;
    }
    hash_options(&hasher, stage, result);
    result->inputs = hash_mix(origins, result->filters);
    return (struct stream){.origin = hash_mix(result->inputs, result->own)};
}

/* Moves a clause to the query of a cl-filter. */
static void move_clause(struct parsed_query *query, enum clause clause, struct parsed_query *filter)
{
    filter->zone = query->zone;
    filter->lists[clause] = query->lists[clause];
    query->lists[clause] = (struct syntax_list){0};
}

static const struct stream *keep_stream(struct hasher *hasher, struct stream stream)
{
    return memcpy(arena_alloc(hasher->arena, sizeof stream), &stream, sizeof stream);
}

/*
 * A stage's -w counts as a cl-filter before it, and the -w and -s of cl-read as one after it.
 * Sets the stage's stream.
 */
static struct fingerprint hash_stage(struct hasher *hasher, const cJSON *stage, int index,
                                     struct stream *streams)
{
    struct parsed_query query = query_parse(stage, hasher->arena);
    struct parsed_query before = {0};
    struct parsed_query after = {0};
    bool has_one_input = stage_input_count(stage, index) == 1;
    bool is_filter = query_is_of(stage, "cl-filter");
    bool is_stateless =
        has_one_input && is_filter && !query.other_options && !query.lists[CLAUSE_UNNEST].count;
    if (is_stateless || (has_one_input && !is_filter))
        move_clause(&query, CLAUSE_WHERE, &before);
    bool is_reader = query_is_of(stage, "cl-read");
    if (is_reader)
        move_clause(&query, CLAUSE_WHERE, &after);
    if (is_reader || is_stateless)
        move_clause(&query, CLAUSE_SELECT, &after);

    hasher->query = &before;
    hasher->input = has_one_input ? &streams[stage_input(stage, index, 0)] : NULL;
    if (hasher->input)
        hasher->input = keep_stream(hasher, filter_stream(hasher));
    hasher->query = &query;
    struct fingerprint result = {.is_filter = is_stateless};
    if (!is_stateless)
        hasher->input =
            keep_stream(hasher, stateful_stream(*hasher, stage, index, streams, &result));
    result.state = hash_stream(hasher->input);
    hasher->query = &after;
    struct stream output = filter_stream(hasher);
    if (has_dotted_column(&after))
        output =
            (struct stream){.origin = hash_stream(&output), .opaque = hash_filters(&output, true)};
    streams[index] = output;
    result.output = hash_stream(&output);
    result.pending = hash_filters(&output, true);
    return result;
}

struct fingerprint *fingerprint_stages(const cJSON *stages, struct fingerprint_options options,
                                       struct arena *arena)
{
    size_t count = (size_t)cJSON_GetArraySize(stages);
    struct fingerprint *fingerprints = arena_new(arena, count * sizeof *fingerprints);
    struct hasher hasher = {.arena = arena, .options = options};
    struct stream *streams = arena_new(arena, count * sizeof *streams);
    int index = 0;
    const cJSON *stage;
    cJSON_ArrayForEach (stage, stages) {
        fingerprints[index] = hash_stage(&hasher, stage, index, streams);
        index++;
    }
    return fingerprints;
}
