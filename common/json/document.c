#include "json/document.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/file.h"
#include "base/file_draft.h"
#include "base/memory.h"

int64_t document_integer(const cJSON *object, const char *name)
{
    double number = cJSON_GetNumberValue(document_member(object, name));
    return fabs(number) < 0x1p62 ? (int64_t)number : 0;
}

const char *document_string(const cJSON *object, const char *name)
{
    const char *string = cJSON_GetStringValue(document_member(object, name));
    return string ? string : "";
}

uint64_t document_checksum(const cJSON *object, const char *name)
{
    return strtoull(document_string(object, name), NULL, 16);
}

void document_add_checksum(cJSON *object, const char *name, uint64_t checksum)
{
    char digits[2 * sizeof checksum + 1];
    snprintf(digits, sizeof digits, "%016" PRIx64, checksum);
    cJSON_AddStringToObject(object, name, digits);
}

void document_add_bytes(cJSON *object, const char *name, struct text bytes)
{
    char *string = memory_copy_string(bytes.size ? bytes.data : "", bytes.size);
    if (strlen(string) == bytes.size) {
        cJSON_AddStringToObject(object, name, string);
    } else {
        cJSON *array = cJSON_AddArrayToObject(object, name);
        for (size_t i = 0; i < bytes.size; i++)
            cJSON_AddItemToArray(array, cJSON_CreateNumber((unsigned char)bytes.data[i]));
    }
    free(string);
}

void document_append_bytes(const cJSON *object, const char *name, struct buffer *out)
{
    buffer_append(out, text_of(document_string(object, name)));
    const cJSON *byte;
    cJSON_ArrayForEach (byte, document_member(object, name))
        buffer_append_byte(out, (char)byte->valueint);
}

void document_set_flag(cJSON *object, const char *name)
{
    if (!document_member(object, name))
        cJSON_AddTrueToObject(object, name);
}

void document_copy_member(cJSON *to, const cJSON *from, const char *name)
{
    cJSON_AddItemToObject(to, name, cJSON_Duplicate(document_member(from, name), true));
}

cJSON *document_append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

char *document_print(const cJSON *document)
{
    char *line = cJSON_PrintUnformatted(document);
    if (!line)
        memory_exhausted();
    return line;
}

static void write_with_checksum(struct buffer *out, struct text line)
{
    buffer_append(out, line);
    buffer_printf(out, "\n{\"checksum\":\"%016" PRIx64 "\"}\n",
                  (uint64_t)XXH3_64bits(line.data, line.size));
}

bool document_save(const cJSON *document, const char *path, struct error *error)
{
    char *line = document_print(document);
    struct buffer content = {0};
    write_with_checksum(&content, text_of(line));
    struct file_draft draft;
    bool is_saved = file_draft_open(&draft, path, FILE_MODE_IN_JOB, error) &&
                    (file_write_all(draft.fd, buffer_text(&content)) ||
                     error_set_system(error, "cannot write %s", path)) &&
                    file_draft_commit(&draft, error);
    file_draft_release(&draft);
    buffer_release(&content);
    free(line);
    return is_saved;
}

cJSON *document_load(const char *path, struct error *error)
{
    struct text content;
    if (!file_map(path, &content, error))
        return NULL;
    const char *newline = memchr(content.data, '\n', content.size);
    struct text line = text_between(content.data, newline ? newline : content.data);
    struct buffer expected = {0};
    write_with_checksum(&expected, line);
    cJSON *document = text_equal(content, buffer_text(&expected))
                          ? cJSON_ParseWithLength(line.data, line.size)
                          : NULL;
    if (!document)
        error_set(error, "%s is damaged: its checksum is wrong", path);
    buffer_release(&expected);
    file_unmap(content);
    return document;
}
