/*
 * Moving committed output from its spools to the files that it is for. A file only ever grows by
 * committed lines, so it can be followed, rotated and shared; and a crash at any point is mended by
 * publishing again.
 */
#pragma once

#include "json/document.h"

/* Publishes those of the checkpoint's spools that are still in the folder, and removes them. */
bool publish_spools(const char *folder, const cJSON *checkpoint, struct error *error);

bool publish_is_pending(const char *folder, const cJSON *checkpoint);
