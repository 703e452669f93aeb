/* Running one step of a job, as seen from outside the sandbox. */
#pragma once

#include "job/limits.h"
#include "job/step.h"
#include "worker/byte_source.h"
#include "worker/step_output.h"

struct step {
	/* Its placeholders have been filled in. */
	const char *command;
	const struct strv *args; /* may be NULL */
	const struct strv *env;	 /* "NAME=value"; may be NULL */
	/* A file flows in while the program runs. */
	struct byte_source input;
	/* Those on memory and processes must be in force already: see sandbox_set_limits(). */
	struct limits limits;
	bool merge_stderr;
	bool fully_buffered;
	struct output_plan output;
};

/*
 * Fills in `report`, and the output and figures of `run`, as far as the step got even when the
 * status is not SANDBOX_OK. It gives no verdict. The sandbox may not outlive the step: see `alive`.
 */
enum sandbox_status step_run(struct sandbox_connection *sandbox, const struct step *step,
			     struct run_result *run, struct step_report *report);
