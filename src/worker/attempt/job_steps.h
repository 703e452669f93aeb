/* The order of a job's steps: prepare the sandboxes, compile, run or test, and collect files. */
#pragma once

#include "worker/attempt/checker.h"
#include "worker/sandbox/work_folder.h"

/* Set the first five; the rest starts zeroed. */
struct job {
	const struct job_spec *spec;
	struct job_result *result;
	struct job_sandbox sandbox;
	/* The first is NULL for a job without a checker, the second for one without tests. */
	struct checker *checker;
	struct test_plan *plan;

	/* The program has run since its sandbox was first prepared. */
	bool has_run;
	/* What is left of the budgets that the job's tests share. */
	size_t live_bytes;
	struct file_allowance test_files;
	int64_t time_ns;
};

/*
 * Fills in the result as far as it gets. SANDBOX_CLOSED and SANDBOX_SILENT always refer to the
 * program's sandbox, never to the checker's.
 */
enum sandbox_status job_run_steps(struct job *job);
