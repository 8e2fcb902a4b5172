/* Reading lines from files, pipes and standard input, one after another. */
#pragma once

#include "stream/source.h"

/*
 * Borrows the paths. With none, or for "-", it reads standard input. A byte-order mark is dropped,
 * a last line gets its newline, and gzip or UTF-16 is refused by name.
 */
struct source *input_new(char *const *paths, size_t count);

/* Drops a UTF-8 byte-order mark from the first bytes of a file; refuses what is not UTF-8 text. */
bool input_check_start(struct text *start, struct error *error);
