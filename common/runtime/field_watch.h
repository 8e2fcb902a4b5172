/* Warns of a field that a flag names and no record has: nearly always a typing slip. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "json/scanner.h"

struct field_watch {
    const struct fields *fields;
    struct sighting *sightings; /* by slot */
    atomic_bool is_over;
    pthread_mutex_t lock;
    struct arena names;
};

void field_watch_init(struct field_watch *watch, const struct fields *fields);
void field_watch_release(struct field_watch *watch);

/* Takes in what one thread's scanner has seen. Call it on that thread. */
void field_watch_merge(struct field_watch *watch, const struct scanner *scanner);

/* Prints the warnings, the first time only. */
void field_watch_report(struct field_watch *watch, bool has_input_ended);
