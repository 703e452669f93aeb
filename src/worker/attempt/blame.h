/* Decides whether a job's failure is its own, or may be that of a language that is broken here. */
#pragma once

#include "worker/sandbox/sandbox_connection.h"

/*
 * For an attempt that has ended, and whose sandbox has not been released. `result` is NULL if it
 * gave none. `fresh` is as for proof_run(), which this calls where a proof is needed.
 *
 *   SANDBOX_OK      the attempt stands as it is
 *   SANDBOX_AWAY    the fault is ours, or may be: the job must run again, and no attempt is used
 *   SANDBOX_FAILED  its program could not be started, and the proof did not show why
 *
 * The status may also be what `tick` asked for.
 */
enum sandbox_status blame_check(const struct sandbox_connection *fresh,
				const struct job_result *result);
