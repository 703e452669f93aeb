/* A job's record: who asked for what, how far it has come, and how it ended. */
#pragma once

#include "base/json.h"
#include "job/id.h"

#define RECORD_DEFAULT_TENANT "default"
/* Each output in a list of records is cut to this. */
#define RECORD_LIST_OUTPUT_BYTES KIB

/* Starts zeroed. A string is NULL, and a time 0, until it is known. */
struct job_record {
	char id[JOB_ID_SIZE];
	char *tenant;
	char *language;
	/* "queued", "running", "completed" or "failed". */
	char *status;
	/* Set once the job has ended. */
	char *verdict;
	char *error;
	char *worker_id;
	int64_t timeout_ms;
	int64_t memory_limit_mb;
	int64_t attempts;
	/* Microseconds since 1970. In one Redis, no two jobs have the same `created_us`. */
	int64_t created_us;
	int64_t started_us;
	int64_t finished_us;
	/* The result as JSON text, or empty. */
	struct buf result;
	/* Storage was full, and only the abridged form of this large result was kept. */
	bool result_abridged;
};

void record_free(struct job_record *record);
#define auto_record CLEANUP(record_free)

/* Adds the record as one line of JSON. */
void record_print(struct buf *out, const struct job_record *record);

/* Adds the form of a result that lists show: short outputs, and no files or tests. */
void record_abridge_result(struct buf *out, struct slice result);

/* Which records a list holds. NULL matches any. */
struct record_filter {
	const char *tenant;
	const char *status;
	const char *verdict;
	const char *language;
	/* A job id: only jobs older than that one. */
	const char *before;
	/* The tenant who asks, if it is not the operator: `before` must be a job of its own. */
	const char *viewer;
	size_t limit;
};
