/* A stage's first message to the runner, which says what the stage does and where it writes. */
#pragma once

#include "job/protocol/job_stage.h"

cJSON *job_hello_new(const struct job_stage *job);
