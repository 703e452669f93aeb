/*
 * What `cee run` and `cee judge` print. The program's own streams pass through unchanged, but for
 * -i; in everything else, text from the job or the server is made harmless to a terminal.
 */
#pragma once

#include "base/json.h"

#define RUN_EXIT_TESTS_FAILED 1
#define RUN_EXIT_TIMEOUT 124
#define RUN_EXIT_FAILURE 125

struct run_report {
	/* The request's tests, or NULL. Borrowed. */
	const cJSON *tests;
	/* Of `cee judge`, which shows CPU times, and accepts only if every test passes. */
	bool is_judgement;
	/* The tests have names, and run in the order of their list. */
	bool runs_in_order;
	/* Of `cee run -i`, which filters what goes to a terminal. The job may have one too. */
	bool is_interactive, has_terminal;
	/* The width of the table's first column, once its head is printed. */
	int name_columns;
	int64_t attempt;
	/* What has been printed of this attempt: bytes by descriptor, and rows of the table. */
	size_t printed[STDERR_FILENO + 1];
	int64_t rows;
	/* Set, as a negative errno, once stdout or stderr can take no more. */
	int write_failure;
};

void run_report_event(struct run_report *report, const char *name, const cJSON *event);
/*
 * Prints the result as JSON, or else whatever the events have not shown of it. Fails if any of the
 * report could not be written: with -EPIPE if its reader has gone.
 */
int run_report_finish(struct run_report *report, const cJSON *result, bool as_json,
		      struct error *err);

int run_report_exit_code(const struct run_report *report, const cJSON *result);
