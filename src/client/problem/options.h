/* The command lines of `cee problem` and `cee judge`. */
#pragma once

#include "base/strv.h"

#define PROBLEM_DEFAULT_JOBS 8
#define PROBLEM_MAX_JOBS 64

/* Strings are borrowed from argv. What was not given is NULL or 0. */
struct problem_options {
	const char *url;
	/* The package's path or the problem's name; and after it, the files to judge. */
	struct strv operands;
	const char *name;
	double time_limit_seconds;
	/* How many of the package's submissions are with the server at once. */
	int64_t jobs;
	bool hidden;
	bool json;
	const char *language;
	const char *entry;
};
