/*
 * The sandbox in which a job's program or checker runs, with its files as they were after the
 * compilation. Usually one serves the whole job. When a test takes it down, or it cannot be given
 * the next test's limits, another is made.
 */
#pragma once

#include "job/spec.h"
#include "worker/cache/compile_cache.h"
#include "worker/sandbox/step.h"

/* Set the first four, and call job_sandbox_plan(). */
struct job_sandbox {
	struct sandbox_connection connection;
	const struct job_spec *spec;
	/* Gets the compilation's result. */
	struct job_result *result;
	/* NULL to go without. */
	struct compile_cache *cache;

	/* The job's other sandbox, if it has a checker. */
	struct job_sandbox *partner;
	/* The first that will run, or NULL. */
	const struct spec_test *first_test;
	/* More than one run starts from the files as compiled. */
	bool runs_again;
	/* Of the steps that have ended here. */
	int64_t cpu_ns;
	/* The work folder as compiled, once a second sandbox may need it. */
	struct buf snapshot;
	bool has_snapshot;
	uint64_t folder_bytes;
};

/* Tells the connection what the job as a whole needs of its sandboxes. */
void job_sandbox_plan(struct job_sandbox *sandbox);

/*
 * Makes it ready for a run under these limits, compiling first if need be. If the compilation
 * fails, the status is SANDBOX_OK and the result's verdict is `compile_error`.
 */
enum sandbox_status job_sandbox_prepare(struct job_sandbox *sandbox, const struct limits *limits);

/* step_run(), and then job_sandbox_count_cpu(). */
enum sandbox_status job_sandbox_run(struct job_sandbox *sandbox, const struct step *step,
				    struct run_result *run, struct step_report *report);
/*
 * Adds a step's CPU time to the attempt's, and tells the `cpu` hook. `before_ns` is the
 * connection's `usage.cpu_ns` when the step began.
 */
void job_sandbox_count_cpu(struct job_sandbox *sandbox, uint64_t before_ns,
			   enum sandbox_status status, const struct run_result *run,
			   const struct step_report *report);
