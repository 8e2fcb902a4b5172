#include "schema/deserializer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "schema/frame.h"
#include "schema/schema_cache.h"
#include "value/nested.h"

/* The format's decoder checks such a body faster. */
static bool is_json_already(const struct schema *schema, struct text body)
{
    return schema->codec == &codec_json_schema && body.data[0] == '{';
}

static bool append_json(const struct schema *schema, struct text body, struct buffer *out,
                        struct error *error)
{
    size_t start = out->size;
    return schema->codec->decode(schema, body, out, error) &&
           (out->size - start <= LINE_MAX_SIZE ||
            error_set(error, "as JSON, the message is longer than %d MB", LINE_MAX_SIZE >> 20));
}

/* Moves the JSON from the scratch buffer to the arena, with a NUL after it. */
static struct text keep_json(struct workspace *workspace)
{
    buffer_append_byte(&workspace->scratch, '\0');
    struct text json = arena_copy_padded(&workspace->arena, buffer_text(&workspace->scratch));
    json.size--;
    return json;
}

/* No registry has given out so many ids, while text in UTF-16 starts that way. */
static bool looks_framed(struct text value)
{
    return frame_is_on(value) && value.data[1] == 0;
}

/* NULL after a failure. */
static const struct schema *find_framed_schema(const struct deserializer *deserializer,
                                               struct text value, struct error *error)
{
    uint32_t id = frame_id(value);
    const struct schema *schema =
        deserializer->cache ? schema_cache_find(deserializer->cache, id) : NULL;
    const struct codec *wanted = deserializer->options.codec;
    if (LIKELY(schema && (!wanted || schema->codec == wanted)))
        return schema;
    if (!deserializer->cache)
        error_set(error,
                  "the message needs schema %" PRIu32 " of a schema registry; give "
                  "--registry URL, or set CL_REGISTRY",
                  id);
    else if (!schema)
        error_set(error, "the message needs schema %" PRIu32 ", which the registry lacks", id);
    else
        error_set(error, "the message is %s, not %s; leave out --format", schema->codec->name,
                  wanted->name);
    return NULL;
}

static __attribute__((cold)) bool explain_bad_body(const struct deserializer *deserializer,
                                                   struct text value, struct error *error)
{
    if (!deserializer->bare_value)
        return error_suffix(error, " (schema %" PRIu32 ")", frame_id(value));
    if (looks_framed(value) && frame_id(value))
        error_suffix(error, "; the message starts as a schema registry's do, so give "
                            "--registry URL in place of --schema");
    return false;
}

/*
 * Keys often have no schema though values do, and a binary number may start with a zero byte too.
 * So a key has a frame only if the registry has its id.
 */
static bool decode_key(const struct deserializer *deserializer, struct text key,
                       struct batch *batch)
{
    struct workspace *workspace = batch_workspace(batch);
    const struct schema *schema = deserializer->bare_key;
    struct text body = key;
    if (deserializer->cache && frame_is_on(key)) {
        schema = schema_cache_find(deserializer->cache, frame_id(key));
        body = frame_body(key);
    }
    if (!schema)
        return true;
    struct text json = body;
    if (!is_json_already(schema, body)) {
        workspace->scratch.size = 0;
        if (!append_json(schema, body, &workspace->scratch, &workspace->error)) {
            bool is_number = !deserializer->bare_key && key.size == sizeof(int64_t);
            return is_number || error_prefix(&workspace->error, "the key: ");
        }
        json = keep_json(workspace);
    }
    /* A string reads as it would have without a schema. */
    if (json.data[0] == '"')
        json = arena_copy(&workspace->arena, value_string(nested_parse(json), &workspace->arena));
    batch_replace_key(batch, json);
    return true;
}

static NEVER_INLINE bool decode_with_schemas(const struct decoder *decoder,
                                             const struct message *message, struct text value,
                                             struct scanner *envelope, struct batch *batch)
{
    const struct deserializer *deserializer = decoder->settings;
    struct workspace *workspace = batch_workspace(batch);
    if (message->key.data && !decode_key(deserializer, message->key, batch))
        return false;

    const struct schema *schema = message->is_tombstone ? NULL : deserializer->bare_value;
    struct text body = value;
    if (!schema && (deserializer->cache ? frame_is_on(value) : looks_framed(value))) {
        if (!(schema = find_framed_schema(deserializer, value, &workspace->error)))
            return false;
        body = frame_body(value);
    } else if (!schema && deserializer->options.codec && value.size) {
        return error_set(&workspace->error,
                         "the message does not start with a schema's id; if it is a bare body, "
                         "give --schema FILE in place of the registry");
    }
    if (!schema || is_json_already(schema, body))
        return deserializer->json_decoder->decode(decoder, message, body, envelope, batch);

    struct buffer *output = deserializer->gives_plain_rows ? batch_passing_output(batch) : NULL;
    struct buffer *json = output ? output : &workspace->scratch;
    workspace->scratch.size = 0;
    size_t start = json->size;
    if (!append_json(schema, body, json, &workspace->error))
        return explain_bad_body(deserializer, value, &workspace->error);
    if (!deserializer->gives_plain_rows)
        return deserializer->json_decoder->decode(decoder, message, keep_json(workspace), envelope,
                                                  batch);
    if (json->data[start] != '{')
        return error_set(&workspace->error, "the message is %s, not a record",
                         error_excerpt(buffer_text_from(json, start)).text);
    if (output)
        batch_add_passed_row(batch);
    else
        batch_add_valid_row(batch, LINE_FACT, keep_json(workspace), NULL);
    return true;
}

/* Where there are no schemas, only a message that needs one takes the long way. */
static bool decode_json(const struct decoder *decoder, const struct message *message,
                        struct text value, struct scanner *envelope, struct batch *batch)
{
    const struct deserializer *deserializer = decoder->settings;
    if (UNLIKELY(value.data[0] == 0 || deserializer->has_schemas))
        return decode_with_schemas(decoder, message, value, envelope, batch);
    return deserializer->json_decoder->decode(decoder, message, value, envelope, batch);
}

void deserializer_init(struct deserializer *deserializer, const struct format *format,
                       const struct schema_options *options)
{
    *deserializer = (struct deserializer){
        .format = *format,
        .decoder = {.settings = deserializer, .decode = decode_json},
        .json_decoder = format->decoder,
        .gives_plain_rows = format == &format_json,
        .options = *options,
    };
    deserializer->format.decoder = &deserializer->decoder;
}

static bool compile_bare(const struct schema_options *options, const struct codec *codec,
                         const char *argument, const char *message_name, struct schema **schema,
                         struct error *error)
{
    struct definition definition = {0};
    if (definition_load(&definition, codec, argument, error)) {
        struct schema_source source = definition_source(&definition);
        source.message_name = message_name;
        source.sql_types = options->sql_types;
        *schema = definition.codec->compile(&source, error);
    }
    definition_release(&definition);
    return *schema != NULL;
}

bool deserializer_open(struct deserializer *deserializer, struct error *error)
{
    const struct schema_options *options = &deserializer->options;
    bool is_bare = options->schema || options->key_schema;
    deserializer->has_schemas = is_bare || registry_is_given(&deserializer->registry);
    if (is_bare && options->registry)
        return error_set(error, "a registry has each message's schema, so leave out --schema");
    if ((options->message_name && !options->schema) ||
        (options->key_message_name && !options->key_schema))
        return error_set(error, "--message is for --schema; a registry's messages say theirs");
    if (options->codec && !options->schema && (is_bare || !deserializer->has_schemas))
        return error_set(error, "%s needs --registry URL or --schema FILE", options->codec->name);
    if (options->schema &&
        !compile_bare(options, schema_options_value_codec(options), options->schema,
                      options->message_name, &deserializer->bare_value, error))
        return error_prefix(error, "--schema: ");
    if (options->key_schema &&
        !compile_bare(options, schema_options_key_codec(options), options->key_schema,
                      options->key_message_name, &deserializer->bare_key, error))
        return error_prefix(error, "--key-schema: ");
    if (deserializer->has_schemas && !is_bare) {
        deserializer->cache = memory_new(sizeof *deserializer->cache);
        deserializer->cache->registry = &deserializer->registry;
        deserializer->cache->sql_types = options->sql_types;
    }
    return true;
}

void deserializer_release(struct deserializer *deserializer)
{
    if (deserializer->cache)
        schema_cache_release(deserializer->cache);
    free(deserializer->cache);
    if (deserializer->bare_value)
        deserializer->bare_value->codec->free(deserializer->bare_value);
    if (deserializer->bare_key)
        deserializer->bare_key->codec->free(deserializer->bare_key);
    registry_release(&deserializer->registry);
}
