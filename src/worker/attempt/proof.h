/*
 * A proof shows that a language works on this worker. It takes a job's road through a real sandbox,
 * with nothing in it but what languages.json says, so no job can influence it.
 */
#pragma once

#include "worker/sandbox/sandbox_connection.h"

enum proof_occasion {
	PROOF_AFTER_JOB,
	/* No job waits for it, so it does not wait for memory, where it would hold jobs up. */
	PROOF_IN_BACKGROUND,
	/* The language is withdrawn already, so a failure needs no second try. */
	PROOF_WHILE_WITHDRAWN,
};

/*
 * Runs a proof and tells the launcher, which withdraws the language or offers it again. `fresh` is
 * a connection that has had no sandbox; of its hooks only `tick` is called. The client's present
 * sandbox is given up.
 *
 *   SANDBOX_OK      it passed
 *   SANDBOX_AWAY    it failed, or no sandbox is to be had just now
 *   SANDBOX_FAILED  it showed nothing: it passed a limit, as it may on a busy host
 *
 * The status may also be what `tick` asked for.
 */
enum sandbox_status proof_run(const struct sandbox_connection *fresh, enum proof_occasion occasion);

/* Whether a step's exit code is what a shell or a loader gives for a program that cannot start. */
bool proof_step_could_not_start(const struct run_result *run);
