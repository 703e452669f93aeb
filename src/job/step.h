/* A job is a list of steps: a compilation, then one run or a run for each test. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What brought a step to its end. */
enum step_outcome {
	/* The sandbox was too full, of memory or of an earlier run's files, to start it. */
	STEP_NOT_STARTED,
	/* The program exited, or died of a signal that we did not send. */
	STEP_ENDED,
	/* The supervisor stopped it at one of these three limits. */
	STEP_OUT_OF_TIME,
	STEP_OUT_OF_CPU,
	STEP_OUT_OF_OUTPUT,
	/* The kernel killed one of its processes for want of memory. */
	STEP_OUT_OF_MEMORY,
	/* The program brought its whole sandbox down, as a flood of forks can under gVisor. */
	STEP_CRASHED_SANDBOX,
	/* We killed it for a reason that is not the program's: a cancellation, or our own fault. */
	STEP_INTERRUPTED,
};

/* What is known of a step that has ended, beside the figures in its struct run_result. */
struct step_report {
	enum step_outcome outcome;
	/* The program printed more to stdout than is compared. */
	bool stdout_cut;
	/* From its start to its end by the worker's own clock, which the sandbox cannot bend. */
	int64_t observed_ns;
};
