/* Taking a job in, or many at once. */
#pragma once

#include "job/id.h"
#include "job/spec.h"
#include "store/accounts/ratelimit.h"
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
	/* 0 unless the job is compiled. It then takes at least this much of a worker's memory. */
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
	/* The name of the front end that it came by. NULL is cee's own. */
	const char *api;
};

enum admission_kind {
	ADMISSION_ACCEPTED,
	/* The idempotency key is known, with this body: `id` is the first job. */
	ADMISSION_REPEATED,
	/* A place in a batch that holds no job: see batch_skip(). */
	ADMISSION_SKIPPED,
	/* The rest are refusals. 409: the key is known, with another body. */
	ADMISSION_CONFLICT,
	/* No worker has announced the language. */
	ADMISSION_NO_WORKER,
	/* No worker has announced the checker's language, which the message names. */
	ADMISSION_NO_CHECKER_WORKER,
	/* 409 */
	ADMISSION_MISSING_BLOBS,
	/* The problem was replaced or deleted since it was read. Read it again, and start over. */
	ADMISSION_PROBLEM_CHANGED,
	/* Every worker that has the language has less memory than the job needs. */
	ADMISSION_TOO_MUCH_MEMORY,
	/* The job's callback is to be signed, and neither its tenant nor this host has a secret. */
	ADMISSION_NO_CALLBACK_SECRET,
	/* 429 */
	ADMISSION_RATE_LIMIT,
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

/*
 * One round trip. A refusal is no failure: it returns 0, and `out` says why. -E2BIG for more than
 * BLOBS_MAX_NAMED digests.
 */
int store_accept(struct store *store, const struct submission *submission, struct admission *out,
		 struct error *err);

/* Also in accept.lua. */
#define BATCH_MAX_JOBS 500

/*
 * Jobs that are offered in one round trip. Each is accepted or refused by itself, in order. Set the
 * members down to `rate`, and leave the rest zeroed; then add the jobs, and call
 * store_accept_batch().
 */
struct batch {
	struct store *store;
	/* Empty for none. It takes the place of each job's own, and belongs to `body`. */
	struct slice idempotency_key;
	const char *tenant;
	struct slice body;
	/* Each job that is accepted counts toward it, but not a repeat. A limit of 0 is none. */
	struct rate rate;

	size_t count;
	bool has_job;
	struct store_args jobs;
	size_t digest_count;

	/* Set by store_accept_batch(), for each place. `missing` is as in struct submission. */
	struct admission *admissions;
	struct strv *missing;
	struct allowance allowance;
};

void batch_free(struct batch *batch);
#define auto_batch CLEANUP(batch_free)

/*
 * Copies what it needs. A failure adds nothing. -ENOBUFS if the batch is full: Redis serves nobody
 * else while it takes a batch in, so it has at most BATCH_MAX_JOBS jobs, twice MAX_REQUEST_BYTES of
 * requests and specs, and BLOBS_MAX_NAMED digests. The first job always fits.
 */
int batch_add(struct batch *batch, const struct submission *submission, struct error *err);
/*
 * Keeps the place of a job that the front end refuses. Its admission is ADMISSION_SKIPPED, unless
 * an earlier try was accepted under the same key. The arguments are as in struct submission.
 */
void batch_skip(struct batch *batch, struct slice idempotency_key, struct slice request);

/* If the batch's key is known with another body, every admission is ADMISSION_CONFLICT. */
int store_accept_batch(struct batch *batch, struct error *err);
