/*
 * A spec is all that a worker needs to know of a job. A front end makes it from a request, with
 * aliases, defaults and limits resolved, and it holds nothing that is particular to one API.
 */
#pragma once

#include "job/comparison.h"
#include "job/limits.h"

#define SPEC_MAX_FILES 256
#define SPEC_MAX_TESTS 256
#define SPEC_MAX_ARGS 256
/* All of one list of arguments together. */
#define SPEC_MAX_ARGS_BYTES (120 * KIB)
/* The same for the arguments of a compiler or an interpreter, and for the environment. */
#define SPEC_MAX_TOOL_ARGS_BYTES (32 * KIB)
#define SPEC_MAX_COMMAND_BYTES (16 * KIB)
/* The own files of all tests together. */
#define SPEC_MAX_TEST_FILES 2048
#define SPEC_MAX_GLOBS 64
#define SPEC_MAX_NAME_BYTES 255

/* Some of a spec's bytes: a file, an input or an expected output. See spec_content(). */
struct content {
	size_t offset;
	size_t len;
};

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

/* Starts zeroed. */
struct job_spec {
	/* What a worker must have: see features.h. In order, without repeats. */
	struct strv features;
	/* The language's id. */
	char *language;
	/* A zip or a tar, or empty. It is unpacked first, so `files` win. */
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

	/* Of the run. Each test has limits and an input of its own. */
	struct limits limits;
	struct content input;
	struct strv args;

	struct spec_tests tests;
	struct comparison comparison;
	bool stop_on_failure;
	enum return_output return_output;
	/* Globs of the files to return, relative to the work folder. */
	struct strv output_files;
	/* Whether its progress is published as events. */
	bool live;

	/* Every content lies in these bytes, which are `own_bytes` unless the spec was decoded. */
	struct slice bytes;
	struct buf own_bytes;
};

void spec_free(struct job_spec *spec);
#define auto_spec CLEANUP(spec_free)

/* Copies the bytes into a spec that is being made. */
struct content spec_add_content(struct job_spec *spec, struct slice bytes);
/* Valid until more is added. */
struct slice spec_content(const struct job_spec *spec, struct content content);

void spec_add_file(struct spec_files *files, const char *path, struct content content);
/* A new test that has the job's limits and input. Valid until another is added. */
struct spec_test *spec_add_test(struct job_spec *spec);
const struct strv *spec_test_args(const struct job_spec *spec, const struct spec_test *test);

void spec_need_feature(struct job_spec *spec, const char *feature);
/* The highest memory limit of any of its runs. */
int64_t spec_largest_memory_mb(const struct job_spec *spec);
/* Whether the job or any of its tests has one. */
bool spec_has_cpu_limit(const struct job_spec *spec);
/* Lowers the limits of the job and of each test to the ceiling. */
void spec_clamp(struct job_spec *spec, const struct limits *ceiling);
