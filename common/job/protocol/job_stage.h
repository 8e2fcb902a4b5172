/* A tool's part in a job: what its driver does differently under cl-job. */
#pragma once

#include <stdatomic.h>

#include "job/protocol/job_files.h"
#include "job/protocol/link.h"
#include "runtime/stepper.h"

/* What has come on one input. */
struct job_input {
    int id; /* of the stage that feeds it; 0 before its `!start` */
    bool is_at_barrier;
    enum run_end end;
};

struct job_counts {
    uint64_t rows; /* of a reader */
    uint64_t rejects;
    uint64_t late_rows;
};

/* Zero it, and set the first group of members. A failure is described in the stepper's error. */
struct job_stage {
    struct link *link;
    const char *tool_name;
    const char *query;
    const struct output_file *spooled_file; /* or NULL */
    bool has_own_input;                     /* rather than standard input */
    bool has_own_memory_limit;
    struct op *op;
    struct source *source;
    struct stepper *steppers;  /* by input */
    const uint64_t *row_count; /* of those that the stage has taken */

    struct job_files files;
    struct job_input *inputs;
    char *spill_folder;
    int64_t id; /* from the runner */
    bool is_once;
    bool is_reader;
    bool is_one_of_many; /* pipelines on this host, so one thread is enough */
    bool is_last;        /* no stage follows, so the job's lines end here */
    bool has_started;
    bool is_editing;            /* until the first checkpoint after an edit of the pipeline */
    bool is_replaying;          /* until that of a rebuild */
    enum run_end end;           /* set by the last barrier */
    bool is_cancelled;          /* the run has failed elsewhere, and the runner will say so */
    struct job_counts reported; /* by the last checkpoint */
    int64_t first_line; /* the driver numbers the lines between the job's last two control lines */
    int64_t end_line;
    int64_t next_look_ms;
    int64_t next_idle_report_ms;

    /* The reader's. The atomic two are how its applying side asks its filling side. */
    cJSON *start; /* its position in topics when the job began; or NULL */
    int64_t next_barrier_ms;
    bool awaits_commit;
    int64_t pause_at_ms; /* unless the commit has come by then */
    bool awaits_ready;   /* its filling side's: the end of a replay is followed by a checkpoint */
    atomic_bool wants_position;
    atomic_bool wants_to_stop;
};

/* Introduces the tool to the runner. The reader also starts the job, and then its source. */
bool job_stage_join(struct job_stage *job);
void job_stage_release(struct job_stage *job);

/* Whether a watermark closes the stage's keys, so that rows can be late for it. */
bool job_stage_closes_keys(const struct job_stage *job);

/* Call it after each read. It may note the source's position in the chunk, or end the source. */
void job_stage_after_read(struct job_stage *job, struct chunk *chunk, enum source_status *status);

/* Takes a `!start` or `!barrier` line. */
bool job_stage_control(struct job_stage *job, enum control_kind kind, struct text argument);

/* Call it when the input in hand has ended. It fails unless its last barrier has come. */
bool job_stage_check_end(struct job_stage *job);

/* Call it after each batch, with the place noted in its chunk. */
bool job_stage_after_batch(struct job_stage *job, bool was_empty, struct checkpoint_place place);

/* In place of the operator's `finish`. */
bool job_stage_finish(struct job_stage *job);
