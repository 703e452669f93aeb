/*
 * Blobs: files that tenants upload, named by their SHA-256. Redis has the index (lua/lib/), and the
 * bytes lie in the store that BLOB_URL names (objects.h). Each tenant has blobs of its own, so no
 * call tells one tenant anything of another's.
 *
 * A `digest` is 64 hex digits in lower case. Beside the errnos that a function names, -EHOSTDOWN
 * means that the blob store is away, and any other that Redis is. `err` then may name paths and
 * hosts, so it is for the log and not for a client.
 */
#pragma once

#include "base/digest.h"
#include "store/blobs/objects.h"
#include "store/redis/store.h"

/* The most blobs that one job or one problem may name. */
#define BLOBS_MAX_NAMED 50000

/* One process's access to the blobs. Make it after the fork, and use it from one thread. */
struct blobs {
	struct store *store;
	struct objects *objects;
};

/* Does not touch the blob store yet. `store` must outlive it. -EINVAL for a bad setting. */
int blobs_open(struct store *store, struct blobs **out, struct error *err);
void blobs_close(struct blobs **blobs);
#define auto_blobs CLEANUP(blobs_close)

/* Reads a digest in either letter case. False if `text` is none. */
bool blob_digest_parse(struct slice text, struct digest_text *out);

struct blob {
	struct digest_text digest;
	/* False if the tenant has no such blob, or if it is `damaged`. */
	bool held;
	/* A reader found its bytes lost or corrupt. A new upload mends it. */
	bool damaged;
	/* The rest are known if it is held or damaged. */
	int64_t size;
	struct store_id store;
	struct object_name object;
};

/* Looks up one blob, which counts as a use. That it is not held is no failure. */
int blobs_find(struct blobs *blobs, const char *tenant, const char *digest, struct blob *out,
	       struct error *err);

/*
 * Looks up many in one round trip. `sizes` has an item for each of `digests`, and gets -1 for a
 * blob that is not held. Each of those is added once to `missing`, which may be NULL. -E2BIG for
 * more than BLOBS_MAX_NAMED.
 */
int blobs_find_sizes(struct blobs *blobs, const char *tenant, const struct strv *digests,
		     int64_t *sizes, struct strv *missing, struct error *err);

/*
 * Starts reading `length` bytes from `offset`, which must lie within the blob. Read them with
 * object_read(). The digest is not checked, since this may be only a part.
 */
int blobs_read(struct blobs *blobs, const struct blob *blob, int64_t offset, int64_t length,
	       struct object_reader **out, struct error *err);

/* Tells the index whether the bytes were there and matched the digest. See `damaged`. */
void blobs_note_check(struct blobs *blobs, const char *tenant, const struct blob *blob,
		      bool is_sound);

/* -ENOENT if there is no such blob; -EBUSY while a problem, a job or a dead letter needs it. */
int blobs_delete(struct blobs *blobs, const char *tenant, const char *digest, struct error *err);

/*
 * One batch of upkeep: removes blobs that have expired or were deleted, and abandoned uploads.
 * Returns 1 if there may be more to do at once, else 0.
 */
int blobs_collect(struct blobs *blobs, struct error *err);

/* For the store's own use. */

#define SECONDS_PER_DAY 86400
/* As in lua/lib/pins.lua. */
#define BLOBS_FORMAT 1

/* The arguments with which a script about one blob starts. */
struct store_args blob_script_args(const struct blobs *blobs, const struct store_id *id,
				   const char *tenant, const char *digest);
/* Adds the store's id and the digests, each once, as a script takes them. `digests` may be NULL. */
int blobs_add_pin_args(struct blobs *blobs, const struct strv *digests, struct store_args *args,
		       struct error *err);
/* Adds the store's cap and the state of its disk. These must be a script's last arguments. */
void blobs_add_room_args(const struct blobs *blobs, struct store_args *args);
/* Removes an object that is in the trash. If that fails, the collector does it later. */
void blobs_remove_trashed(struct blobs *blobs, const struct store_id *id, const char *object);
