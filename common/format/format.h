/* The formats: how messages become rows, and how steps become messages. */
#pragma once

#include "stream/batch.h"
#include "stream/step.h"

struct writer;

struct format {
    const char *name;

    /* NULL if it cannot be read. */
    const struct decoder *decoder;

    /* NULL if it cannot be written. The step holds the written rows of format/writer.h. */
    enum verdict (*encode)(struct writer *writer, const struct step *step, struct error *error);
    const char *added_field; /* that it puts on every row, so no row may have it already */
    bool keeps_facts;        /* a fact's message is just its row */
    bool is_lossless;        /* it keeps facts in order too and, in a file, control lines */
};

enum format_side {
    FORMAT_READ,
    FORMAT_WRITE,
};

/* Returns NULL with an error that lists the formats of that side. */
const struct format *format_find(const char *name, enum format_side side, struct error *error);

extern const struct format format_json;
extern const struct format format_changelog;
extern const struct format format_raw;
extern const struct format format_retract;

/* For files of no stated format: what `json` reads, and change and control lines too. */
extern const struct decoder format_file_decoder;
