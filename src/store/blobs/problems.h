/*
 * Stored problems. The store does not look inside a problem's document. Each tenant has names of
 * its own. A problem counts toward MAX_STORED_MB and the tenant's max_stored_mb, and never expires.
 */
#pragma once

#include "job/verdict.h"
#include "store/blobs/blobs.h"
#include "store/blobs/outcome.h"

#define PROBLEM_NAME_MAX_LEN 128
#define PROBLEM_MAX_BYTES (16 * MIB)
#define PROBLEMS_MAX_PER_TENANT 10000

/* -EINVAL unless it is made of letters, digits, dots, dashes and underscores, and not only dots. */
int problem_check_name(struct slice name, struct error *err);

struct problem_upload {
	const char *tenant;
	const char *name;
	struct slice document;
	/* The blobs that it names and pins. May be NULL, and may name one twice. */
	const struct strv *digests;
	/* May be NULL. With STORING_MISSING_BLOBS, the digests are added to it. */
	struct strv *missing;
	/* For lists. */
	size_t test_count;
};

/*
 * A refusal is no failure: it returns 0, and `outcome` says why. A name's versions rise, and none
 * is used twice. Storing the very same problem again keeps its version. -EINVAL for a bad name.
 */
int problem_put(struct blobs *blobs, const struct problem_upload *upload, int64_t *version,
		struct storing_outcome *outcome, struct error *err);

struct problem_summary {
	char name[PROBLEM_NAME_MAX_LEN + 1];
	int64_t version;
	/* When it was last stored. */
	int64_t updated_us;
	int64_t document_bytes;
	/* Only problem_list() gives the rest. The verdicts are of the jobs on this version. */
	int64_t blob_bytes;
	int64_t test_count;
	int64_t verdicts[JOB_VERDICT_COUNT];
};

/* Starts zeroed. */
struct stored_problem {
	struct problem_summary summary;
	/* Borrows from `reply`. */
	struct slice document;
	redisReply *reply;
};

void stored_problem_free(struct stored_problem *problem);
#define auto_stored_problem CLEANUP(stored_problem_free)

/*
 * -ENOENT if the tenant has no such problem, here and in problem_delete(). -EFBIG if its document
 * has `too_many_bytes` or more, unless that is 0.
 */
int problem_get(struct store *store, const char *tenant, const char *name, size_t too_many_bytes,
		struct stored_problem *out, struct error *err);

/* In the order of their names. The caller frees `*out`. */
int problem_list(struct store *store, const char *tenant, struct problem_summary **out,
		 size_t *count, struct error *err);

/* Jobs that were accepted on it still have their blobs. */
int problem_delete(struct store *store, const char *tenant, const char *name, struct error *err);
