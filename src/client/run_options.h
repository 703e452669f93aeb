/* The command line of `cee run`. */
#pragma once

#include "base/strv.h"

/* Strings are borrowed from argv or the environment; one that was not given is NULL. */
struct run_options {
	const char *url;
	const char *language;
	const char *tests_dir;
	const char *compare;
	const char *output_dir;
	/* Negative when not given. */
	double tolerance;
	int64_t timeout_ms;
	int64_t memory_mb;
	bool stop_on_failure;
	bool json;
	bool no_stdin;
	struct strv files;
	struct strv args;
	struct strv output_globs;
};
