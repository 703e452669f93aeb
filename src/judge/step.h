/* The verdict of one step. It is given last, outside the sandbox, from what was measured. */
#pragma once

#include "job/limits.h"
#include "job/result.h"
#include "job/step.h"

/* Sets the verdict and its flags from how the step ended. `ok` still leaves its output to judge. */
void judge_step(struct run_result *run, const struct step_report *report,
		const struct limits *limits);

/* For a run that is `ok` so far: makes it a wrong answer unless its stdout is the expected one. */
void judge_output(struct run_result *run, const struct step_report *report,
		  const struct comparison *how, struct slice expected);

/* Ends a job whose `compile` has been judged and is not `ok`. */
void judge_failed_compilation(struct job_result *result, const struct limits *limits);
