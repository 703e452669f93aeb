/* The process that tells the cluster what this worker can run, and does the store's upkeep. */
#pragma once

#include "worker/worker.h"

/* The body of an unprivileged child; returns its exit code. */
int heartbeat_run(const struct worker *worker);
