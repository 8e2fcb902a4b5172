/*
 * Lets an idle thread touch the pages that a growing region will need next. The kernel clears a
 * page when it is first touched, which would otherwise hold up the one thread that fills the
 * region.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A hint. False if it was not taken this time. */
bool prefault_request(char *start, size_t size);

/* Drops the requests that start in this range. Call it before the range is moved or given back. */
void prefault_cancel(const char *start, size_t size);

bool prefault_is_wanted(void);

/* Serves one request, if there is any. */
void prefault_serve(void);
