#include "runtime/conveyor.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/memory.h"

/* One batch in hand and one waiting its turn, so that a thread need not wait for a slower one. */
enum {
    BATCHES_PER_THREAD = 2,
    MOST_BATCHES = BATCHES_PER_THREAD * CONVEYOR_MOST_THREADS
};

struct conveyor {
    const struct conveyor_plan *plan;
    pthread_mutex_t lock; /* guards all that follows */
    pthread_cond_t has_work;

    /* Batches are numbered as they are filled. */
    uint64_t next_to_fill;
    uint64_t next_to_apply;
    struct batch *prepared[MOST_BATCHES]; /* by number, in a ring */
    struct batch *spare[MOST_BATCHES];    /* a stack: the latest used is the warmest */
    size_t spare_count;

    bool is_filling;
    bool is_applying;
    bool is_heavy;
    bool has_filled_last;
    bool is_stopped;

    pthread_t helpers[CONVEYOR_MOST_THREADS];
    size_t helper_count;
};

static void *work(void *context);

static bool can_apply(const struct conveyor *conveyor)
{
    return !conveyor->is_applying && conveyor->prepared[conveyor->next_to_apply % MOST_BATCHES];
}

static bool can_fill(const struct conveyor *conveyor)
{
    uint64_t in_flight = conveyor->next_to_fill - conveyor->next_to_apply;
    return !conveyor->is_filling && !conveyor->has_filled_last &&
           in_flight < BATCHES_PER_THREAD * conveyor->plan->most_threads;
}

static void call_for_help(struct conveyor *conveyor)
{
    if (!conveyor->is_heavy || conveyor->is_stopped)
        return;
    pthread_cond_signal(&conveyor->has_work);
    /* If the system grants no more threads, those that we have do the work. */
    if (conveyor->helper_count + 1 < conveyor->plan->most_threads &&
        pthread_create(&conveyor->helpers[conveyor->helper_count], NULL, work, conveyor) == 0)
        conveyor->helper_count++;
}

/* These two are entered and left with the lock held. */
static void fill_and_prepare(struct conveyor *conveyor, struct batch_worker *worker)
{
    const struct conveyor_plan *plan = conveyor->plan;
    struct batch *batch = conveyor->spare_count ? conveyor->spare[--conveyor->spare_count]
                                                : memory_new(sizeof *batch);
    uint64_t number = conveyor->next_to_fill++;
    conveyor->is_filling = true;
    pthread_mutex_unlock(&conveyor->lock);

    batch_reset(batch);
    enum conveyor_load load = plan->fill(plan->context, batch);

    pthread_mutex_lock(&conveyor->lock);
    conveyor->is_filling = false;
    conveyor->is_heavy = load == CONVEYOR_HEAVY;
    conveyor->has_filled_last = load == CONVEYOR_LAST;
    call_for_help(conveyor);
    pthread_mutex_unlock(&conveyor->lock);

    batch_prepare(batch, worker);
    plan->inspect(plan->context, worker);

    pthread_mutex_lock(&conveyor->lock);
    conveyor->prepared[number % MOST_BATCHES] = batch;
}

static void apply_next(struct conveyor *conveyor, struct batch_worker *worker)
{
    const struct conveyor_plan *plan = conveyor->plan;
    struct batch **place = &conveyor->prepared[conveyor->next_to_apply % MOST_BATCHES];
    struct batch *batch = *place;
    *place = NULL;
    conveyor->is_applying = true;
    pthread_mutex_unlock(&conveyor->lock);

    bool goes_on = plan->apply(plan->context, batch);
    while (goes_on && batch->is_paused) {
        batch_resume(batch, worker);
        plan->inspect(plan->context, worker);
        goes_on = plan->apply(plan->context, batch);
    }

    pthread_mutex_lock(&conveyor->lock);
    conveyor->is_applying = false;
    conveyor->next_to_apply++;
    conveyor->spare[conveyor->spare_count++] = batch;
    if (!goes_on ||
        (conveyor->has_filled_last && conveyor->next_to_apply == conveyor->next_to_fill)) {
        conveyor->is_stopped = true;
        pthread_cond_broadcast(&conveyor->has_work);
    } else if (can_apply(conveyor) && can_fill(conveyor)) {
        call_for_help(conveyor);
    }
}

static void *work(void *context)
{
    struct conveyor *conveyor = context;
    struct batch_worker worker;
    batch_worker_init(&worker, conveyor->plan->preparer, conveyor->plan->decoder);
    pthread_mutex_lock(&conveyor->lock);
    while (!conveyor->is_stopped) {
        if (can_apply(conveyor))
            apply_next(conveyor, &worker);
        else if (can_fill(conveyor))
            fill_and_prepare(conveyor, &worker);
        else
            pthread_cond_wait(&conveyor->has_work, &conveyor->lock);
    }
    pthread_mutex_unlock(&conveyor->lock);
    batch_worker_release(&worker);
    return NULL;
}

static void free_batches(struct batch **batches, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (batches[i])
            batch_release(batches[i]);
        free(batches[i]);
    }
}

size_t conveyor_run(const struct conveyor_plan *plan)
{
    struct conveyor conveyor = {
        .plan = plan,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
    };
    work(&conveyor);
    for (size_t i = 0; i < conveyor.helper_count; i++)
        pthread_join(conveyor.helpers[i], NULL);
    free_batches(conveyor.prepared, MOST_BATCHES);
    free_batches(conveyor.spare, conveyor.spare_count);
    return conveyor.helper_count + 1;
}
