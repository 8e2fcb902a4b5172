#include "job/protocol/job_stage.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/special_names.h"
#include "job/output_check.h"
#include "job/protocol/job_edit.h"
#include "job/protocol/job_hello.h"
#include "ops/keys.h"
#include "runtime/failure_notifier.h"
#include "state/residency.h"
#include "stream/source_wrapper.h"

enum {
    LOOK_INTERVAL_MS = 20,
    IDLE_REPORT_MS = 1000,
    LONGEST_READ_AHEAD_MS = 10000, /* past a barrier that has not been committed */
};

static const char needs_reader[] = "a job starts with cl-read on a topic or on files, since only "
                                   "that can resume; cl-job --once takes any input";
static const char record_too_early[] =
    "a record came before the job's !start line: either the pipeline does not start with cl-read, "
    "or a filter drops or reorders lines that start with '!'";
static const char record_too_late[] =
    "a record came after the job's last !barrier line, so a filter reorders lines or holds some "
    "back; it must pass on each line before it reads the next";

static struct error *error_of(const struct job_stage *job)
{
    return job->steppers->error;
}

static void set_refusal(struct job_stage *job, const char *refusal)
{
    for (size_t i = 0; i < job->op->input_count; i++)
        job->steppers[i].refusal = refusal;
}

static void send(struct job_stage *job, cJSON *message)
{
    link_send(job->link, message);
}

/* Gives NULL if the runner has hung up, or the next program has gone and so the run is stuck. */
static cJSON *await(struct job_stage *job)
{
    struct link *link = job->link;
    struct output *output = job->op->output;
    struct pollfd waits[] = {{.fd = link->fd, .events = POLLIN}, {.fd = output->fd}};
    nfds_t count = job->is_once || job->is_last ? 1 : COUNT_OF(waits);
    cJSON *message;
    while (!(message = link_receive(link, false)) && !link->is_closed && !output->failure) {
        if (poll(waits, count, -1) > 0 && waits[1].revents)
            output->failure = EPIPE;
    }
    job->is_cancelled = !message;
    return message;
}

/* The last stage writes to the runner's own output, which spares every byte a copy. */
static void take_welcome(struct job_stage *job, const cJSON *welcome)
{
    struct output *output = job->op->output;
    struct stat status;
    bool is_pipe = fstat(output->fd, &status) == 0 && S_ISFIFO(status.st_mode);
    bool is_relayed = is_pipe && (int64_t)status.st_ino == document_integer(welcome, "relay_inode");
    job->id = document_integer(welcome, "id");
    if (is_relayed)
        output->fd = (int)document_integer(welcome, "output_fd");
    job->is_last = is_relayed || !is_pipe || job->op->is_sink;
    if (job->is_last && !job->op->is_sink && !job->spooled_file)
        output->hides_control_lines |= document_flag(welcome, "hides_control_lines");
    job->is_one_of_many = document_flag(welcome, "is_one_of_many");
}

static bool open_transaction(struct job_stage *job, const cJSON *request)
{
    const struct transaction_plan plan = {
        .id = document_string(request, "id"),
        .commit_topic = cJSON_GetStringValue(document_member(request, "commit_topic")),
        .longest_ms = document_integer(request, "longest_ms"),
    };
    struct buffer record = {0};
    bool is_open = job->op->transaction->open(job->op->transaction, &plan, &record, error_of(job));
    if (is_open) {
        cJSON *reply = link_message("fenced");
        cJSON_AddItemToObject(reply, "commit", cJSON_ParseWithLength(record.data, record.size));
        send(job, reply);
    }
    buffer_release(&record);
    return is_open;
}

bool job_stage_closes_keys(const struct job_stage *job)
{
    const struct op_traits *traits = &job->op->traits;
    return traits->has_windows || (traits->keys && traits->keys->window_end);
}

/* A late row is no reason to stop a job, so it has a file for them unless the user names one. */
static bool keep_late_rows(struct job_stage *job, const char *path)
{
    struct rejects *late_rows = job->steppers->late_rows;
    if (!*path || !job_stage_closes_keys(job) || rejects_are_kept(late_rows))
        return true;
    return job_files_add_spool(&job->files, SPOOL_LATE_ROWS, &late_rows->output, path,
                               error_of(job)) &&
           rejects_open(late_rows, job->files.spools[SPOOL_LATE_ROWS].target, true, error_of(job));
}

/* A job of format 1 made its rejects file readable by others. */
static bool protect_rejects(struct job_stage *job, const cJSON *request)
{
    const struct spool *spool = &job->files.spools[SPOOL_REJECTS];
    return !document_flag(request, "is_of_format_1") || !spool->output ||
           output_make_private(spool->target, error_of(job));
}

/* cl-job hands its --memory down as CL_MEMORY. */
static void take_memory_share(struct job_stage *job, const cJSON *request)
{
    struct store *store = job->op->store;
    size_t total = store->memory_limit ? store->memory_limit : residency_default_limit();
    if (!job->has_own_memory_limit)
        store->memory_limit = total / (size_t)document_integer(request, "memory_shares") + 1;
    job->spill_folder = memory_format("%s", document_string(request, "folder"));
    store->spill_folder = job->spill_folder;
}

static bool begin_edit(struct job_stage *job, const cJSON *request)
{
    const cJSON *edit = document_member(request, "edit");
    job->is_editing = edit != NULL;
    job->is_replaying = job->awaits_ready = source_replays(request);
    if (job->is_replaying)
        job->next_barrier_ms = INT64_MAX;
    return !edit || job_edit_begin(&job->files, job->op, edit, error_of(job));
}

static bool finish_edit(struct job_stage *job)
{
    struct op *op = job->op;
    bool is_due = job->is_editing;
    job->is_editing = false;
    return !is_due || !op->finish_edit || op->finish_edit(op, error_of(job));
}

/* A rebuild needs to know where in its topics the job began. Files tell that themselves. */
static void note_start(struct job_stage *job, const cJSON *request)
{
    job->start = document_member(request, "position")
                     ? cJSON_Duplicate(document_member(request, "start"), true)
                     : job->source->save(job->source);
    if (document_member(job->start, "partitions"))
        return;
    cJSON_Delete(job->start);
    job->start = NULL;
}

static bool restore(struct job_stage *job, const cJSON *request)
{
    struct op *op = job->op;
    job->files.store = job->is_once ? NULL : op->store;
    job->files.tool_name = job->tool_name;
    job->has_started = true;
    if (op->store)
        take_memory_share(job, request);
    set_refusal(job, NULL);
    if (!keep_late_rows(job, document_string(request, "late_file")) ||
        !protect_rejects(job, request) || !job_files_restore(&job->files, request, error_of(job)))
        return false;
    if (!begin_edit(job, request))
        return false;
    if (op->restored)
        op->restored(op);
    if (op->resume && !op->resume(op, error_of(job)))
        return false;
    if (job->source->start &&
        !job->source->start(job->source, job->is_reader ? request : NULL, error_of(job)))
        return false;
    if (job->is_reader)
        note_start(job, request);
    return true;
}

static bool await_restore(struct job_stage *job)
{
    cJSON *request = await(job);
    if (link_message_is(request, "fence")) {
        bool is_open = open_transaction(job, request);
        cJSON_Delete(request);
        request = is_open ? await(job) : NULL;
    }
    bool is_restored = request && restore(job, request);
    cJSON_Delete(request);
    return is_restored;
}

static bool pass_on(struct job_stage *job, enum control_kind kind, int64_t number)
{
    if (!job->is_last)
        line_write_job_line(&job->op->output->buffer, kind, (struct job_line){number, job->end});
    return stepper_flush(job->steppers);
}

/* Each stage sends its id on, so that the runner learns which stage feeds which. */
static bool start(struct job_stage *job)
{
    cJSON *report = link_message("started");
    cJSON *ids = cJSON_AddArrayToObject(report, "inputs");
    for (size_t i = 0; !job->is_reader && i < job->op->input_count; i++)
        cJSON_AddItemToArray(ids, cJSON_CreateNumber(job->inputs[i].id));
    cJSON_AddBoolToObject(report, "is_last", job->is_last);
    send(job, report);
    return pass_on(job, CONTROL_START, job->id) && await_restore(job);
}

static bool commit_when_told(struct job_stage *job)
{
    cJSON *request = await(job);
    struct transaction *transaction = job->op->transaction;
    bool is_committed =
        request && transaction->commit(transaction, text_of(document_string(request, "record")),
                                       job->end, error_of(job));
    cJSON_Delete(request);
    if (is_committed)
        send(job, link_message("committed"));
    return is_committed;
}

/* Those since the last checkpoint. */
static void report_counts(struct job_stage *job, cJSON *counts)
{
    struct job_counts now = {job->is_reader ? *job->row_count : 0, job->steppers->rejects->count,
                             job->steppers->late_rows->count};
    document_add_integer(counts, "rows", (int64_t)(now.rows - job->reported.rows));
    document_add_integer(counts, "rejects", (int64_t)(now.rejects - job->reported.rejects));
    document_add_integer(counts, "late_rows", (int64_t)(now.late_rows - job->reported.late_rows));
    job->reported = now;
}

/* Only the reader has a position. */
static bool save(struct job_stage *job, const cJSON *position)
{
    cJSON *report = link_message("saved");
    cJSON_AddItemToObject(report, "position", cJSON_Duplicate(position, true));
    cJSON_AddItemToObject(report, "start", cJSON_Duplicate(job->start, true));
    cJSON_AddBoolToObject(report, "is_end", job->end);
    bool took_changes = false;
    for (size_t i = 0; i < job->op->input_count; i++)
        took_changes |= job->steppers[i].has_taken_changes;
    cJSON_AddBoolToObject(report, "took_changes", took_changes);
    if (special_names_are_off)
        cJSON_AddTrueToObject(report, "has_plain_names");
    document_add_integer(report, "first_line", job->first_line);
    document_add_integer(report, "line_count", job->end_line - job->first_line);
    report_counts(job, cJSON_AddObjectToObject(report, "counts"));
    if (job->op->report_status)
        job->op->report_status(job->op, cJSON_AddObjectToObject(report, "status"));
    if (!job_files_save(&job->files, job->end, report, error_of(job))) {
        cJSON_Delete(report);
        return false;
    }
    send(job, report);
    if (job->is_once)
        failure_notifier_release_proxy();
    return !job->op->transaction || commit_when_told(job);
}

/* The barrier goes on first, so that the stages save their state at the same time. */
static bool checkpoint(struct job_stage *job, const cJSON *position)
{
    /* A replay ends with the whole result, so --every must hold nothing back then either. */
    bool ends_replay = job->is_replaying && !job->is_reader;
    job->is_replaying = false;
    if ((job->end || ends_replay) && job->op->pause) {
        job->op->pause(job->op);
        /* A pause cannot fail, so a result that it could not compute is reported by the tick. */
        if (job->op->store && job->op->tick && !job->op->tick(job->op, error_of(job)))
            return false;
    }
    return finish_edit(job) && pass_on(job, CONTROL_BARRIER, job->files.number) &&
           save(job, position);
}

static bool receive_from_runner(struct job_stage *job, bool awaits_commit)
{
    for (;;) {
        cJSON *message =
            awaits_commit && job->awaits_commit ? await(job) : link_receive(job->link, false);
        if (!message)
            break;
        if (link_message_is(message, "committed")) {
            job->awaits_commit = false;
            job->next_barrier_ms = document_integer(message, "next_barrier_ms");
        }
        job->wants_to_stop |= link_message_is(message, "stop");
        cJSON_Delete(message);
    }
    job->is_cancelled |= job->link->is_closed;
    return !job->is_cancelled;
}

static bool send_barrier(struct job_stage *job, const cJSON *position, enum run_end end)
{
    if (!receive_from_runner(job, true) || !stepper_finish(job->steppers))
        return false;
    job->end = end;
    job->awaits_commit = true;
    job->pause_at_ms = clock_steady_ms() + LONGEST_READ_AHEAD_MS;
    return checkpoint(job, position);
}

/* A checkpoint before any data saves the start position, and shows that barriers get through. */
static bool send_first_barrier(struct job_stage *job)
{
    cJSON *position = job->source->save(job->source);
    bool is_committed = send_barrier(job, position, RUN_GOES_ON) && receive_from_runner(job, true);
    cJSON_Delete(position);
    return is_committed;
}

static bool add_rejects_spool(struct job_stage *job, enum spool_kind kind, struct rejects *rejects)
{
    return !rejects->is_spooled || job_files_add_spool(&job->files, kind, &rejects->output,
                                                       rejects->output.name, error_of(job));
}

static bool add_spools(struct job_stage *job)
{
    if (job->is_one_of_many && job->spooled_file && job->spooled_file->success_name)
        return error_set(error_of(job), "a member of a group cannot tell when a partition's "
                                        "folder is complete; give cl-write --no-success");
    if (job->spooled_file && !job_files_add_spool(&job->files, SPOOL_OUTPUT, job->op->output,
                                                  job->spooled_file->path, error_of(job)))
        return false;
    job->files.spools[SPOOL_OUTPUT].file = job->spooled_file;
    return add_rejects_spool(job, SPOOL_REJECTS, job->steppers->rejects) &&
           add_rejects_spool(job, SPOOL_LATE_ROWS, job->steppers->late_rows);
}

bool job_stage_join(struct job_stage *job)
{
    job->inputs = memory_new(job->op->input_count * sizeof *job->inputs);
    job->is_once = getenv(LINK_ONCE_VARIABLE) != NULL;
    job->is_reader = !job->is_once && job->source->save;
    if (!job->is_once && !job->is_reader && job->has_own_input)
        return error_set(error_of(job), "%s", needs_reader);
    if (!add_spools(job))
        return false;
    send(job, job_hello_new(job));
    cJSON *welcome = await(job);
    if (!welcome)
        return false;
    take_welcome(job, welcome);
    cJSON_Delete(welcome);

    job->next_idle_report_ms = clock_steady_ms() + IDLE_REPORT_MS;
    set_refusal(job, record_too_early);
    if (job->is_once)
        return await_restore(job);
    return !job->is_reader || (start(job) && (job->is_replaying || send_first_barrier(job)));
}

void job_stage_release(struct job_stage *job)
{
    job_files_release(&job->files);
    free(job->inputs);
    cJSON_Delete(job->start);
    free(job->spill_folder);
}

void job_stage_after_read(struct job_stage *job, struct chunk *chunk, enum source_status *status)
{
    if (!job->is_reader || *status == SOURCE_FAILED)
        return;
    enum run_end end = *status == SOURCE_ENDED ? RUN_INPUT_ENDED : RUN_GOES_ON;
    if (!end && job->wants_to_stop) {
        end = RUN_STOPPED;
        *status = SOURCE_ENDED;
    }
    bool ends_replay = job->awaits_ready && chunk_is_ready(chunk);
    job->awaits_ready &= !ends_replay;
    if (atomic_exchange(&job->wants_position, false) || end || ends_replay)
        chunk->place = (struct checkpoint_place){job->source->save(job->source), end};
}

static bool take_start(struct job_stage *job, int64_t id)
{
    job->inputs[job->op->input].id = (int)id;
    for (size_t i = 0; i < job->op->input_count; i++) {
        if (!job->inputs[i].id)
            return true;
    }
    return start(job);
}

/* An input that has ended takes part in no more checkpoints. */
static bool checkpoint_if_aligned(struct job_stage *job)
{
    enum run_end end = RUN_INPUT_ENDED;
    for (const struct job_input *input = job->inputs; input < job->inputs + job->op->input_count;
         input++) {
        if (!input->is_at_barrier && !input->end)
            return true;
        if (end && input->end != RUN_INPUT_ENDED)
            end = input->end;
    }
    for (size_t i = 0; i < job->op->input_count; i++)
        job->inputs[i].is_at_barrier = false;
    job->end = end;
    /* The last stage first makes sure that nothing follows the end. */
    return (end && job->is_last) || checkpoint(job, NULL);
}

static bool take_barrier(struct job_stage *job, enum run_end end)
{
    struct op *op = job->op;
    struct stepper *stepper = &job->steppers[op->input];
    if (!stepper_finish(stepper) ||
        (end == RUN_INPUT_ENDED && op->end_input && !op->end_input(op, false, error_of(job))))
        return false;
    job->inputs[op->input].is_at_barrier = true;
    job->inputs[op->input].end = end;
    if (end)
        stepper->refusal = record_too_late;
    return checkpoint_if_aligned(job);
}

bool job_stage_control(struct job_stage *job, enum control_kind kind, struct text argument)
{
    /* Those in the reader's own input are from some other job. */
    if (job->is_reader || job->is_once)
        return true;
    struct job_line line = line_parse_job_line(argument);
    const struct job_input *input = &job->inputs[job->op->input];
    if (kind == CONTROL_START && !input->id && line.number > 0 && line.number < INT32_MAX)
        return take_start(job, line.number);
    if (kind == CONTROL_BARRIER && job->has_started && !input->end && !input->is_at_barrier &&
        line.number == job->files.number)
        return take_barrier(job, line.end);
    return error_set(error_of(job), "the job's !start and !barrier lines are out of order, so a "
                                    "filter drops, repeats or reorders them");
}

bool job_stage_check_end(struct job_stage *job)
{
    const struct job_input *input = &job->inputs[job->op->input];
    if (job->end || input->end)
        return true;
    if (!receive_from_runner(job, false))
        return false;
    if (!job->has_started)
        return error_set(error_of(job), "the input ended before the job's !start line; %s",
                         needs_reader);
    return error_set(error_of(job), "the input ended without the job's last !barrier line, so a "
                                    "filter before this stage stopped early or dropped it");
}

bool job_stage_after_batch(struct job_stage *job, bool was_empty, struct checkpoint_place place)
{
    if (place.position)
        return send_barrier(job, place.position, place.end);
    int64_t now_ms = clock_steady_ms();
    if (!was_empty || now_ms >= job->next_idle_report_ms) {
        if (was_empty)
            send(job, link_message("idle"));
        job->next_idle_report_ms = now_ms + IDLE_REPORT_MS;
    }
    if (now_ms < job->next_look_ms || job->end)
        return true;
    job->next_look_ms = now_ms + LOOK_INTERVAL_MS;
    if (!job_files_save_ahead(&job->files, error_of(job)))
        return false;
    if (job->is_reader && !job->awaits_commit && now_ms >= job->next_barrier_ms) {
        job->wants_position = true;
        job->next_barrier_ms = INT64_MAX;
    }
    /* Behind a barrier that another reader is slow to match, rows only pile up in the next join. */
    return receive_from_runner(job, job->awaits_commit && now_ms >= job->pause_at_ms);
}

bool job_stage_finish(struct job_stage *job)
{
    struct op *op = job->op;
    if (!job->is_once && !job_stage_check_end(job))
        return false;
    if (!job->is_once && (job->is_reader || !job->is_last))
        return true;

    if (!finish_edit(job))
        return false;
    /* Windows stay open for the next run, so only a sink has anything to finish. */
    if ((job->is_once || op->is_sink) && op->finish && !op->finish(op, error_of(job)))
        return false;
    job->end = RUN_INPUT_ENDED;
    job->is_last = true;
    return checkpoint(job, NULL);
}
