/* A submitted job, checked and with its limits settled. */
#pragma once

#include "base/buf.h"
#include "config/language.h"
#include "judge/compare.h"

#define REQUEST_MAX_FILES 256
#define REQUEST_MAX_TESTS 256
#define REQUEST_MAX_ARGS 256
/* All of one run's arguments together. */
#define REQUEST_MAX_ARGS_BYTES (120 * KIB)
#define REQUEST_MAX_GLOBS 64
#define REQUEST_MAX_NAME_BYTES 255

struct job_file {
	/* Relative, with no empty, "." or ".." part and no control character. */
	char *path;
	struct buf content;
};

void job_files_free(struct job_file *files, size_t count);

struct job_test {
	/* The test's number, from 1, if it was given none. */
	char *name;
	/* The request's own `stdin` and `args` where the test has none. Borrowed. */
	struct slice stdin_bytes;
	const struct strv *args;
	bool has_expected;
	struct buf expected_stdout;

	struct buf own_stdin;
	struct strv own_args;
};

struct job_request {
	const struct language *language;
	/* `code` is among them, under the language's filename. No two clash. */
	struct job_file *files;
	size_t file_count;
	struct buf stdin_bytes;
	struct strv args;
	/* Within the language's limits, and never 0. */
	int64_t timeout_ms;
	int64_t memory_mb;
	/* 0 for a plain run. */
	size_t test_count;
	struct job_test *tests;
	enum compare_mode compare;
	double tolerance;
	bool stop_on_failure;
	/* Relative globs that stay in the work folder. */
	struct strv output_files;
	bool live;
	/* Sentences on unknown fields. */
	struct strv warnings;
};

/*
 * The error names the field: -E2BIG past a limit, -ENOENT for an unknown language, else -EINVAL.
 * The request borrows from `languages` but not from `body`.
 */
int request_parse(struct slice body, const struct languages *languages, struct job_request **out,
		  struct error *err);
void request_free(struct job_request **owner);
#define auto_request CLEANUP(request_free)
