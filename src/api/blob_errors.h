/* The refusals that the routes of blobs, of problems and of submissions share. */
#pragma once

#include "http/exchange.h"
#include "store/blobs/outcome.h"

/* The 409, which lists the digests. */
void fail_missing_blobs(struct exchange *exchange, const char *message, const struct strv *missing);

/* For an outcome that is a refusal. `missing` may be NULL. */
void fail_storing(struct exchange *exchange, const struct storing_outcome *outcome,
		  const struct strv *missing);

/* The 503 for a failure of store/blobs/: the blob store or Redis is away. */
void fail_blobs_away(struct exchange *exchange, int code, const struct error *cause);
