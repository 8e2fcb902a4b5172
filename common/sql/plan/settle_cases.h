/*
 * Simplifies a projection by what its filter has shown. After `WHERE kind = 2`, a CASE need not ask
 * whether `kind = 1`. Tables with one stream of several kinds of event are full of these.
 */
#pragma once

#include "sql/nodes/node.h"

/* A plan_rule, for projections that have absorbed their filters. */
struct plan_node *settle_cases(struct planner *planner, struct plan_node *node);
