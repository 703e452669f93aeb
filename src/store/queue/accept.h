/* Taking a job in. */
#pragma once

#include "job/id.h"
#include "job/spec.h"
#include "store/blobs/blobs.h"
#include "store/redis/store.h"

struct submission {
	const char *tenant;
	const struct job_spec *spec;
	/*
	 * For a retry of a job that was stored without a spec: `spec` holds only the language, the
	 * limits and `live`. It is not stored, and the worker reads the request.
	 */
	bool request_only;
	/* The language's, if the job is compiled. The job takes at least this much of its worker's.
	 */
	int64_t compile_memory_mb;
	/* The request as it was sent. */
	struct slice request;
	/* May be NULL. */
	const struct strv *warnings;
	/* Empty for none. Each tenant has keys of its own. */
	struct slice idempotency_key;
	/*
	 * The blobs that the job names, apart from its problem's. They are checked and pinned as it
	 * is accepted, and the job goes only to a worker that sees their store. `digests` may be
	 * NULL, and may name a blob twice. `blobs` is needed only if it has any.
	 */
	const struct strv *digests;
	struct blobs *blobs;
	/* The stored problem that the spec was made from, whose blobs stay too. NULL for none. */
	const char *problem_name;
	int64_t problem_version;
	/* The id of the dead letter that this job repeats, whose pins and needs it takes on. */
	const char *retry_of;
	/* May be NULL. With ADMISSION_MISSING_BLOBS, the digests are added to it. */
	struct strv *missing;
};

enum admission_kind {
	ADMISSION_ACCEPTED,
	/* The idempotency key is known, with this body: `id` is the first job. */
	ADMISSION_REPEATED,
	/* The rest are refusals. 409: the key is known, with another body. */
	ADMISSION_CONFLICT,
	/* No worker has announced the language. */
	ADMISSION_NO_WORKER,
	/* Nor the checker's. The message names it. */
	ADMISSION_NO_CHECKER_WORKER,
	/* 409 */
	ADMISSION_MISSING_BLOBS,
	/* The problem was replaced or deleted since it was read. Read it again, and start over. */
	ADMISSION_PROBLEM_CHANGED,
	/* Every worker that has the language has less memory than the job needs. */
	ADMISSION_TOO_MUCH_MEMORY,
	/* 429 */
	ADMISSION_QUOTA_QUEUED,
	ADMISSION_QUOTA_CPU,
	ADMISSION_QUOTA_STORED,
	/* 503 */
	ADMISSION_QUEUE_FULL,
	ADMISSION_STORAGE_FULL,
	ADMISSION_DISK_FULL,
	ADMISSION_NO_REPLICAS,
	/* No worker has ever announced the blob store. */
	ADMISSION_BLOB_STORE_UNSEEN,
};

struct admission {
	enum admission_kind kind;
	char id[JOB_ID_SIZE];
	/* The job's status: "queued", unless it is a repeat of one that has gone on. */
	char status[16];
	/* Of a refusal, which has been counted in the metrics under `cause`. */
	const char *cause;
	/* A sentence that names the limit, and for a quota when it resets. */
	char message[256];
	int64_t retry_after_seconds;
};

/* One round trip. A refusal is no failure: it returns 0, and `out` says why. -E2BIG for more than
 * BLOBS_MAX_NAMED digests. */
int store_accept(struct store *store, const struct submission *submission, struct admission *out,
		 struct error *err);
