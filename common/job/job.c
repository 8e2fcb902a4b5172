#include "job/job.h"

#include <signal.h>

enum {
    LONGEST_WAIT_MS = 100
};

static volatile sig_atomic_t is_asked_to_stop;

static void note_signal(int number)
{
    is_asked_to_stop |= number != SIGCHLD;
}

/* They are let in only during a wait, so that none is missed and no other call is interrupted. */
void job_catch_signals(void)
{
    const int numbers[] = {SIGTERM, SIGINT, SIGHUP, SIGCHLD};
    sigset_t caught;
    sigemptyset(&caught);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction inherited;
        sigaction(numbers[i], NULL, &inherited);
        if (numbers[i] == SIGHUP && inherited.sa_handler == SIG_IGN)
            continue;
        /* Not for SIGTERM, which timeout(1) sends twice. */
        int flags = numbers[i] == SIGINT ? (int)SA_RESETHAND : 0;
        sigaction(numbers[i], &(struct sigaction){.sa_handler = note_signal, .sa_flags = flags},
                  NULL);
        sigaddset(&caught, numbers[i]);
    }
    sigprocmask(SIG_BLOCK, &caught, NULL);
}

bool job_is_asked_to_stop(void)
{
    return is_asked_to_stop;
}

void job_wait(struct buffer *waits)
{
    const struct timespec longest = {.tv_nsec = LONGEST_WAIT_MS * 1000L * 1000};
    sigset_t none;
    sigemptyset(&none);
    ppoll((void *)waits->data, waits->size / sizeof(struct pollfd), &longest, &none);
    waits->size = 0;
}

struct run_plan job_plan(const struct job_settings *settings, enum run_kind kind, const char *id)
{
    return (struct run_plan){
        .kind = kind,
        .pipeline = settings->pipeline,
        .folder = settings->folder,
        .id = id,
        .ledger = settings->ledger,
        .partition = RUN_ALL_PARTITIONS,
        .interval_ms = settings->interval_ms,
        .patience_ms = settings->patience_ms,
        .output = settings->output,
    };
}

bool job_see_through(struct run *run, const struct run_plan *plan, void (*between)(void *context),
                     struct error *error)
{
    struct buffer waits = {0};
    for (run_start(run, plan); run->phase != RUN_OVER; run_advance(run)) {
        run_list_waits(run, &waits);
        job_wait(&waits);
        if (job_is_asked_to_stop() && plan->kind != RUN_SURVEY)
            run_stop(run);
        if (between)
            between(plan->context);
    }
    buffer_release(&waits);
    *error = run->error;
    return !run->has_failed;
}
