/*
 * Uploading a blob, as a stream. A refusal is no failure: the call returns 0, and `outcome` says
 * why. blobs.h tells what failures mean.
 */
#pragma once

#include "store/blobs/blobs.h"
#include "store/blobs/outcome.h"

struct upload;

/* The outcome that an upload of `size` bytes would get now. It sets no room aside. */
int upload_ask(struct blobs *blobs, const char *tenant, const char *digest, int64_t size,
	       struct storing_outcome *outcome, struct error *err);

/*
 * As upload_ask(), but sets the room aside. Unless it is refused, sets `out`. If the blob is held
 * already, its bytes need not be sent; if they are, they are only checked against the digest.
 */
int upload_begin(struct blobs *blobs, const char *tenant, const char *digest, int64_t size,
		 struct upload **out, struct storing_outcome *outcome, struct error *err);

/* Takes the next bytes, in pieces of any size. After a failure, only close the upload. */
int upload_write(struct upload *upload, struct slice bytes, struct error *err);

/* Checks the size and the digest, syncs the bytes to disk, and only then puts them in the index. */
int upload_finish(struct upload *upload, struct storing_outcome *outcome, struct error *err);

/* Those three in a row, for bytes that are in memory. */
int upload_whole(struct blobs *blobs, const char *tenant, const char *digest, struct slice bytes,
		 struct storing_outcome *outcome, struct error *err);

/* Aborts the upload unless it has finished: its room is freed and its bytes are removed. */
void upload_close(struct upload **upload);
#define auto_upload CLEANUP(upload_close)
