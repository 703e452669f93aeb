/*
 * Starts the supervisor in new namespaces. The new process comes from a threaded one and may share
 * its memory. So until it executes the supervisor it does not allocate, take a lock or write to
 * anything but its own stack: all it needs is in the plan.
 */
#pragma once

#include "base/error.h"
#include "launcher/native/jail_plan.h"

/*
 * Returns 0 once the supervisor runs. Sets `pidfd` if it made a process, also on failure: that one
 * has been killed, but may be stuck in the kernel, and keeps the plan's stack until it is reaped.
 */
int jail_start(const struct jail_plan *plan, int *pidfd, struct error *err);

/* Kills pid 1, which takes the namespace's other processes with it. */
void jail_kill(int pidfd);
/* Waits until all of them are gone: 0 or -ETIMEDOUT. */
int jail_reap(int pidfd, int64_t deadline_ms);
