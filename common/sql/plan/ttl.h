/* 'table.exec.state.ttl' and the STATE_TTL hint. Flink forgets an idle key without a retraction. */
#pragma once

#include "sql/nodes/node.h"

/* Gives the last command the setting's time to live, if there is one. */
void ttl_add_setting(struct planner *planner, struct pipeline *pipeline);

/* For a node whose state nothing else frees. The hint of its SELECT comes first. */
void ttl_add_to_node(struct planner *planner, const struct plan_node *node,
                     struct pipeline *pipeline);
