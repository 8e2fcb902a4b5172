/* A job on one machine: one pipeline for all of its input. */
#include <stdlib.h>

#include "base/log.h"
#include "base/memory.h"
#include "job/job.h"
#include "kafka/group.h"

struct monitor {
    const char *name;
    struct kafka_group *group;
};

static void show_offsets(void *context, const struct run *run)
{
    struct monitor *monitor = context;
    const cJSON *connection = document_member(run_source(run), "connection");
    struct error error;
    if (connection && run->commit_count == 1 &&
        !(monitor->group = kafka_group_new(connection, monitor->name, &error)))
        log_line("warning: no offsets for lag monitors: %s", error.text);
    if (monitor->group)
        kafka_group_show_offsets(monitor->group, document_member(run->checkpoint, "position"));
}

static void tend_monitor(void *context)
{
    const struct monitor *monitor = context;
    if (monitor->group)
        kafka_group_poll(monitor->group, &(struct error){0});
}

bool job_run_alone(const struct job_settings *settings, struct error *error)
{
    cJSON *proposal = cJSON_CreateObject();
    cJSON *identity = folder_settle_identity(settings->folder, proposal, error);
    cJSON_Delete(proposal);
    if (!identity)
        return false;
    bool is_done = !document_member(identity, "group") ||
                   error_set(error, "%s belongs to a group; run it with --group %s",
                             settings->folder, document_string(identity, "group"));
    if (is_done) {
        char *id = memory_format("clpipe-%s", document_string(identity, "id"));
        struct monitor monitor = {.name = settings->offsets_group};
        struct run_plan plan = job_plan(settings, RUN_RESUMING, id);
        plan.context = &monitor;
        plan.committed = show_offsets;
        struct run run;
        is_done = job_see_through(&run, &plan, tend_monitor, error);
        run_release(&run);
        kafka_group_free(monitor.group);
        free(id);
    }
    cJSON_Delete(identity);
    return is_done;
}
