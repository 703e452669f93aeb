/* Running one step of a job, as seen from outside the sandbox. */
#pragma once

#include "job/limits.h"
#include "job/step.h"
#include "worker/sandbox_connection.h"

struct step {
	const char *command;
	const struct strv *args; /* may be NULL */
	struct slice input;
	/* The memory limit must be in force already. */
	struct limits limits;
	/* For live output: the test's index or -1, and how much may still go out (NULL for none).
	 */
	int test;
	size_t *live_bytes;
};

/*
 * Fills in `report`, and the output and figures of `run`, as far as the step got even when the
 * status is not SANDBOX_OK. It gives no verdict. The sandbox may not outlive the step: see `alive`.
 */
enum sandbox_status step_run(struct sandbox_connection *sandbox, const struct step *step,
			     struct run_result *run, struct step_report *report);
