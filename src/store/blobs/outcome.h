/* What comes of storing a blob or a problem. */
#pragma once

#include "store/redis/store.h"

enum storing_kind {
	/* Of an upload that has yet to be sent. */
	STORING_ADMITTED,
	/* 201 */
	STORING_CREATED,
	/* 200: the blob was held already, or the problem had an earlier version. */
	STORING_EXISTED,
	/* The rest are refusals. 400: the bytes are not those that were announced. */
	STORING_MISMATCH,
	/* 409 */
	STORING_MISSING_BLOBS,
	/* 413 */
	STORING_TOO_LARGE,
	/* 429 */
	STORING_OVER_QUOTA,
	/* 503 */
	STORING_FULL,
	STORING_NO_REPLICAS,
};

struct storing_outcome {
	enum storing_kind kind;
	bool refused;
	/* Of a refusal: a sentence for the client, which names the limit. */
	char message[256];
	int64_t retry_after_seconds;
};

/* For the store's own use. */

void storing_refuse(struct storing_outcome *out, enum storing_kind kind, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* Reads the name and the limit with which a script's answer starts. */
int storing_outcome_read(const redisReply *reply, struct storing_outcome *out, struct error *err);
/* Makes a refusal of the last write, if too few replicas confirm it. */
void storing_confirm_replicas(struct store *store, struct storing_outcome *outcome);
