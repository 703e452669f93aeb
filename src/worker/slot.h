/* A process that claims one job after another, runs it and reports its result. */
#pragma once

#include "worker/worker.h"

/* The body of an unprivileged child; returns its exit code. */
int slot_run(const struct worker *worker, size_t index);
