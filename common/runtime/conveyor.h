/*
 * Moves batches through three stations: fill (serial), prepare (parallel) and apply (serial, in
 * the order filled). Every thread takes whichever work is free, and prepares the batch that it
 * filled while that is still in its cache. Light input never leaves the first thread.
 */
#pragma once

#include "stream/records.h"

enum {
    CONVEYOR_MOST_THREADS = 64
};

enum conveyor_load {
    CONVEYOR_LIGHT, /* input is keeping up with us */
    CONVEYOR_HEAVY, /* more is probably waiting, so another thread would help */
    CONVEYOR_LAST,
};

struct conveyor_plan {
    size_t most_threads;
    const struct preparer *preparer;
    const struct decoder *decoder;

    void *context;
    enum conveyor_load (*fill)(void *context, struct batch *batch);
    /* On the thread that has just prepared a batch. */
    void (*inspect)(void *context, const struct batch_worker *worker);
    /* False stops the conveyor. */
    bool (*apply)(void *context, struct batch *batch);
};

/* Returns how many threads it used. */
size_t conveyor_run(const struct conveyor_plan *plan);
