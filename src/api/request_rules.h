/* What a request or a problem is read against. */
#pragma once

#include "base/json.h"
#include "job/spec.h"

/* The errors that are not the sender's mistake in a field. */
#define REQUEST_UNKNOWN_LANGUAGE (-ENOENT)
#define REQUEST_UNKNOWN_PROBLEM (-ESRCH)
#define REQUEST_MISSING_BLOBS (-ENODATA)
/* A function of struct request_store failed, and the error has its words. */
#define REQUEST_STORE_FAILED (-EIO)

/* The caller's own blobs and problems. Each function returns 0 or a negative errno. */
struct request_store {
	void *context;
	/* Sets `sizes[i]` for each digest: -1 if that blob is not held. */
	int (*blob_sizes)(void *context, const struct strv *digests, int64_t *sizes,
			  struct error *err);
	/* Adds a blob's bytes. It is never past MAX_REQUEST_BYTES. -ENOENT if it has gone. */
	int (*read_blob)(void *context, const char *digest, struct buf *out, struct error *err);
	/* Only problem_prepare() calls it. */
	int (*write_blob)(void *context, const char *digest, struct slice bytes, struct error *err);
	/* Adds what problem_prepare() made. -ENOENT if there is no problem of that name. */
	int (*read_problem)(void *context, const char *name, struct buf *out, int64_t *version,
			    struct error *err);

	/* Gets the digests that the body names, but not those of a request's problem. */
	struct strv named;
	/* With REQUEST_MISSING_BLOBS, gets those that are not held. */
	struct strv missing;
};

/* Frees the two lists. */
void request_store_free(struct request_store *store);
#define auto_request_store CLEANUP(request_store_free)

struct request_rules {
	const struct settings *settings;
	const struct languages *languages;
	/* The tenant's own ceilings, or 0. */
	int64_t max_timeout_ms;
	int64_t max_memory_mb;
	/* A request with an archive is -EAGAIN: unpacking even a small one can be a lot of work. */
	bool defers_archives;
	/* If NULL, a body that names a blob or a problem is refused. */
	struct request_store *store;
};

/* The language's ceilings, or the tenant's where they are lower. */
struct limits request_ceiling(const struct request_rules *rules, const struct language *language);
/* Adds the caller's defaults and ceilings of time and memory, and returns the defaults. */
struct limits request_describe_limits(const struct request_rules *rules,
				      const struct language *language, cJSON *object);
/*
 * The last step in making a spec of another engine's request. Lowers its limits to those ceilings,
 * and lists its features. FEATURE_SPEC is one, since no worker can read such a request.
 */
void request_finish_spec(const struct request_rules *rules, const struct language *language,
			 struct job_spec *spec);
