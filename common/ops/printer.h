/* The operator that prints decoded rows as lines. It keeps no state. */
#pragma once

#include "ops/operator.h"

struct printer_options {
    bool tags_facts; /* print them as +I */
    bool adds_meta;  /* _topic, _partition, _offset, _timestamp, _key and _headers */
};

struct op *printer_new(struct printer_options options);
