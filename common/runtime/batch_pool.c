#include "runtime/batch_pool.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/prefault.h"

/* One batch in hand and one waiting its turn, so that a thread need not wait for a slower one. */
enum {
    BATCHES_PER_THREAD = 2,
    EMPTY_BATCHES_BEFORE_TRIM = 5,
    MOST_BATCHES = BATCHES_PER_THREAD * BATCH_POOL_MOST_THREADS
};

struct batch_pool {
    const struct batch_pool_plan *plan;
    pthread_mutex_t lock; /* guards all that follows */
    pthread_cond_t has_work;

    /* Batches are numbered as they are filled. */
    uint64_t next_to_fill;
    uint64_t next_to_apply;
    struct batch *prepared[MOST_BATCHES]; /* by number, in a ring */
    struct batch *spare[MOST_BATCHES];    /* a stack: the latest used is the warmest */
    size_t spare_count;
    uint64_t empty_count; /* of the latest batches in a row; reading a long line makes some too */

    bool is_filling;
    bool is_applying;
    bool is_heavy;
    bool has_filled_last;
    bool is_stopped;

    pthread_t threads[BATCH_POOL_MOST_THREADS];
    size_t thread_count;
};

static void *work(void *context);

static bool can_apply(const struct batch_pool *pool)
{
    return !pool->is_applying && pool->prepared[pool->next_to_apply % MOST_BATCHES];
}

static bool can_fill(const struct batch_pool *pool)
{
    uint64_t in_flight = pool->next_to_fill - pool->next_to_apply;
    return !pool->is_filling && !pool->has_filled_last &&
           in_flight < BATCHES_PER_THREAD * pool->plan->most_threads;
}

static void wake_another_thread(struct batch_pool *pool)
{
    if (!pool->is_heavy || pool->is_stopped)
        return;
    pthread_cond_signal(&pool->has_work);
    /* If the system grants no more threads, those that we have do the work. */
    if (pool->thread_count + 1 < pool->plan->most_threads &&
        pthread_create(&pool->threads[pool->thread_count], NULL, work, pool) == 0)
        pool->thread_count++;
}

/* While input pauses, the batches that very large rows have grown are made anew. */
static void trim_spare_batches(struct batch_pool *pool)
{
    for (size_t i = 0; i < pool->spare_count; i++) {
        struct batch *batch = pool->spare[i];
        if (batch->chunk.text.capacity <= BUFFER_LARGE_CAPACITY)
            continue;
        batch_release(batch);
        *batch = (struct batch){0};
        malloc_trim(0);
    }
}

/* These two are entered and left with the lock held. */
static void fill_and_prepare(struct batch_pool *pool, struct batch_worker *workers)
{
    const struct batch_pool_plan *plan = pool->plan;
    if (pool->empty_count >= EMPTY_BATCHES_BEFORE_TRIM)
        trim_spare_batches(pool);
    struct batch *batch =
        pool->spare_count ? pool->spare[--pool->spare_count] : memory_new(sizeof *batch);
    uint64_t number = pool->next_to_fill++;
    pool->is_filling = true;
    pthread_mutex_unlock(&pool->lock);

    batch_reset(batch);
    enum batch_pool_load load = plan->fill(plan->context, batch);

    pthread_mutex_lock(&pool->lock);
    pool->is_filling = false;
    pool->empty_count =
        batch->chunk.text.size || batch->chunk.messages.size ? 0 : pool->empty_count + 1;
    pool->is_heavy = load == BATCH_POOL_HEAVY;
    pool->has_filled_last = load == BATCH_POOL_LAST;
    wake_another_thread(pool);
    pthread_mutex_unlock(&pool->lock);

    batch_prepare(batch, &workers[batch->chunk.input]);
    plan->inspect(plan->context, batch);

    pthread_mutex_lock(&pool->lock);
    pool->prepared[number % MOST_BATCHES] = batch;
}

static void apply_next(struct batch_pool *pool, struct batch_worker *workers)
{
    const struct batch_pool_plan *plan = pool->plan;
    struct batch **place = &pool->prepared[pool->next_to_apply % MOST_BATCHES];
    struct batch *batch = *place;
    *place = NULL;
    pool->is_applying = true;
    pthread_mutex_unlock(&pool->lock);

    bool goes_on = plan->apply(plan->context, batch);
    while (goes_on && batch->is_paused) {
        batch_resume(batch, &workers[batch->chunk.input]);
        plan->inspect(plan->context, batch);
        goes_on = plan->apply(plan->context, batch);
    }

    pthread_mutex_lock(&pool->lock);
    pool->is_applying = false;
    pool->next_to_apply++;
    pool->spare[pool->spare_count++] = batch;
    if (!goes_on || (pool->has_filled_last && pool->next_to_apply == pool->next_to_fill)) {
        pool->is_stopped = true;
        pthread_cond_broadcast(&pool->has_work);
    } else if (can_apply(pool) && can_fill(pool)) {
        wake_another_thread(pool);
    }
}

static void prefault(struct batch_pool *pool)
{
    pthread_mutex_unlock(&pool->lock);
    prefault_serve();
    pthread_mutex_lock(&pool->lock);
}

static void *work(void *context)
{
    struct batch_pool *pool = context;
    const struct op *op = pool->plan->op;
    struct batch_worker *workers = memory_new(op->input_count * sizeof *workers);
    for (size_t i = 0; i < op->input_count; i++)
        batch_worker_init(&workers[i], op_preparer(op, i), pool->plan->decoder);
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_stopped) {
        if (can_apply(pool))
            apply_next(pool, workers);
        else if (can_fill(pool))
            fill_and_prepare(pool, workers);
        else if (prefault_is_wanted())
            prefault(pool);
        else
            pthread_cond_wait(&pool->has_work, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < op->input_count; i++)
        batch_worker_release(&workers[i]);
    free(workers);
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

size_t batch_pool_run(const struct batch_pool_plan *plan)
{
    struct batch_pool pool = {
        .plan = plan,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
    };
    work(&pool);
    for (size_t i = 0; i < pool.thread_count; i++)
        pthread_join(pool.threads[i], NULL);
    free_batches(pool.prepared, MOST_BATCHES);
    free_batches(pool.spare, pool.spare_count);
    return pool.thread_count + 1;
}
