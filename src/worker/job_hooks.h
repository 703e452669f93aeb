/* How the caller of execute_job() follows a job and stops it. */
#pragma once

#include "job/result/result.h"

enum job_decision {
	JOB_CONTINUE,
	/* Kill the job. Its result is `cancelled`, with the output so far. */
	JOB_CANCEL,
	/* Kill the job. There is no result. */
	JOB_ABANDON,
};

/* Every member is optional, so all zeroes will do. */
struct job_hooks {
	void *context;

	/*
	 * Called every `tick_ms`, and whenever one of `wake_fds` is readable (so drain it), during
	 * every wait, that for a sandbox included. Both fields are read anew before each wait.
	 */
	enum job_decision (*tick)(void *context);
	int tick_ms;
	int wake_fds[2]; /* entries <= 0 are unused */

	/*
	 * The CPU time of the attempt so far. Called during a long step and after each one, however
	 * it ended, so that an attempt without a result can still be counted.
	 */
	void (*cpu)(void *context, int64_t total_ns);

	/*
	 * This hook and the next two report progress, so set them only for a live job. `status` is
	 * "compiling", "running" or "waiting".
	 */
	void (*status)(void *context, const char *status);
	/*
	 * The program's output, within the caps. `stream` is "stdout" or "stderr"; `test` is -1
	 * outside tests. Already batched, and never cut inside a UTF-8 character.
	 */
	void (*output)(void *context, const char *stream, int test, struct slice bytes);
	/* result->tests[index] is final. Not called for a skipped test. */
	void (*test)(void *context, size_t index, const struct job_result *result);
	/*
	 * For a job with live input, once it runs; new input makes one of `wake_fds` readable. Adds
	 * what has come since the last call, and says whether the input has ended. The program has
	 * been given `taken_bytes` of it so far, and no more comes while it is far behind.
	 */
	bool (*input)(void *context, uint64_t taken_bytes, struct buf *out);
};
