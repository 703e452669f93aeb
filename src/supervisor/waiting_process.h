/*
 * The process of a waiting runtime (see protocol/waiting_runtime.h). It is started like any run,
 * finds SANDBOX_WAIT_NOTE, and stops itself with SIGSTOP. It has no descriptor or variable
 * that a fresh run would lack.
 */
#pragma once

#include "supervisor/streams.h"

struct waiting_process {
	pid_t pid; /* 0 if there is none */
	/* Its stdin, stdout and stderr, as pipe() gives them. */
	int pipes[STREAM_COUNT][2];
};

/* Returns once it has stopped. False if it ended instead. */
bool waiting_process_start(struct waiting_process *waiting, const struct frame_run *run);
/* Leaves `note` for it to read and delete. False if it can no longer run. */
bool waiting_process_tell(const struct waiting_process *waiting, struct slice note);
/* Ends it, and leaves the sandbox as if it had never been there. */
int waiting_process_dismiss(struct waiting_process *waiting);
