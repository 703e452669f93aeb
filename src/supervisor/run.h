/* One run of a program: from fork() until none of its processes is left. */
#pragma once

#include "base/error.h"
#include "supervisor/frame_reader.h"
#include "supervisor/passed_pipes.h"
#include "supervisor/waiting_process.h"

struct run_context {
	int child_signal_fd; /* a signalfd for SIGCHLD */
	struct frame_reader *reader;
	struct buf *unsent;
	struct buf *input;
	uint64_t stream_flags;
	uint64_t terminal_size; /* as in FRAME_TERMINAL, or 0 for pipes */
	struct passed_pipes *pipes;
	const struct buf *snapshot;
	/* Unless this is empty, the run prints it and fails, in place of the program. */
	const char *obstacle;
	/* NULL if the slot sent none. */
	const struct frame_options *options;
	/* The supervisor's own CPU time when the last run ended; it is brought up to date. */
	int64_t *own_cpu_ns;
	/* Unless NULL, this process goes on, and none is started. The run takes its pipes. */
	const struct waiting_process *waiting;
};

/* Queues STARTED, the output, USAGE and EXIT. An error means that the program did not run. */
int run_program(const struct run_context *context, const struct frame_run *step, struct error *err);
