/* A job's record: who asked for what, how far it has come, and how it ended. */
#pragma once

#include "base/error.h"
#include "base/strv.h"
#include "job/result/result.h"

#define RECORD_DEFAULT_TENANT "default"
/* The name of cee's own API. */
#define RECORD_DEFAULT_API "cee"

/* Starts zeroed. A string is NULL, and a time 0, until it is known. */
struct job_record {
	char id[JOB_ID_SIZE];
	char *tenant;
	/* The name of the API that it came by. */
	char *api;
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
	/* What the front end had to say of the request. */
	struct strv warnings;
	/* How far its callback has come, as a JSON object. NULL if it has none. */
	char *callback;
	/* NULL until the job has ended. */
	struct job_result *result;
	/* Storage was full, and only the abridged form of this large result was kept. */
	bool result_abridged;
	/* The job has a result, but one that is larger than the reader would take. */
	bool result_left_out;
};

void record_free(struct job_record *record);
#define auto_record CLEANUP(record_free)

/* Gives the record the result that was stored as these bytes. Empty bytes are no result. */
int record_decode_result(struct job_record *record, struct slice stored, struct error *err);
/* Warnings are stored as a JSON array, or as nothing if there are none. */
void warnings_encode(struct buf *out, const struct strv *warnings);
void warnings_decode(struct slice stored, struct strv *out);

/* Starts zeroed. */
struct record_list {
	struct job_record *items;
	size_t count;
};

/* Adds a zeroed record. The pointer is valid until another is added. */
struct job_record *record_list_add(struct record_list *list);
void record_list_free(struct record_list *list);
#define auto_record_list CLEANUP(record_list_free)

/* Which records a list holds. NULL matches any. */
struct record_filter {
	const char *tenant;
	const char *status;
	const char *verdict;
	const char *language;
	/* The start of an id, in lower case. */
	const char *id_prefix;
	bool dead_letters_only;
	/* A job id: only jobs older than that one. */
	const char *before;
	/* When that job was created. If this is 0, Redis looks it up. */
	int64_t before_us;
	/* Jobs that were created earlier than this need not be looked for. */
	int64_t since_us;
	/* The tenant who asks, if it is not the operator: `before` must be a job of its own. */
	const char *viewer;
	size_t limit;
	/*
	 * Unless this is 0, a list fails with -EFBIG if its results and warnings come to more, or
	 * if it needs a long search.
	 */
	size_t max_bytes;
};
