/* One compilation, run or test, as seen from outside the sandbox. */
#pragma once

#include "worker/sandbox_connection.h"

struct run_order {
	const char *line;
	const struct strv *args; /* may be NULL */
	struct slice input;
	int64_t wall_ms;
	int64_t memory_mb;  /* in force already; this is for the environment and the result */
	int test;	    /* the index for live output, or -1 */
	size_t *live_bytes; /* how much output may still go to the hooks; NULL for none */
};

struct run_outcome {
	bool started;
	bool stdout_cut;
	int64_t observed_ns; /* by our own clock */
};

/*
 * Fills in all of `run` but its verdict, as far as it got even on an error. The sandbox may not
 * survive a timeout or an OOM: see link->alive.
 */
int run_in_sandbox(struct link *link, const struct run_order *order, struct run_result *run,
		   struct run_outcome *outcome);
