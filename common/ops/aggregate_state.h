/* How an aggregate's state is laid out: a header, and then the function's own. */
#pragma once

#include "ops/aggregate.h"
#include "state/list.h"

struct aggregate_header {
    int64_t count;
    struct list distinct; /* there only if the aggregate `lists_distinct` */
};

/* A value of a DISTINCT aggregate. Its owner is the group. */
struct distinct_value {
    struct entry entry;
    uint64_t changes : 62;
    uint64_t has_fact : 1;
    uint64_t is_double : 1;
    struct list_links links; /* there only if the aggregate `lists_distinct` */
};

static inline size_t aggregate_header_size(const struct aggregate *aggregate)
{
    return aggregate->lists_distinct ? sizeof(struct aggregate_header)
                                     : offsetof(struct aggregate_header, distinct);
}
