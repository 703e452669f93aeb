/* One run of a program: from fork() until none of its processes is left. */
#pragma once

#include "base/error.h"
#include "protocol/frame.h"

struct run_context {
	int child_signal_fd; /* a signalfd for SIGCHLD */
	struct buf *unsent;
	const struct buf *input;
	const struct buf *snapshot;
};

/* Queues STARTED, the output and EXIT. An error means that the program did not run. */
int run_program(const struct run_context *context, const struct frame_run *step, struct error *err);
