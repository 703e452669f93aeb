/* The command line of `cee run`. */
#pragma once

#include "base/strv.h"

/*
 * Strings are borrowed from argv. One that was not given is NULL, and a limit that was not given
 * is 0.
 */
struct run_options {
	const char *url;
	bool json;
	bool no_stdin;
	bool interactive;
	struct strv output_globs;
	const char *output_dir;
	const char *callback_url;

	/* Files and folders. */
	struct strv paths;
	const char *archive;
	const char *language;
	const char *entry;
	/* A lone source keeps its name too, since a problem's files may refer to it. */
	bool keeps_names;
	struct strv args;
	struct strv compile_args;
	struct strv interpreter_args;
	const char *compile_command;
	const char *run_command;
	struct strv compile_only;
	/* Each is NAME=VALUE. */
	struct strv env;
	bool merge_stderr;
	/* At most one of these two is set. */
	bool line_buffered;
	bool no_line_buffered;

	int64_t timeout_ms;
	int64_t cpu_time_ms;
	int64_t memory_mb;
	int64_t stack_mb;
	int64_t address_space_mb;
	int64_t max_processes;
	int64_t max_file_bytes;
	int64_t output_limit_bytes;

	struct strv test_dirs;
	const char *expected_output;
	const char *compare;
	/* Negative when not given. */
	double tolerance;
	bool ignore_case;
	bool stop_on_failure;
	const char *return_output;
	const char *report;
};

static inline bool run_options_have_tests(const struct run_options *options)
{
	return options->test_dirs.count || options->expected_output;
}
