/*
 * A step's output as it arrives: its start is kept for the result and published, and all of its
 * stdout is compared.
 */
#pragma once

#include "judge/comparer.h"
#include "worker/job_hooks.h"

/* What is to be done with it. All zeroes only keeps it. */
struct output_plan {
	/* Gets stdout, up to `max_compared_bytes`. */
	struct comparer *comparer;
	size_t max_compared_bytes;
	/*
	 * If above 0: a file that gets the same bytes as they arrive, with or without a comparer.
	 * The report's `stdout_cut` says if there were more. A failed write is SANDBOX_FAILED.
	 */
	int stdout_fd;
	/*
	 * For live output: the test's index or -1, and how much may still go out (NULL for none).
	 */
	int test;
	size_t *live_bytes;
	/* Unless this is 0, it lowers MAX_OUTPUT_BYTES. */
	size_t max_kept_bytes;
	bool keeps_order;
};

/* The arrays are for stdout and stderr. The rest starts zeroed. */
struct step_output {
	const struct output_plan *plan;
	const struct job_hooks *hooks;
	struct run_result *run;
	size_t max_kept_bytes;

	size_t received[2];
	size_t published[2];
	int64_t next_publication_ms;
	bool ended;
	/* The first failure to write to the plan's `stdout_fd`, as a negative errno. */
	int write_code;
};

/* False if the bytes are more than the supervisor was told to send. */
bool step_output_add(struct step_output *output, bool is_stderr, struct slice bytes);

/* Publishes what is due. Returns when to call again, or INT64_MAX if nothing is waiting. */
int64_t step_output_publish(struct step_output *output);

/* Ends what is kept between characters, given which streams the supervisor cut short. */
void step_output_end(struct step_output *output, bool stdout_cut, bool stderr_cut);
