/* Running one step of a job, as seen from outside the sandbox. */
#pragma once

#include "job/limits.h"
#include "job/step.h"
#include "judge/figures.h"
#include "worker/sandbox/step_input.h"
#include "worker/sandbox/step_output.h"

struct step {
	/* Its placeholders have been filled in. */
	const char *command;
	const struct strv *args; /* may be NULL */
	const struct strv *env;	 /* "NAME=value"; may be NULL */
	/* A file flows in while the program runs. */
	struct byte_source input;
	/* Those on memory and processes must be in force already: see sandbox_set_limits(). */
	struct limits limits;
	/* After `input`, more comes from the hook of that name. */
	bool live_input;
	struct terminal_size terminal;
	bool merge_stderr;
	bool fully_buffered;
	/* The limit on output is for each stream. */
	bool limits_each_stream;
	struct output_plan output;
};

/*
 * Fills in `report`, and the output and figures of `run`, as far as the step got even when the
 * status is not SANDBOX_OK. It gives no verdict. The sandbox may not outlive the step: see `alive`.
 */
enum sandbox_status step_run(struct sandbox_connection *sandbox, const struct step *step,
			     struct run_result *run, struct step_report *report);

/* The rest is step_run() in parts, for step_pair.c, which follows two steps at once. */

/* A step while it runs. */
struct step_progress {
	struct sandbox_connection *sandbox;
	const struct step *step;
	struct step_input input;
	struct step_output output;
	struct measurements measured;
	/* For a joined step: gets its stdout, and the frames that only such a step sends. */
	enum sandbox_status (*take_joined_frame)(struct step_progress *progress,
						 const struct frame *frame);

	/* Zero unless the step goes on from a waiting runtime. */
	struct head_start head_start;
	int64_t sent_ns, started_ns, ended_ns; /* 0 until then */
	int64_t deadline_ms;
	int64_t next_cpu_check_ms; /* INT64_MAX for never */
	bool has_usage;
	size_t late_frames, waiting_frames;
};

/* Sends the input, and does all else that must not be on the step's clock. */
enum sandbox_status step_prepare(struct step_progress *progress, struct sandbox_connection *sandbox,
				 const struct step *step, struct run_result *run);
/* After SANDBOX_OK from step_prepare(): queues the command, and starts the clock. */
void step_start(struct step_progress *progress);
/*
 * Does what is due and takes the frames that have come, without waiting for more. Lowers `wake_ms`
 * to when it must be called again. The step is over once it is `reported`, or at any other status.
 */
enum sandbox_status step_poll(struct step_progress *progress, int64_t *wake_ms);
/* Ends a step that was started, given how its last exchange went. Returns as step_run() does. */
enum sandbox_status step_finish(struct step_progress *progress, enum sandbox_status status,
				struct step_report *report);
