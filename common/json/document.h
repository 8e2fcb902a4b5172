/* Small JSON documents, on cJSON: reading members with defaults, and files with a checksum. */
#pragma once

#include <cJSON.h>

#include "base/buffer.h"
#include "base/error.h"

/* A missing member, or a NULL object, gives NULL, 0, false or "". */
static inline cJSON *document_member(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

int64_t document_integer(const cJSON *object, const char *name);
const char *document_string(const cJSON *object, const char *name);

static inline bool document_flag(const cJSON *object, const char *name)
{
    return cJSON_IsTrue(document_member(object, name));
}

/* A double cannot hold 64 bits, so a checksum is a string of hex digits. */
uint64_t document_checksum(const cJSON *object, const char *name);
void document_add_checksum(cJSON *object, const char *name, uint64_t checksum);

/* Any bytes: a string where they are text, and otherwise an array of numbers. */
void document_add_bytes(cJSON *object, const char *name, struct text bytes);
void document_append_bytes(const cJSON *object, const char *name, struct buffer *out);

static inline void document_add_integer(cJSON *object, const char *name, int64_t integer)
{
    cJSON_AddNumberToObject(object, name, (double)integer);
}

/* Adds the member as true, unless the object has it. */
void document_set_flag(cJSON *object, const char *name);

/* Does nothing if `from` lacks the member. */
void document_copy_member(cJSON *to, const cJSON *from, const char *name);

/* Appends an empty object to the array, and gives it. */
cJSON *document_append_object(cJSON *array);

/* The document on one line, to be freed. */
char *document_print(const cJSON *document);

/* The file has the document on its first line, and that line's checksum on its second. */
bool document_save(const cJSON *document, const char *path, struct error *error);
cJSON *document_load(const char *path, struct error *error);
