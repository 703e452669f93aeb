/*
 * The slots for jobs that take live input. Most of the time there are none of those, so this
 * process keeps just one idle slot, and starts another whenever that takes a job, up to
 * MAX_INTERACTIVE_JOBS. Each ends after its one job.
 */
#pragma once

#include "worker/worker.h"

/* Returns the exit code, once it has been told to stop and its slots have ended. */
int interactive_slots_run(const struct worker *worker);
