/* A sink that writes each message as a line. */
#pragma once

#include "format/sink.h"
#include "stream/output.h"

/*
 * Writes to the output, which it borrows. Given a path, it points the output at a draft that
 * replaces the file when the sink is finished. Returns NULL if that cannot be opened.
 */
struct sink *file_sink_new(struct output *output, const char *path, struct error *error);
