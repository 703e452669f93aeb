/*
 * Gives a slot the bytes of a job's blobs, once they have been checked against their digests.
 *
 * A blob from S3 is fetched into a cache that all of the worker's slots share, once however many
 * ask. A blob in a folder is not copied: the cache only remembers that its file has been checked,
 * until the file changes. Tenants share no entries, so no tenant's job is faster for another's.
 */
#pragma once

#include "store/blobs/blobs.h"
#include "worker/job_hooks.h"

/* Unless it is BLOB_READY or BLOB_CANCELLED, `err` says why. */
enum blob_status {
	BLOB_READY,
	/* `tick` said JOB_CANCEL, or JOB_ABANDON. */
	BLOB_CANCELLED,
	BLOB_ABANDONED,
	/* The store or Redis is away, or the cache has no room now: ATTEMPT_POSTPONED. */
	BLOB_AWAY,
	/*
	 * It is lost, corrupt or too large for the cache: ATTEMPT_FAILED. `err` may go to the
	 * client.
	 */
	BLOB_FAILED,
};

struct blob_cache;

/* One for each slot. It touches nothing yet. `store` must outlive it. */
int blob_cache_open(struct store *store, struct blob_cache **out, struct error *err);
void blob_cache_close(struct blob_cache **cache);

/*
 * Sets `fd` to a new read-only descriptor of a regular file, at its start, which the caller closes.
 * What is open cannot be evicted, so keep open only what is in use. `hooks` may be NULL.
 */
enum blob_status blob_cache_get(struct blob_cache *cache, const char *tenant, const char *digest,
				const struct job_hooks *hooks, int *fd, struct error *err);
