/* What came of a job. */
#pragma once

#include "job/comparison.h"
#include "job/group.h"
#include "job/id.h"
#include "job/verdict.h"

/* For the job's files, and again for all of its tests' files together. */
#define RESULT_MAX_FILES 256
#define RESULT_MAX_FILES_BYTES (8 * MIB)
/* The output that is returned for all tests together. */
#define RESULT_MAX_TESTS_OUTPUT_BYTES (4 * MIB)
/* Of what a checker says of one test, and of all together. */
#define RESULT_MAX_MESSAGE_BYTES (4 * KIB)
#define RESULT_MAX_MESSAGES_BYTES MIB
/* In a report of unit tests. Their messages have the caps of a checker's. */
#define RESULT_MAX_CASES 5000
/* An abridged result has each output cut to this. */
#define RESULT_ABRIDGED_OUTPUT_BYTES KIB

/* How many changes from one stream to the other a run's `stream_order` holds. */
#define RESULT_MAX_STREAM_CHANGES 2048

/* The limit that a run went past. */
enum passed_limit {
	PASSED_NONE,
	PASSED_CPU,
	PASSED_WALL,
	PASSED_MEMORY,
	PASSED_OUTPUT,
	/* MAX_JOB_SECONDS, which all of a job's tests share. */
	PASSED_JOB,
};

/* Those that a program's run had. All are 0 for any other step, and `cpu_ms` if it had none. */
struct run_limits {
	int64_t wall_ms;
	int64_t cpu_ms;
	int64_t memory_mb;
};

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
	struct run_limits limits;
	/* PASSED_NONE also in the first release's results, which have only the two flags. */
	enum passed_limit limit;
	bool timeout;
	bool oom;
	bool output_truncated;
	/* Of a wrong answer. Its line is 0 if a checker judged, or the test is hidden. */
	struct difference difference;
	/* With the spec's `limits_each_stream`: it was stderr that passed the output limit. */
	bool stderr_passed_limit;
	/*
	 * With the spec's `keeps_stream_order`: uint32_t lengths of the pieces that came on stdout
	 * and on stderr by turns, stdout first.
	 */
	struct buf stream_order;
};

struct result_file {
	char *path;
	struct buf content;
};

/* The files that a run left, and that the spec's `output_files` matched. */
struct result_files {
	/* Whether the spec asked for any. */
	bool wanted;
	struct result_file *items;
	size_t count;
	/* Some that matched are left out. */
	bool truncated;
};

struct test_result {
	char *name;
	struct run_result run;
	struct result_files files;
	/* What the checker said. */
	struct buf message;
	struct score score;
	/* It did not run, but has the result of an earlier test that is the same. */
	bool reused;
};

struct group_result {
	char *name;
	enum verdict verdict;
	double score;
};

/* One unit test: `ok`, `wrong_answer` or `skipped`. */
struct report_case {
	char *name;
	/* Its class or file. */
	char *suite;
	enum verdict verdict;
	struct buf message;
	int64_t wall_ns;
};

/* The unit tests that a run reported, in the files that the spec's `report` names. */
struct report {
	/* Whether the spec asked for one. An abridged result has only the counts, as of tests. */
	bool wanted;
	struct report_case *cases;
	size_t count;
	/* Why the report cannot make the job `ok`, though no case failed. Else NULL. */
	char *error;
};

/* Starts zeroed. */
struct job_result {
	char id[JOB_ID_SIZE];
	/* The job's verdict, and the run that decided it. */
	struct run_result run;
	/* The cause of an internal error or a checker error. */
	char *cause;
	bool compiled;
	struct run_result compile;
	/* It came from the compile cache, with the figures of the job that ran it. */
	bool compile_cached;
	/* The compilation or run of the checker that made the job a checker error. */
	bool has_checker;
	struct run_result checker;
	/* Of all of the checker's steps. It counts toward the tenant's usage, and is not stored. */
	int64_t checker_cpu_ns;
	struct score score;
	/* None in an abridged result. */
	struct group_result *groups;
	size_t group_count;
	/* One for each of the spec's tests, skipped ones too. NULL in an abridged result. */
	struct test_result *tests;
	size_t test_count;
	size_t passed_count;
	struct report report;
	struct result_files files;
	/*
	 * The form that lists show: short outputs, and neither the tests nor the files themselves.
	 */
	bool abridged;
};

/*
 * Cuts a stream or a message between characters, and says whether it was too long. It gives the
 * memory back too, since a job may have thousands of tests.
 */
bool result_cut_text(struct buf *text, size_t max_bytes);

void run_result_free(struct run_result *run);
/* Replaces `to` with a copy that has at most `max_bytes` of each stream, cut between characters. */
void run_result_copy(struct run_result *to, const struct run_result *from, size_t max_bytes);
/* Cuts each stream likewise, and notes it in `output_truncated`. Changes no verdict. */
void run_result_cut(struct run_result *run, size_t max_bytes);
/* Adds to `stream_order` that so many bytes came next. */
void run_result_note_arrival(struct run_result *run, bool is_stderr, size_t len);
/* Adds both streams in their order of arrival. Where that is not known, stdout comes first. */
void run_result_merge_streams(const struct run_result *run, struct buf *out);
/* Gives a run a verdict that has nothing to do with its limits, and clears the flags of those. */
void run_result_overrule(struct run_result *run, enum verdict verdict);

/* Adds an empty file. The pointer is valid until another is added. */
struct result_file *result_files_add(struct result_files *files, const char *path);
void result_files_drop_last(struct result_files *files);
void result_files_free(struct result_files *files);

/* Adds a zeroed case. The pointer is valid until another is added. */
struct report_case *report_add_case(struct report *report);
/* How many of its cases have this verdict. */
size_t report_count(const struct report *report, enum verdict verdict);
void report_free(struct report *report);

void result_free(struct job_result *result);
#define auto_result CLEANUP(result_free)

/* `out` starts zeroed. */
void result_abridge(const struct job_result *result, struct job_result *out);
/* Makes the job an internal error. */
void result_fail(struct job_result *result, const char *cause);
/* Makes the job a checker error. `checker` is the step that failed, or NULL. */
void result_blame_checker(struct job_result *result, const struct run_result *checker,
			  const char *cause);
/* The record's `error`, or NULL if it has none. The caller frees it. */
char *result_error(const struct job_result *result);
/* CPU time of every step that ran for the job, its checker's too. */
int64_t result_cpu_ns(const struct job_result *result);
