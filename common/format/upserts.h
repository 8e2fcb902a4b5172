/*
 * Keeps each key's row, and so prints whole changes for messages that give only a new row or a key.
 * A message that comes again changes nothing, or is undone by those that follow it.
 */
#pragma once

#include "format/capture.h"
#include "ops/materializer.h"

struct upserts {
    struct op *op;
    struct keys keys; /* none: the key is the message's */
    struct key_column window_end;
    struct keys message_keys;
    struct materializer *materializer;
    struct buffer scratch;
    struct arena arena;
};

/* What `prepare` makes. */
struct upsert_row {
    struct keyed_row keyed;
    bool has_null_key;
    bool has_gaps;
};

/* It must not move afterwards. Release it even after a failure. */
bool upserts_init(struct upserts *upserts, struct op *op, const char *key_list,
                  struct error *error);
void upserts_release(struct upserts *upserts);

/* Fills in all but the text. Rows of different tables never share a key. */
bool upserts_prepare(const struct upserts *upserts, const struct row *row, bool merges_tables,
                     struct upsert_row *prepared, struct workspace *workspace);
enum verdict upserts_apply(struct upserts *upserts, const struct step *step, struct error *error);

/* Takes back every row or, given a name, those of one among merged tables. */
void upserts_clear(struct upserts *upserts, const struct table_name *table);
