/*
 * Runs one job in its sandboxes and judges it: from a spec to a result. The caller needs no
 * privilege, only a connection to the launcher. Nothing that comes out of the sandbox is trusted.
 */
#pragma once

#include "job/spec.h"
#include "launcher/client.h"
#include "worker/attempt/proof.h"
#include "worker/cache/compile_cache.h"
#include "worker/job_hooks.h"

/* What came of one attempt to run a job. Unless it has a result, `err` says why. */
enum attempt {
	/* Whatever the verdict. A sandbox that breaks the protocol gives `internal_error`. */
	ATTEMPT_HAS_RESULT,
	/* `tick` said JOB_ABANDON. */
	ATTEMPT_ABANDONED,
	/*
	 * The launcher or its backend is away, or the language is broken on this worker. The
	 * attempt does not count.
	 */
	ATTEMPT_POSTPONED,
	/* Some other fault of ours. The attempt counts. */
	ATTEMPT_FAILED,
};

/* Where and how jobs run. */
struct executor {
	struct launcher_client *launcher;
	const struct settings *settings;
	const struct language *language;
	/* May be NULL. */
	const struct job_hooks *hooks;
	/* The slot's number from 1, or 0 outside a slot, where no failure leads to a proof. */
	size_t slot;
	struct job_blobs blobs;
	/* May be NULL. It needs the tenant in `blobs`. */
	struct compile_cache *compile_cache;
	/* For a job that has a checker. */
	const struct language *checker_language;
};

/*
 * The spec's limits must be within the language's. `out` starts zeroed, but for its id, and is the
 * caller's to free whatever the outcome. Call execute_release() afterwards in every case.
 */
enum attempt execute_job(const struct executor *executor, const struct job_spec *spec,
			 struct job_result *out, struct error *err);

/* Has the job's sandboxes destroyed, without waiting. Call it once the result has gone out. */
void execute_release(struct launcher_client *launcher);

/* Whether the language's proof passes: see proof_run(). It releases the sandbox itself. */
bool execute_proof(const struct executor *executor, enum proof_occasion occasion,
		   struct error *err);

/*
 * Runs one shell command, such as a health check, in an empty sandbox under the language's compile
 * limits. It releases the sandbox itself.
 */
enum attempt execute_command(const struct executor *executor, const char *command,
			     struct job_result *out, struct error *err);
