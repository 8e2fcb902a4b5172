/* The options of the tools that keep results up to date. */
#pragma once

#include "ops/emitter.h"
#include "runtime/options.h"

/* A table for `shared_options`. A process has only one. */
const struct option_row *emit_options(struct emit_settings *settings);
