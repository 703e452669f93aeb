/*
 * Two steps that run at once, in two sandboxes: the stdout of each is the stdin of the other.
 *
 * Where both connections are `direct` they are joined by two pipes, which are new for each call.
 * Elsewhere the slot relays. Either way:
 *   - Neither side learns that the other has ended until that has been noted here. So if one's end
 *     caused the other's, `interactor_ended_first` is certain.
 *   - A side that closes its stdout and lives on gives the other EOF, some 40 ms later.
 *   - Once a side has ended, the other gets EOF, and what it writes is dropped. Only a program
 *     that `settles` has stopped may get SIGPIPE. The interactor starts with SIGPIPE ignored.
 *   - Neither stdout is kept, compared or counted toward an output limit.
 */
#pragma once

#include "worker/sandbox/step.h"

/* The arguments of step_run(). The step's `input` and its plan for stdout must be empty. */
struct step_side {
	struct sandbox_connection *sandbox;
	const struct step *step;
	struct run_result *run;
	struct step_report report;
};

/*
 * Each side has a sandbox that is ready for its step. Set `wants_direct` on both before they are
 * acquired. Each runs under its own limits, so give the interactor a longer wall limit than the
 * program's.
 */
struct step_pair {
	struct step_side program, interactor;
	/*
	 * Optional. Called if the interactor ends first, with its `run` and `report` filled in.
	 * True stops the program at once, which then reads as ended by SIGKILL.
	 */
	bool (*settles)(void *context, const struct step_side *interactor);
	void *context;

	/* The result. Being stopped at a limit is an end too. */
	bool interactor_ended_first;
};

/*
 * Returns when both have ended, with each side filled in as by step_run(). The status is the first
 * that was not SANDBOX_OK, and that side's `err` says why; the other side has then been stopped.
 * If either outcome is STEP_NOT_STARTED, the other's says nothing: prepare both, and call again.
 */
enum sandbox_status step_pair_run(struct step_pair *pair);
