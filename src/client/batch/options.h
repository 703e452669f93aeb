/* The command line of `cee batch`. */
#pragma once

#include "base/json.h"

#define BATCH_MAX_AT_ONCE 5000

/* What to do about a line whose job was sent, and of which the server now knows nothing. */
enum lost_choice {
	LOST_STOP,
	LOST_RERUN,
	LOST_SKIP,
};

/* Strings are borrowed from argv. What was not given is NULL or 0. */
struct batch_options {
	const char *url;
	/* "-" is stdin. */
	const char *input_path;
	const char *output_path;
	cJSON *defaults;
	/* How many jobs are with the server at once. */
	int64_t jobs;
	bool restart;
	enum lost_choice lost;
};
