#include "sql/plan/ttl.h"

#include "sql/connectors/connector.h"
#include "sql/settings.h"

static const struct setting *setting_of(const struct planner *planner)
{
    return settings_get(planner, "table.exec.state.ttl");
}

/* A final result needs all its rows, and Flink's batch mode has no time to live either. */
static void add_options(struct planner *planner, const struct setting *ttl,
                        struct pipeline *pipeline)
{
    const char *length = planner->is_final ? NULL : option_duration(planner, ttl).text;
    pipeline_add_option(pipeline, "--ttl", length);
    pipeline_add_flag(pipeline, "--ttl-silent", length);
}

void ttl_add_setting(struct planner *planner, struct pipeline *pipeline)
{
    add_options(planner, setting_of(planner), pipeline);
}

/* A hint names inputs, and one that it leaves out has the setting's time. */
static const struct setting *choose(struct planner *planner, const struct plan_node *node)
{
    const struct settings *hints = node->ttl_hints;
    if (!hints || !hints->count || planner->is_final)
        return setting_of(planner);
    const struct setting *chosen =
        hints->count < node->input_count ? setting_of(planner) : hints->items;
    for (size_t i = 0; i < hints->count; i++) {
        if (option_duration(planner, &hints->items[i]).ms != option_duration(planner, chosen).ms)
            parser_fail(planner->parser, hints->items[i].at,
                        "STATE_TTL must give both sides of a join the same time, since a key's "
                        "rows are forgotten together");
    }
    return chosen;
}

void ttl_add_to_node(struct planner *planner, const struct plan_node *node,
                     struct pipeline *pipeline)
{
    add_options(planner, choose(planner, node), pipeline);
}
