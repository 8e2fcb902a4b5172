/*
 * A job as one member of a consumer group: it runs a pipeline for each partition that Kafka assigns
 * to it. The assignment only avoids wasted work. The output stays right because each partition's
 * writer fences the previous one. With several readers, the first one's topic is what Kafka
 * assigns, and a pipeline reads the same partition of the others.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "job/job.h"
#include "job/lag_monitor.h"
#include "job/protocol/stage_tree.h"
#include "job/publish.h"
#include "job/reader_ends.h"
#include "job/split_check.h"
#include "kafka/group.h"

enum {
    /* A pipeline also fails when a member that was taken for dead wakes up and fences it. */
    MOST_TRIES = 3,
    RETRY_PAUSE_MS = 1500,
    REVOKE_TIMEOUT_MS =
        10000, /* for a last checkpoint; the next owner redoes what it would have held */
};

/* This member's work on one partition. */
struct task {
    char *folder;
    char *id;
    struct run *run; /* NULL while none is under way */
    bool is_finished;
    int failure_count;
    int64_t next_try_ms;
};

struct membership {
    const struct job_settings *settings;
    cJSON *stages; /* their descriptions */
    cJSON *topics; /* the names of those that are shared out, the first reader's first */
    cJSON *identity;
    cJSON *job_ids; /* the "ids" of the jobs that the folder has held, this one last */
    bool has_begun; /* before this member started */
    bool needs_fixed_partitions;
    struct kafka_group *group;
    struct lag_monitor other_clusters; /* of lookup tables */
    struct task *tasks;                /* by partition */
    int32_t task_count;
    int64_t revoke_deadline_ms; /* 0 unless a rebalance is waiting for us */
};

static const cJSON *source_of(const struct membership *member)
{
    return document_member(member->stages->child, "source");
}

static const cJSON *topic_of(const struct membership *member)
{
    return document_member(source_of(member), "topics")->child;
}

static bool check_count_is_kept(const struct membership *member, const char *topic, int32_t count,
                                struct error *error)
{
    int64_t first_count = document_integer(member->identity, "partitions");
    if (count == first_count || (count > first_count && !member->needs_fixed_partitions))
        return true;
    return error_set(error,
                     "%s has %" PRId32 " partitions, and had %" PRId64 " when the job began, so "
                     "keys would move away from their state. Copy the topic to one that is "
                     "partitioned afresh (cl-read | cl-write -k KEY), and run on that with a new "
                     "folder",
                     topic, count, first_count);
}

static bool check_counts_agree(const char *topic, int64_t count, const char *first_topic,
                               int64_t first_count, struct error *error)
{
    return count == first_count ||
           error_set(error,
                     "%s has %" PRId64 " partitions and %s has %" PRId64 ", but a group gives the "
                     "same partition of each topic to one pipeline. Copy one to a topic with the "
                     "other's count (cl-read | cl-write -k KEY), or run without --group",
                     first_topic, first_count, topic, count);
}

static bool check_partition_counts(const struct membership *member, struct error *error)
{
    const char *first_topic = member->topics->child->valuestring;
    size_t index = 0;
    const cJSON *topic;
    cJSON_ArrayForEach (topic, member->topics) {
        int32_t count = kafka_group_count_partitions(member->group, index++);
        if (!check_count_is_kept(member, topic->valuestring, count, error) ||
            !check_counts_agree(topic->valuestring, count, first_topic,
                                kafka_group_count_partitions(member->group, 0), error))
            return false;
    }
    return true;
}

/* Asked before each commit, so that no row from after a change of count is ever published. */
static bool approve(void *context, struct error *error)
{
    const struct membership *member = context;
    if (member->needs_fixed_partitions)
        kafka_group_refresh_counts(member->group);
    return check_partition_counts(member, error);
}

static bool is_shared_out(const struct membership *member, const char *name)
{
    const cJSON *topic;
    cJSON_ArrayForEach (topic, member->topics) {
        if (strcmp(topic->valuestring, name) == 0)
            return true;
    }
    return false;
}

/* A group has one offset for a partition, and where a topic is also shared out, it is that one. */
static void commit_table_offsets(struct membership *member, const struct run *run, size_t index)
{
    const cJSON *source = run_stage_source(run->stages[index]);
    if (strcmp(document_string(source, "brokers"), document_string(source_of(member), "brokers")) !=
        0) {
        lag_monitor_commit(&member->other_clusters, run, index);
        return;
    }
    const cJSON *topic;
    cJSON_ArrayForEach (topic, document_member(source, "topics")) {
        if (is_shared_out(member, document_string(topic, "name")))
            return;
    }
    kafka_group_commit_offsets(member->group, checkpoint_position(run->checkpoint, (int)index));
}

/* Every pipeline reads the tables of lookups, and that of partition 0 commits their offsets. */
static void on_commit(void *context, const struct run *run)
{
    struct membership *member = context;
    if (run->commit_count > 1) {
        member->tasks[run->plan.partition].failure_count = 0;
        last_run_clear_error(member->settings->last_run);
    }
    for (int i = 0; i < (int)run->stage_count; i++) {
        if (!document_member(run_stage_source(run->stages[i]), "topics"))
            continue;
        if (!stage_feeds_lookup_table(run->descriptions, i))
            kafka_group_commit_offsets(member->group, checkpoint_position(run->checkpoint, i));
        else if (run->plan.partition == 0)
            commit_table_offsets(member, run, (size_t)i);
    }
}

static void add_tasks(struct membership *member)
{
    while (member->task_count < kafka_group_count_partitions(member->group, 0)) {
        int32_t partition = member->task_count++;
        member->tasks = memory_grow_array(member->tasks, (size_t)partition, sizeof(struct task));
        member->tasks[partition] = (struct task){
            .folder = folder_of_partition(member->settings->folder, partition),
            .id = memory_format("clpipe-%s-%" PRId32, document_string(member->identity, "id"),
                                partition),
        };
    }
}

static void start_run(struct membership *member, int32_t partition)
{
    struct task *task = &member->tasks[partition];
    struct run_plan plan = job_plan(member->settings, RUN_RESUMING, task->id);
    plan.folder = task->folder;
    plan.partition = partition;
    plan.sibling_count = member->task_count - 1; /* it may have to take over every partition */
    plan.is_added_partition = partition >= document_integer(member->identity, "partitions");
    plan.context = member;
    plan.approve = approve;
    plan.committed = on_commit;
    task->run = memory_new(sizeof *task->run);
    run_start(task->run, &plan);
}

static void end_run(struct task *task)
{
    if (task->run)
        run_release(task->run);
    free(task->run);
    task->run = NULL;
}

/* False if the member cannot go on. */
static bool handle_run_end(struct task *task, enum assignment assignment, struct error *error)
{
    const struct run *run = task->run;
    task->is_finished = !run->has_failed && !run->wants_to_stop &&
                        !publish_is_pending(task->folder, run->checkpoint);
    task->next_try_ms = clock_steady_ms() + RETRY_PAUSE_MS;
    if (!run->has_failed || assignment != ASSIGNMENT_ASSIGNED)
        return true;
    *error = run->error;
    error_prefix(error, "partition %" PRId64 ": ", run->plan.partition);
    if (run->is_refused || run_has_own_fault(run) || ++task->failure_count == MOST_TRIES ||
        job_is_asked_to_stop())
        return false;
    log_line("%s; trying again", error->text);
    return true;
}

/* A job that has run before need not wait to own the group, as format 1 recorded no owner. */
static bool may_start(const struct membership *member)
{
    enum group_owner_state group_owner = kafka_group_owner_state(member->group);
    return group_owner == GROUP_OWNER_OURS ||
           (group_owner == GROUP_OWNER_OPEN && member->has_begun);
}

static bool advance_task(struct membership *member, int32_t partition, struct buffer *poll_fds,
                         struct error *error)
{
    struct task *task = &member->tasks[partition];
    enum assignment assignment = kafka_group_assignment(member->group, partition);
    bool should_run =
        assignment == ASSIGNMENT_ASSIGNED && may_start(member) && !job_is_asked_to_stop();
    if (assignment == ASSIGNMENT_NONE) {
        end_run(task);
        *task = (struct task){.folder = task->folder, .id = task->id};
        return true;
    }
    if (!task->run && should_run && !task->is_finished && clock_steady_ms() >= task->next_try_ms)
        start_run(member, partition);
    if (!task->run)
        return true;

    if (!should_run)
        run_stop(task->run);
    run_advance(task->run);
    if (task->run->phase != RUN_OVER) {
        run_add_poll_fds(task->run, poll_fds);
        return true;
    }
    bool goes_on = handle_run_end(task, assignment, error);
    if (!goes_on)
        error_set(&member->settings->last_run->cause, "partition %" PRId32 ": %s", partition,
                  task->run->cause.text);
    end_run(task);
    return goes_on;
}

static void release_revoked_when_ready(struct membership *member)
{
    bool is_busy = false;
    for (int32_t partition = 0; partition < member->task_count; partition++)
        is_busy |= member->tasks[partition].run &&
                   kafka_group_assignment(member->group, partition) == ASSIGNMENT_REVOKED;
    if (is_busy && !member->revoke_deadline_ms)
        member->revoke_deadline_ms = clock_steady_ms() + REVOKE_TIMEOUT_MS;
    if (!is_busy || clock_steady_ms() >= member->revoke_deadline_ms) {
        kafka_group_release_revoked(member->group);
        member->revoke_deadline_ms = 0;
    }
}

/* Whether some member has committed the partition up to where it ended when this one started. */
static bool has_caught_up(const struct membership *member, int32_t partition)
{
    if (partition >= document_integer(topic_of(member), "partitions"))
        return true;
    const char *folder = member->tasks[partition].folder;
    cJSON *checkpoint;
    if (!folder_load_current(folder, &checkpoint, &(struct error){0}) || !checkpoint)
        return false;
    bool has_reached = reader_ends_are_reached(member->stages, checkpoint) &&
                       !publish_is_pending(folder, checkpoint);
    cJSON_Delete(checkpoint);
    return has_reached;
}

/* A member that is done stays until the others are, in case it must take over from one. */
static bool is_over(const struct membership *member)
{
    bool has_finished_any = false;
    for (int32_t partition = 0; partition < member->task_count; partition++) {
        if (member->tasks[partition].run)
            return false;
        has_finished_any |= member->tasks[partition].is_finished;
    }
    if (job_is_asked_to_stop())
        return true;
    if (!reader_ends_exist(member->stages))
        return has_finished_any;
    for (int32_t partition = 0; partition < member->task_count; partition++) {
        if (!member->tasks[partition].is_finished && !has_caught_up(member, partition))
            return false;
    }
    return true;
}

/* Lets the writers abort. Killed, they would leave transactions open, which hold up consumers. */
static void abort_runs(struct membership *member, struct buffer *poll_fds)
{
    for (;;) {
        bool have_all_ended = true;
        for (int32_t partition = 0; partition < member->task_count; partition++) {
            struct run *run = member->tasks[partition].run;
            if (!run)
                continue;
            run_fail(run);
            run_advance(run);
            if (run->phase == RUN_OVER) {
                end_run(&member->tasks[partition]);
                continue;
            }
            run_add_poll_fds(run, poll_fds);
            have_all_ended = false;
        }
        if (have_all_ended)
            return;
        job_wait(poll_fds);
    }
}

static bool run_tasks(struct membership *member, struct error *error)
{
    struct buffer poll_fds = {0};
    bool goes_on = true;
    do {
        job_wait(&poll_fds);
        lag_monitor_poll(&member->other_clusters);
        goes_on = kafka_group_poll(member->group, error) && check_partition_counts(member, error);
        add_tasks(member);
        for (int32_t partition = 0; goes_on && partition < member->task_count; partition++)
            goes_on = advance_task(member, partition, &poll_fds, error);
        release_revoked_when_ready(member);
    } while (goes_on && !is_over(member));
    abort_runs(member, &poll_fds);
    buffer_release(&poll_fds);
    return goes_on;
}

/*
 * Starts the pipeline only to get its description, so that a wrong one is refused before joining.
 */
static bool describe_pipeline(struct membership *member, struct error *error)
{
    struct run_plan plan = job_plan(member->settings, RUN_DESCRIBE, NULL);
    struct run run;
    if (job_run_to_end(&run, &plan, NULL, error))
        member->stages = cJSON_Duplicate(run.descriptions, true);
    else
        member->settings->last_run->cause = run.cause;
    run_release(&run);
    return member->stages && check_splittable(member->stages, member->settings->partitioned_by,
                                              &member->needs_fixed_partitions, error);
}

static bool list_topics(struct membership *member, struct error *error)
{
    member->topics = cJSON_CreateArray();
    for (int i = 0; i < cJSON_GetArraySize(member->stages); i++) {
        const cJSON *source = document_member(cJSON_GetArrayItem(member->stages, i), "source");
        if (!source || stage_feeds_lookup_table(member->stages, i))
            continue;
        const cJSON *topic = document_member(source, "topics")->child;
        const char *name = document_string(topic, "name");
        if (!check_counts_agree(name, document_integer(topic, "partitions"),
                                document_string(topic_of(member), "name"),
                                document_integer(topic_of(member), "partitions"), error))
            return false;
        if (!is_shared_out(member, name))
            cJSON_AddItemToArray(member->topics, cJSON_CreateString(name));
    }
    return true;
}

static bool init_identity(struct membership *member, struct error *error)
{
    const struct job_settings *settings = member->settings;
    cJSON *proposal = cJSON_CreateObject();
    cJSON_AddStringToObject(proposal, "group", settings->group);
    document_copy_member(proposal, source_of(member), "brokers");
    cJSON_AddStringToObject(proposal, "topic", document_string(topic_of(member), "name"));
    cJSON_AddItemToObject(proposal, "topics", cJSON_Duplicate(member->topics, true));
    document_copy_member(proposal, topic_of(member), "partitions");
    cJSON *stages = cJSON_AddArrayToObject(proposal, "stages");
    const cJSON *stage;
    cJSON_ArrayForEach (stage, member->stages)
        change_save_stage(stages, stage, NULL);
    member->identity = folder_ensure_identity(settings->folder, proposal, error);
    cJSON_Delete(proposal);
    if (!member->identity)
        return false;
    const char *group = document_string(member->identity, "group");
    if (strcmp(group, settings->group) != 0)
        return error_set(error, "%s belongs to %s%s; use another folder, or --reset",
                         settings->folder, *group ? "the group " : "a job without --group", group);
    struct change change;
    return change_plan(&change, member->stages, member->identity, CHANGE_IN_GROUP, error) &&
           check_count_is_kept(member, document_string(topic_of(member), "name"),
                               (int32_t)document_integer(topic_of(member), "partitions"), error);
}

/* The file outlives --reset, so that the folder's next job may take over the group. */
static bool record_job_id(struct membership *member, struct error *error)
{
    char *path = memory_format("%s/history.json", member->settings->folder);
    member->job_ids = access(path, F_OK) == 0 ? document_load(path, error) : cJSON_CreateObject();
    bool is_settled = member->job_ids != NULL;
    cJSON *ids = document_member(member->job_ids, "ids");
    const cJSON *last = cJSON_GetArrayItem(ids, cJSON_GetArraySize(ids) - 1);
    const char *id = document_string(member->identity, "id");
    if (is_settled && !(last && strcmp(last->valuestring, id) == 0)) {
        cJSON_AddItemToArray(ids ? ids : cJSON_AddArrayToObject(member->job_ids, "ids"),
                             cJSON_CreateString(id));
        is_settled = document_save(member->job_ids, path, error);
    }
    free(path);

    char *first_folder = folder_of_partition(member->settings->folder, 0);
    member->has_begun = folder_latest_attempt(first_folder) > 0;
    free(first_folder);
    return is_settled;
}

bool job_run_in_group(const struct job_settings *settings, struct error *error)
{
    struct membership member = {.settings = settings, .other_clusters.name = settings->group};
    if (describe_pipeline(&member, error) && list_topics(&member, error) &&
        init_identity(&member, error) && record_job_id(&member, error))
        member.group = kafka_group_new(document_member(source_of(&member), "connection"),
                                       settings->group, error);
    bool is_done = member.group &&
                   kafka_group_join(member.group, member.topics,
                                    document_member(member.job_ids, "ids"), error) &&
                   run_tasks(&member, error);

    for (int32_t partition = 0; partition < member.task_count; partition++) {
        end_run(&member.tasks[partition]);
        free(member.tasks[partition].folder);
        free(member.tasks[partition].id);
    }
    free(member.tasks);
    kafka_group_free(member.group);
    lag_monitor_release(&member.other_clusters);
    cJSON_Delete(member.topics);
    cJSON_Delete(member.job_ids);
    cJSON_Delete(member.identity);
    cJSON_Delete(member.stages);
    return is_done;
}
