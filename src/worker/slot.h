/* A process that claims one job after another, runs it and reports its result. */
#pragma once

#include "worker/worker.h"

/* The body of an unprivileged child; returns its exit code. */
int slot_run(const struct worker *worker, size_t index);
/* Runs one job that takes live input, and writes a byte to `claimed_fd` once it has that. */
int slot_run_interactive(const struct worker *worker, size_t index, int claimed_fd);
