/* The verdict of one step. It is given last, outside the sandbox, from what was measured. */
#pragma once

#include "job/limits.h"
#include "job/result/result.h"
#include "job/step.h"
#include "judge/comparer.h"

/*
 * Sets the verdict, and the limit that was passed. A run whose figures are past a limit is never
 * `ok`, even if it ended before anything stopped it. `ok` still leaves its output to judge.
 */
void judge_step(struct run_result *run, const struct step_report *report,
		const struct limits *limits);

/*
 * A runtime that caps its own heap fails before the kernel sees any lack of memory. Makes a runtime
 * error into `oom` if `printed` holds one of the language's `out_of_memory_messages`.
 */
void judge_full_heap(struct run_result *run, struct slice printed, const struct strv *messages,
		     const struct limits *limits);

/* For a run that is `ok` so far, and whose stdout was fed to `comparer`: is it a wrong answer? */
void judge_output(struct run_result *run, const struct step_report *report,
		  struct comparer *comparer);

/* Ends a job whose `compile` has been judged and is not `ok`. */
void judge_failed_compilation(struct job_result *result, const struct limits *limits);

/* How much of a test's stdout is compared. More than that is a wrong answer. */
size_t judge_max_stdout_bytes(const struct limits *limits, size_t expected_bytes,
			      const struct settings *settings);
