/* What came of a job, and its JSON form. */
#pragma once

#include "api/cee/request.h"
#include "base/json.h"
#include "job/id.h"
#include "job/verdict.h"

/* Wall time for all of a job's tests together. */
#define RESULT_MAX_RUN_MS 120000
#define RESULT_MAX_FILES 256
#define RESULT_MAX_FILES_BYTES (8 * MIB)
/* The output that is returned for all tests together. */
#define RESULT_MAX_TESTS_OUTPUT_BYTES (4 * MIB)

/* One compilation, run or test. Starts zeroed. */
struct run_result {
	enum verdict verdict;
	struct buf stdout_bytes;
	struct buf stderr_bytes;
	/* 128 + `signal` when a signal ended it. */
	int exit_code;
	int signal;
	int64_t wall_ns;
	int64_t cpu_ns;
	int64_t memory_bytes;
	bool timeout;
	bool oom;
	bool output_truncated;
	/* Of a wrong answer. */
	struct difference difference;
};

struct test_result {
	char *name;
	struct run_result run;
};

/* Starts zeroed. */
struct job_result {
	char id[JOB_ID_SIZE];
	/* The top-level fields, and the job's verdict. */
	struct run_result run;
	/* The cause of an internal error. */
	char *cause;
	bool compiled;
	struct run_result compile;
	/* One for each of the request's tests, skipped ones too. */
	struct test_result *tests;
	size_t test_count;
	/* `files` is in the JSON form when the request asked for any. */
	bool files_wanted;
	struct job_file *files;
	size_t file_count;
	bool files_truncated;
};

void run_result_free(struct run_result *run);
/* Replaces `to` with a copy. */
void run_result_copy(struct run_result *to, const struct run_result *from);
/*
 * Gives a run that has ended its verdict: from its flags and exit code, and then from the test's
 * expected output, if `test` is not NULL. Output that was cut at the cap (`stdout_cut`) never
 * passes.
 */
void run_result_judge(struct run_result *run, const struct job_request *request,
		      const struct job_test *test, bool stdout_cut);
/* Cuts each stream to `max_bytes`, between characters, and notes it. Changes no verdict. */
void run_result_cut(struct run_result *run, size_t max_bytes);

void result_free(struct job_result *result);
#define auto_result CLEANUP(result_free)

/* Makes the job an internal error. */
void result_fail(struct job_result *result, const char *cause);
/* The record's `error`, or NULL if it has none. The caller frees it. */
char *result_error(const struct job_result *result);
/* CPU time of the compilation and of every run. */
int64_t result_cpu_ns(const struct job_result *result);

cJSON *test_result_json(const struct test_result *test);
/* Adds the result as one line of JSON. */
void result_print(struct buf *out, const struct job_result *result);
/* Cuts the outputs of a parsed result to `max_bytes` each, and drops its tests and files. */
void result_json_abridge(cJSON *result, size_t max_bytes);
