#include "job/protocol/job_hello.h"

#include <stdlib.h>
#include <unistd.h>

#include "job/output_check.h"
#include "ops/keys.h"

static cJSON *describe_keys(const struct keys *keys)
{
    cJSON *fields = cJSON_CreateArray();
    for (size_t i = 0; keys && i < keys->count; i++) {
        const struct syntax *tree = keys->columns[i].tree;
        char *field = memory_copy_string(tree->name.data, tree->name.size);
        if (tree->kind == SYNTAX_FIELD)
            cJSON_AddItemToArray(fields, cJSON_CreateString(field));
        free(field);
    }
    return fields;
}

static void describe_files(const struct job_files *files, cJSON *hello)
{
    cJSON *targets = cJSON_AddArrayToObject(hello, "targets");
    output_list_descriptor(targets, STDOUT_FILENO);
    for (size_t kind = 0; kind < SPOOL_KIND_COUNT; kind++) {
        if (files->spools[kind].output)
            cJSON_AddItemToArray(targets, cJSON_CreateString(files->spools[kind].target));
    }
    const struct spool *spool = &files->spools[SPOOL_OUTPUT];
    if (!spool->output)
        return;
    cJSON *output = cJSON_AddObjectToObject(hello, "output");
    cJSON_AddStringToObject(output, "target", spool->target);
    cJSON_AddBoolToObject(output, "appends", spool->file->appends);
    cJSON_AddBoolToObject(output, "replaces", spool->file->replaces);
    cJSON_AddBoolToObject(output, "is_partitioned", spool->file->part_name != NULL);
}

cJSON *job_hello_new(const struct job_stage *job)
{
    const struct op_traits *traits = &job->op->traits;
    cJSON *hello = link_message("hello");
    cJSON_AddStringToObject(hello, "tool", job->tool_name);
    cJSON_AddStringToObject(hello, "query", job->query);
    cJSON_AddItemToObject(hello, "key_fields", describe_keys(traits->keys));
    cJSON_AddItemToObject(hello, "computed_fields",
                          cJSON_Duplicate(job->op->computed_fields, true));
    cJSON_AddItemToObject(hello, "listed_fields", cJSON_Duplicate(job->op->listed_fields, true));
    document_add_integer(hello, "memory", traits->memory);
    document_add_integer(hello, "product", traits->product);
    cJSON_AddBoolToObject(hello, "is_final", traits->is_final);
    cJSON_AddBoolToObject(hello, "has_windows", traits->has_windows);
    cJSON_AddBoolToObject(hello, "makes_watermarks", traits->makes_watermarks);
    cJSON_AddBoolToObject(hello, "needs_watermarks", traits->needs_watermarks);
    cJSON_AddBoolToObject(hello, "drops_watermarks", traits->drops_watermarks);
    cJSON_AddBoolToObject(hello, "has_transaction", job->op->transaction != NULL);
    cJSON_AddBoolToObject(hello, "closes_keys", job_stage_closes_keys(job));
    cJSON_AddBoolToObject(hello, "can_send_differences", job->op->finish_edit != NULL);
    if (job->op->describe)
        job->op->describe(job->op, hello);
    describe_files(&job->files, hello);
    if (job->is_reader)
        cJSON_AddItemToObject(hello, "source", job->source->describe(job->source));
    return hello;
}
