/*
 * Holds the sandboxes of interactive jobs to one core between them, by moving CPU quota to those
 * that compute. A parent cgroup would do the same, but a warm sandbox is made before its job is
 * known, and Docker's cannot change parents.
 */
#pragma once

#include "launcher/backend.h"

/* Each has a quota of so much in each period. */
#define SHARED_CORE_PERIOD_US 100000

struct shared_core;

struct shared_core *shared_core_start(const struct settings *settings, struct backend *backend);
/* Every sandbox must have left. */
void shared_core_stop(struct shared_core *core);

/* Fails if the sandbox's quota cannot be set, or its CPU time cannot be read. */
int shared_core_join(struct shared_core *core, struct sandbox *sandbox, const char *tenant,
		     struct error *err);
/* Before it is destroyed. It kills the sandbox, since its quota goes to the others. */
void shared_core_leave(struct shared_core *core, struct sandbox *sandbox);
