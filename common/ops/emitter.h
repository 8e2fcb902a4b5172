/* Turns a key's row before and after into output, and owns --every and --final. */
#pragma once

#include "ops/keyspace.h"

struct emit_settings {
    bool is_final;    /* print each result once, when its key closes */
    int64_t every_ms; /* or print at most one change per key in this time; 0 for all changes */
};

/* What a change is a change of: a key, and where that has several rows, which of them. */
struct emit_key {
    const struct keyspace *keyspace;
    uint32_t id;
    int64_t variant;
};

/* Either text may be missing. */
typedef void emit_printer(struct op *op, struct text before, struct text after);

struct emitter {
    struct op *op;
    struct emit_settings settings;
    emit_printer *print; /* NULL prints changelog lines */

    struct table held; /* what --every holds back */
    struct schedule held_order;
    struct buffer held_key;
    int64_t next_release_ms;
};

/* The operator must have its store. */
void emitter_init(struct emitter *emitter, struct op *op, const struct emit_settings *settings);
void emitter_release(struct emitter *emitter);

void emitter_hold(struct emitter *emitter, struct emit_key key, struct text before,
                  struct text after);

static inline void emitter_print(struct emitter *emitter, struct text before, struct text after)
{
    if (emitter->print)
        emitter->print(emitter->op, before, after);
    else
        line_write_change(&emitter->op->output->buffer, before, after);
}

/* The texts are padded, and lie outside the store. Not for --final. */
static inline void emitter_change(struct emitter *emitter, struct emit_key key, struct text before,
                                  struct text after)
{
    if (UNLIKELY(emitter->settings.every_ms))
        emitter_hold(emitter, key, before, after);
    else
        emitter_print(emitter, before, after);
}

/* Prints a padded row that can no longer change. */
void emitter_fact(struct emitter *emitter, struct text row);

/* Whether another interval of --every has passed since it last said so. */
bool emitter_is_due(struct emitter *emitter);

/* Prints the held changes of the keys that close at this time or before. */
void emitter_print_held(struct emitter *emitter, int64_t closing_us);
