/*
 * The conversation with each stage:
 *
 *     stage            runner
 *     hello        ->
 *                  <-  welcome
 *     started      ->              as `!start` passes, with the ids of its inputs
 *                  <-  fence       to a writer with transactions
 *     fenced       ->              with the last commit record, which names the checkpoint
 *                  <-  restore
 *     saved        ->              as each `!barrier` passes; once all have, it is a checkpoint
 *                  <-  commit      to a writer with transactions
 *     committed    ->
 *                  <-  committed   to the readers, with the time of the next barrier
 *     done         ->              as it leaves; or "failed", or "cancelled" for another's fault
 *
 * A stage also says "idle" for each second without input, and the runner may tell the readers
 * "stop".
 */
#include "job/protocol/run.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "job/protocol/stage_tree.h"

enum {
    IDLE_REPORT_MS = 1000,
};

static bool start_shell(struct run *run, const struct link_address *address)
{
    bool is_once = run->plan.kind == RUN_ONCE;
    int output_fd = is_once ? run->plan.output->fd : relay_open(&run->relay, &run->error);
    char *setting = memory_format(LINK_ADDRESS_VARIABLE "=%s", address->text);
    char *settings[] = {setting, is_once ? LINK_ONCE_VARIABLE "=1" : NULL, NULL};
    if (run->plan.partition != RUN_ALL_PARTITIONS)
        settings[1] = LINK_GROUP_VARIABLE "=1";
    bool is_started = output_fd >= 0 && shell_start(&run->shell, run->plan.pipeline, settings,
                                                    output_fd, &run->error);
    if (!is_once && output_fd >= 0)
        close(output_fd);
    free(setting);
    return is_started;
}

void run_start(struct run *run, const struct run_plan *plan)
{
    *run = (struct run){.plan = *plan, .shell.liveness_fd = -1, .relay.fd = -1, .next = {1, 1}};
    struct link_address address;
    run->listener = link_listen(&address, &run->error);
    run->deadline_ms = clock_steady_ms() + plan->patience_ms;
    if (run->listener < 0 || !start_shell(run, &address)) {
        run->has_failed = true;
        run->cause = run->error;
        run->phase = RUN_OVER;
    }
}

void run_release(struct run *run)
{
    if (run->listener >= 0)
        close(run->listener);
    shell_release(&run->shell, !run->has_failed && run->plan.kind != RUN_DESCRIBE);
    relay_release(&run->relay);
    for (size_t i = 0; i < run->stage_count; i++) {
        link_release(&run->stages[i]->link);
        cJSON_Delete(run->stages[i]->hello);
        cJSON_Delete(run->stages[i]->input_ids);
        cJSON_Delete(run->stages[i]->report);
        free(run->stages[i]);
    }
    free(run->stages);
    cJSON_Delete(run->descriptions);
    cJSON_Delete(run->checkpoint);
    cJSON_Delete(run->pending);
}

static void add_poll_fd(int fd, struct buffer *poll_fds)
{
    struct pollfd wait = {.fd = fd, .events = POLLIN};
    buffer_append(poll_fds, (struct text){(const char *)&wait, sizeof wait});
}

void run_add_poll_fds(const struct run *run, struct buffer *poll_fds)
{
    add_poll_fd(run->listener, poll_fds);
    add_poll_fd(run->relay.fd, poll_fds);
    for (size_t i = 0; i < run->stage_count; i++) {
        if (!run->stages[i]->link.is_closed)
            add_poll_fd(run->stages[i]->link.fd, poll_fds);
    }
}

/* Frees the message. */
void run_send_to_readers(struct run *run, cJSON *message)
{
    for (size_t i = 0; i < run->stage_count; i++) {
        if (run_stage_source(run->stages[i]))
            link_send(&run->stages[i]->link, cJSON_Duplicate(message, true));
    }
    cJSON_Delete(message);
}

void run_stop(struct run *run)
{
    if (run->phase >= RUN_ENDING || (run->plan.kind == RUN_ONCE && run->phase == RUN_COMMITTING))
        return;
    if (run->plan.kind != RUN_RESUMING) {
        error_set(&run->error, "stopped by a signal; nothing was published");
        run_fail(run);
    } else if (run_is_replaying(run)) {
        error_set(&run->error, "stopped before the replay had caught up; the job is as it was");
        run_fail(run);
    } else if (!run->wants_to_stop && run->phase >= RUN_RUNNING) {
        run_send_to_readers(run, link_message("stop"));
    }
    run->wants_to_stop = true;
}

static void send_welcome(struct run *run, struct run_stage *stage)
{
    cJSON *message = link_message("welcome");
    document_add_integer(message, "id", stage->id);
    document_add_integer(message, "relay_inode", run->relay.inode);
    document_add_integer(message, "output_fd", SHELL_RUNNER_OUTPUT_FD);
    cJSON_AddBoolToObject(message, "hides_control_lines", run->plan.output->hides_control_lines);
    cJSON_AddBoolToObject(message, "is_one_of_many", run->plan.partition != RUN_ALL_PARTITIONS);
    link_send(&stage->link, message);
}

/* Whether !start or !barrier is on its way to this stage. */
static bool is_awaited(const struct run *run, const struct run_stage *stage)
{
    if (run->phase == RUN_STARTING)
        return run->plan.kind != RUN_ONCE && !stage->has_started;
    if (run->phase != RUN_RUNNING || stage->report || run_stage_source(stage))
        return false;
    for (int i = 0; i < stage_input_count(stage->description, stage->index); i++) {
        if (!run->stages[stage_input(stage->description, stage->index, i)]->report)
            return false;
    }
    return true;
}

static bool is_still_connecting(const struct run *run)
{
    for (size_t i = 0; i < run->stage_count; i++) {
        if (!run->stages[i]->hello)
            return true;
    }
    return false;
}

static bool has_reader(const struct run *run)
{
    for (size_t i = 0; i < run->stage_count; i++) {
        if (run_stage_source(run->stages[i]))
            return true;
    }
    return false;
}

static void refuse_lost_line(struct run *run, const char *destination)
{
    if (has_reader(run))
        error_set(&run->error,
                  "the job's %s line has not reached %s, so a filter drops it or holds it "
                  "back. A filter must pass on lines that start with '!', and flush every line "
                  "(grep --line-buffered, sed -u); for one that is only slow, raise --patience",
                  run->phase == RUN_STARTING ? "!start" : "!barrier", destination);
    else
        error_set(&run->error, "a job starts with cl-read on a topic or on files, since only that "
                               "can resume; cl-job --once takes any pipeline");
    run->is_refused = true;
    run_fail(run);
}

static void on_idle(struct run *run, struct run_stage *stage)
{
    bool counts = is_awaited(run, stage) && !is_still_connecting(run);
    stage->idle_ms = counts ? stage->idle_ms + IDLE_REPORT_MS : 0;
    if (stage->idle_ms >= run->plan.patience_ms)
        refuse_lost_line(run, document_string(stage->hello, "tool"));
}

/* Takes the message. */
static void take_message(struct run *run, struct run_stage *stage, cJSON *message)
{
    if (!link_message_is(message, "idle")) {
        stage->idle_ms = 0;
        run->deadline_ms = clock_steady_ms() + run->plan.patience_ms;
    }
    if (link_message_is(message, "hello") && run->descriptions) {
        /* It is on a branch that was slow to start, and would wait for "restore" for ever. */
        stage_tree_refuse_branch(&run->error);
        run->is_refused = true;
        run_fail(run);
    }
    if (link_message_is(message, "hello") && !stage->hello) {
        stage->hello = message;
        send_welcome(run, stage);
        return;
    }
    if (link_message_is(message, "saved") && !stage->report) {
        stage->report = message;
        if (!run->next_barrier_ms && !document_flag(message, "is_end"))
            run->next_barrier_ms = clock_steady_ms() + run->plan.interval_ms;
        stage->has_saved_last = document_flag(message, "is_end");
        return;
    }
    run_record_exit(run, stage, message);
    if (link_message_is(message, "started")) {
        stage->has_started = true;
        stage->input_ids = cJSON_DetachItemFromObject(message, "inputs");
        stage->is_last = document_flag(message, "is_last");
    } else if (link_message_is(message, "idle")) {
        on_idle(run, stage);
    } else if (link_message_is(message, "fenced")) {
        run_on_fenced(run, stage, message);
    } else if (link_message_is(message, "committed")) {
        run_on_committed(run);
    }
    cJSON_Delete(message);
}

static void accept_stages(struct run *run)
{
    struct link link;
    while (link_accept(&link, run->listener)) {
        run->stages = memory_grow_array(run->stages, run->stage_count, sizeof(struct run_stage *));
        struct run_stage *stage = run->stages[run->stage_count++] = memory_new(sizeof *stage);
        stage->link = link;
        stage->id = (int64_t)run->stage_count;
    }
}

/* Whether a stage has gone that the run cannot do without. With --once, only a failure counts. */
static bool has_lost(const struct run *run, const struct run_stage *stage)
{
    if (run->plan.kind == RUN_ONCE)
        return stage->link.is_closed && stage->exit_reason != STAGE_EXIT_DONE;
    return stage->link.is_closed &&
           (!stage->has_saved_last || document_flag(stage->hello, "has_transaction"));
}

static void receive_from_stages(struct run *run)
{
    for (size_t i = 0; i < run->stage_count && run->phase < RUN_ENDING; i++) {
        struct run_stage *stage = run->stages[i];
        cJSON *message;
        while (run->phase < RUN_ENDING && (message = link_receive(&stage->link, false)))
            take_message(run, stage, message);
        if (run->phase < RUN_ENDING && has_lost(run, stage))
            run_fail(run);
    }
}

static void read_relay(struct run *run)
{
    struct pollfd readable = {.fd = run->relay.fd, .events = POLLIN};
    if (poll(&readable, 1, 0) > 0 && !relay_read(&run->relay, run->plan.output, &run->error))
        run_fail(run);
}

/*
 * Whether every stage has passed on !start or !barrier, so only foreign filters can be holding it.
 */
static bool awaits_relay(const struct run *run)
{
    for (size_t i = 0; i < run->stage_count; i++) {
        const struct run_stage *stage = run->stages[i];
        if (run->phase == RUN_STARTING ? !stage->has_started : !stage->report)
            return false;
    }
    return run->plan.kind != RUN_ONCE && (run->phase == RUN_STARTING || run->phase == RUN_RUNNING);
}

static void watch_for_stalls(struct run *run, bool has_exited)
{
    int64_t now_ms = clock_steady_ms();
    bool is_overdue =
        now_ms >= run->deadline_ms && now_ms >= run->relay.last_read_ms + run->plan.patience_ms;
    bool has_ended_early = has_exited && run->relay.fd < 0;
    if (has_exited && run->shell.status != 0)
        run_fail(run);
    else if (awaits_relay(run) && (is_overdue || has_ended_early))
        refuse_lost_line(run, "the end of the pipeline");
}

void run_advance(struct run *run)
{
    /* Checked first, so that every message sent before the exit is received below. */
    bool has_exited = shell_has_exited(&run->shell);
    accept_stages(run);
    if (run->phase < RUN_ENDING)
        receive_from_stages(run);
    read_relay(run);
    if (run->phase < RUN_ENDING)
        run_step(run, has_exited);
    if (run->phase < RUN_ENDING)
        watch_for_stalls(run, has_exited);
    if (run->phase == RUN_ENDING)
        run_watch_ending(run);
}
