/*
 * Runs one job in a sandbox and judges it: from a parsed request to a result. The caller needs no
 * privilege, only a line to the launcher. Nothing that comes out of the sandbox is trusted.
 */
#pragma once

#include <stddef.h>

#include "job/result.h"
#include "launcher/client.h"

enum execute_order {
	EXECUTE_CONTINUE,
	EXECUTE_CANCEL,	 /* kill the job; its result is `cancelled`, with the output so far */
	EXECUTE_ABANDON, /* kill the job; there is no result */
};

/* Every member is optional, so all zeroes will do. */
struct execute_hooks {
	void *context;

	/*
	 * Called every `tick_ms`, and whenever one of `wake_fds` is readable (so drain it), during
	 * every wait, that for a sandbox included. Both fields are read anew before each wait.
	 */
	enum execute_order (*tick)(void *context);
	int tick_ms;
	int wake_fds[2]; /* entries <= 0 are unused */

	/* Progress; set these only for a live job. `status` is "compiling" or "running". */
	void (*status)(void *context, const char *status);
	/*
	 * The program's output, within the caps. `stream` is "stdout" or "stderr"; `test` is -1
	 * outside tests. Already batched (20 calls a second for each stream at most, beside one
	 * when a run ends), and never cut inside a UTF-8 character.
	 */
	void (*output)(void *context, const char *stream, int test, struct slice bytes);
	/* result->tests[index] is final. Not called for a skipped test. */
	void (*test)(void *context, size_t index, const struct job_result *result);
};

/*
 * Returns 0 with a result, whatever the verdict; a sandbox that breaks the protocol gives
 * `internal_error`, since another attempt would end the same way. Otherwise there is no result:
 *   -EHOSTDOWN  the launcher or its backend is away, or the image is gone: return the job to the
 *               queue, and do not count the attempt;
 *   -ECANCELED  `tick` said EXECUTE_ABANDON;
 *   others      our own fault: the attempt counts.
 * `out` starts zeroed, but for its id, and is the caller's to free whatever the outcome.
 * `hooks` may be NULL, and `err` may not. Call execute_release() afterwards in every case.
 */
int execute_job(struct launcher_client *launcher, const struct settings *settings,
		const struct job_request *request, const struct execute_hooks *hooks,
		struct job_result *out, struct error *err);

/* Has the job's sandbox destroyed, without waiting. Call it once the result has gone out. */
void execute_release(struct launcher_client *launcher);

/*
 * Runs one shell line, such as a health check, in an empty sandbox of `language`, under its
 * compile limits. Returns as execute_job() does, and releases the sandbox itself.
 */
int execute_shell(struct launcher_client *launcher, const struct settings *settings,
		  const struct language *language, const char *line,
		  const struct execute_hooks *hooks, struct job_result *out, struct error *err);
