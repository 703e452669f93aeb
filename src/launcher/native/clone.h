/* Starting a process with clone3(), for which libc has no wrapper. */
#pragma once

#include <linux/sched.h>
#include <stddef.h>

#define CLONE_STACK_BYTES ((size_t)64 * 1024)

/*
 * Runs `body`, which must execute a program or exit, in a new process, and returns at once with its
 * pid or a negative errno. Until then the process may share the caller's memory, errno included,
 * and run on `stack`, which has CLONE_STACK_BYTES from malloc().
 */
long clone_and_run(struct clone_args args, void *stack, void (*body)(void *), void *context);
