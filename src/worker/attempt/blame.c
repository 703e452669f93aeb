#include "worker/attempt/blame.h"

#include <sys/param.h>

#include "worker/attempt/proof.h"

/* How strongly an attempt points to a broken language, in rising order. */
enum doubt {
	DOUBT_NONE,
	/* It succeeded in silence, as it would with an emptied interpreter. */
	DOUBT_SILENT,
	/* It failed as programs do, and as it would without the standard library. */
	DOUBT_FAILED,
	/* A compiler or program could not be started. */
	DOUBT_NOT_STARTED,
	/* The sandbox could not be made, or broke down. */
	DOUBT_SANDBOX,
};

static enum doubt doubt_of_step(const struct run_result *run)
{
	/* A checker may well fail on the output of a program that never really ran. */
	bool failed = run->verdict == VERDICT_RUNTIME_ERROR ||
		      run->verdict == VERDICT_CHECKER_ERROR ||
		      run->verdict == VERDICT_WRONG_ANSWER || run->verdict == VERDICT_COMPILE_ERROR;
	if (!failed || run->limit != PASSED_NONE)
		return DOUBT_NONE;
	return proof_step_could_not_start(run) ? DOUBT_NOT_STARTED : DOUBT_FAILED;
}

static enum doubt doubt_of(const struct job_result *result)
{
	if (!result || result->run.verdict == VERDICT_INTERNAL_ERROR)
		return DOUBT_SANDBOX;
	if (result->run.verdict == VERDICT_CANCELLED)
		return DOUBT_NONE;
	if (result->run.verdict == VERDICT_COMPILE_ERROR)
		return doubt_of_step(&result->compile);
	bool silent = result->run.verdict == VERDICT_OK && !result->run.stdout_bytes.len;
	enum doubt doubt = silent ? DOUBT_SILENT : doubt_of_step(&result->run);
	/* By its groups' rules, a job may be `ok` though some of its tests failed. */
	for (size_t i = 0; i < result->test_count; i++) {
		enum doubt of_test = doubt_of_step(&result->tests[i].run);
		doubt = MAX(doubt, of_test);
	}
	return doubt;
}

static int check_language(const struct sandbox_connection *fresh, struct launcher_reply *out)
{
	return launcher_check_language(fresh->launcher, fresh->role, fresh->language->id,
				       fresh->settings->docker_call_timeout_ms, out, fresh->err);
}

enum sandbox_status blame_check(const struct sandbox_connection *fresh,
				const struct job_result *result)
{
	enum doubt doubt = doubt_of(result);
	if (doubt == DOUBT_NONE)
		return SANDBOX_OK;
	struct launcher_reply language;
	if (check_language(fresh, &language) < 0)
		return SANDBOX_AWAY;
	bool needs_proof = doubt == DOUBT_SILENT ? language.image_changed && !language.proven
						 : doubt >= DOUBT_NOT_STARTED || !language.proven;
	if (needs_proof) {
		enum sandbox_status status = proof_run(fresh, PROOF_AFTER_JOB);
		/* If a proof shows nothing, a program that did start keeps its verdict. */
		if (status != SANDBOX_OK &&
		    (status != SANDBOX_FAILED || doubt == DOUBT_NOT_STARTED))
			return status;
		if (check_language(fresh, &language) < 0)
			return SANDBOX_AWAY;
	}
	/* The job may have met damage that was mended before the proof. */
	if (language.image_changed)
		return sandbox_error(fresh, SANDBOX_AWAY, "the image of %s changed while it ran",
				     fresh->language->id);
	return SANDBOX_OK;
}
