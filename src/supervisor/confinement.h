/* The supervisor's part in confinement, done before it reads a frame. */
#pragma once

#include "base/error.h"

/* As root: becomes that user and group for good, without any capability. */
int confinement_change_user(const char *number, struct error *err);

/*
 * Checks that the runtime has confined us, and adds a seccomp filter that keeps programs off pid 1.
 * They share its uid, so Linux would let them lower its limits and priority, and gVisor kill it.
 */
int confinement_complete(struct error *err);

/* Called in a program that is about to start: sched_setaffinity() will then do nothing. */
int confinement_keep_cores(struct error *err);
