/*
 * A spec is all that a worker needs to know of a job. A front end makes it from a request, with
 * aliases, defaults and limits resolved, and it holds nothing that is particular to one API.
 */
#pragma once

#include "job/callback.h"
#include "job/comparison.h"
#include "job/content.h"
#include "job/group.h"
#include "job/limits.h"

#define SPEC_MAX_FILES 256
/* Those of a stored problem. A request may bring fewer. */
#define SPEC_MAX_TESTS 5000
#define SPEC_MAX_REQUEST_TESTS 256
#define SPEC_MAX_GROUPS 512
#define SPEC_MAX_REQUIRED_GROUPS 64
#define SPEC_MAX_ARGS 256
/* All of one list of arguments together. */
#define SPEC_MAX_ARGS_BYTES (120 * KIB)
/* The same for the arguments of a compiler or an interpreter, and for the environment. */
#define SPEC_MAX_TOOL_ARGS_BYTES (32 * KIB)
/* For a checker's `args`, and again for a test's `checker_args`. */
#define SPEC_MAX_CHECKER_ARGS 100
#define SPEC_MAX_COMMAND_BYTES (16 * KIB)
/* The own files of all tests together. */
#define SPEC_MAX_TEST_FILES 2048
#define SPEC_MAX_GLOBS 64
#define SPEC_MAX_NAME_BYTES 255

struct spec_file {
	/* As relative_path_clean() gives it. */
	char *path;
	struct content content;
};

/* No two of them clash. */
struct spec_files {
	struct spec_file *items;
	size_t count;
};

struct spec_test {
	char *name;
	struct limits limits;
	struct content input;
	/* Without its own arguments, the test has the job's: see spec_test_args(). */
	bool has_args;
	struct strv args;
	bool has_expected;
	struct content expected;
	/*
	 * In the work folder for this test alone, in place of any of the job's that are in their
	 * way.
	 */
	struct spec_files files;
	/* Without its own, the test has the job's: see spec_test_checker_args(). */
	bool has_checker_args;
	struct strv checker_args;
	/* NULL for a test that is in none. */
	char *group;
	/* Its score when it passes, by default 1, and when it fails, by default 0. */
	struct score points;
	struct score failed_points;
};

/* A job with no tests is run once, and its output is not compared. */
struct spec_tests {
	struct spec_test *items;
	size_t count;
};

/* Which tests' stdout and stderr the result keeps. */
enum return_output {
	RETURN_ALL,
	RETURN_FAILED,
	RETURN_NONE,
};

const char *return_output_name(enum return_output which);
/* In any letter case. -EINVAL for an unknown name. */
int return_output_parse(struct slice name, enum return_output *out);

enum checker_protocol {
	CHECKER_KATTIS,
	CHECKER_TESTLIB,
};
/* By their enum's order, and ending with NULL. */
extern const char *const checker_protocol_names[];

/* A program that judges each test, in place of the comparison. */
struct spec_checker {
	/*
	 * NULL if the job has none. It has a language, files, commands, `args` and `limits`, but no
	 * tests, input or features. Its contents lie in its own bytes, or are blobs.
	 */
	struct job_spec *program;
	enum checker_protocol protocol;
	/* It runs beside the program, and each reads what the other prints. */
	bool interactive;
};

/* Finer control of a job's steps. All zeroes changes nothing. */
struct spec_steps {
	/* Each lowers the language's limit on its compiler, unless it is 0. */
	int64_t compile_wall_ms;
	int64_t compile_cpu_ms;
	int64_t compile_memory_mb;
	/* A compiler that prints on stderr has failed, whatever its exit code. */
	bool compile_stderr_fails;
	/* A run past its CPU limit may go on this long, to show its true time. It fails anyway. */
	int64_t cpu_grace_ms;
	/* Unless 0, it lowers MAX_OUTPUT_BYTES for each run. The program runs on past it. */
	int64_t kept_stream_bytes;
	/* A run's `output_bytes` is for stdout and again for stderr, and not for their sum. */
	bool limits_each_stream;
	/* Each step notes how its two streams were interleaved: see run_result_merge_streams(). */
	bool keeps_stream_order;
	/* No file counts as a source to be cleaned, in `files` or in the archive. */
	bool exact_sources;
};

/* The stored problem that a job's tests came from. */
struct spec_problem {
	/* NULL if there is none. */
	char *name;
	int64_t version;
	/* The result may hold nothing that a run printed, or that a test expects. */
	bool hides_tests;
};

#define SPEC_MAX_TERMINAL_SIZE 1000

struct terminal_size {
	int64_t rows, columns;
};

/* Starts zeroed. */
struct job_spec {
	/* What a worker must have: see features.h. In order, without repeats. */
	struct strv features;
	/* The language's id. */
	char *language;
	/* A zip or a tar, or empty; never a blob. It is unpacked first, so `files` win. */
	struct content archive;
	bool archive_keeps_top_folder;
	struct spec_files files;
	/* The main file's path. NULL if the commands need none. */
	char *entry;

	/* In place of the language's commands, or NULL. */
	char *compile_command;
	char *run_command;
	struct strv compile_args;
	struct strv interpreter_args;
	/* "NAME=value", for the compiler and the program. */
	struct strv env;
	/* Globs of the files that are deleted after the compilation. */
	struct strv compile_only;
	bool merge_stderr;
	/* The program buffers its stdout as it would into a pipe, and not line by line. */
	bool fully_buffered;
	struct spec_steps steps;

	/* Of the run. Each test has limits and an input of its own. */
	struct limits limits;
	struct content input;
	struct strv args;

	struct spec_tests tests;
	/* A test's own may differ: see spec_test_comparison(). */
	struct comparison comparison;
	struct spec_checker checker;
	/* They follow the checker's own `args`, or are the flags of COMPARE_KATTIS. */
	struct strv checker_args;
	struct spec_groups groups;
	struct spec_problem problem;
	bool stop_on_failure;
	enum return_output return_output;
	/* Globs of the files to return, relative to the work folder. */
	struct strv output_files;
	/* A glob of the files in which the run reports unit tests, or NULL. Never beside tests. */
	char *report;
	/* Whether its progress is published as events. */
	bool live;
	/* More input may follow `input` while it runs. Never with tests, or a blob as input. */
	bool stdin_open;
	/* Unless it is 0 by 0, the run's streams are a terminal. Only with `stdin_open`. */
	struct terminal_size terminal;
	/* It is stored with the job's record, and so a decoded spec has none. */
	struct job_callback callback;

	/* Content that is no blob lies here. They are `own_bytes` unless the spec was decoded. */
	struct slice bytes;
	struct buf own_bytes;
};

void spec_free(struct job_spec *spec);
#define auto_spec CLEANUP(spec_free)

/* Copies the bytes into a spec that is being made. */
struct content spec_add_content(struct job_spec *spec, struct slice bytes);
/* Valid until more is added. Aborts on a blob, whose bytes only the blob store has. */
struct slice spec_content(const struct job_spec *spec, struct content content);
/* Adds the digests of its blobs and its checker's to an empty list: in order, without repeats. */
void spec_list_blobs(const struct job_spec *spec, struct strv *out);

void spec_add_file(struct spec_files *files, const char *path, struct content content);
/* A new test that has the job's limits and input. Valid until another is added. */
struct spec_test *spec_add_test(struct job_spec *spec);
const struct strv *spec_test_args(const struct job_spec *spec, const struct spec_test *test);
const struct strv *spec_test_checker_args(const struct job_spec *spec,
					  const struct spec_test *test);
/* The job's comparison, with the flags in the test's checker_args. */
struct comparison spec_test_comparison(const struct job_spec *spec, const struct spec_test *test);
/* A new group with the default rules. Valid until another is added. */
struct spec_group *spec_add_group(struct job_spec *spec, const char *name);
/* Whether it has groups, or any test has a group or points. */
bool spec_has_scoring_rules(const struct job_spec *spec);

void spec_need_feature(struct job_spec *spec, const char *feature);
/* The highest memory limit of any of its runs. */
int64_t spec_largest_memory_mb(const struct job_spec *spec);
/* Whether the job, its compilation or any of its tests has one. */
bool spec_has_cpu_limit(const struct job_spec *spec);
/* Lowers the limits of the job and of each test to the ceiling, but not the checker's. */
void spec_clamp(struct job_spec *spec, const struct limits *ceiling);
