/* Starting a process with clone3(), for which libc has no wrapper. */
#pragma once

#include <linux/sched.h>

/*
 * Runs `body`, which must execute a program or exit, in a new process. It may share the caller's
 * memory and stack, as after vfork(). Returns the pid, or a negative errno.
 */
long clone_and_run(struct clone_args args, void (*body)(void *), void *context);
