#include "store/blobs/outcome.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define RETRY_AFTER_SECONDS 30

/* A refusal's message is `before`, the limit if there is an `after`, and `after`. */
static const struct {
	const char *name;
	enum storing_kind kind;
	const char *before;
	const char *after;
} outcomes[] = {
	{ "admitted", STORING_ADMITTED, NULL, NULL },
	{ "created", STORING_CREATED, NULL, NULL },
	{ "held", STORING_EXISTED, NULL, NULL },
	{ "replaced", STORING_EXISTED, NULL, NULL },
	{ "missing_blobs", STORING_MISSING_BLOBS,
	  "the problem names blobs that are not held; upload them first", NULL },
	{ "quota_blobs", STORING_OVER_QUOTA, "the quota of blobs (max_blob_store_mb) is ",
	  " MB, and this one does not fit; delete blobs or problems" },
	{ "quota_stored", STORING_OVER_QUOTA, "the quota of stored data (max_stored_mb) is ",
	  " MB, and this does not fit" },
	{ "too_many_problems", STORING_OVER_QUOTA, "a tenant may store ",
	  " problems; delete one first" },
	{ "blob_store_full", STORING_FULL, "the blob store is full: MAX_BLOB_STORE_MB is ", "" },
	{ "blob_disk_full", STORING_FULL,
	  "the blob store's disk is nearly full: MIN_FREE_DISK_MB is ", "" },
	{ "storage_full", STORING_FULL, "storage in Redis is full: MAX_STORED_MB is ", "" },
	{ "disk_full", STORING_FULL, "Redis's disk is nearly full: MIN_FREE_DISK_MB is ", "" },
};

void storing_refuse(struct storing_outcome *out, enum storing_kind kind, const char *format, ...)
{
	*out = (struct storing_outcome){
		.kind = kind,
		.refused = true,
		.retry_after_seconds = kind >= STORING_OVER_QUOTA ? RETRY_AFTER_SECONDS : 0,
	};
	va_list args;
	va_start(args, format);
	vsnprintf(out->message, sizeof(out->message), format, args);
	va_end(args);
}

int storing_outcome_read(const redisReply *reply, struct storing_outcome *out, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(outcomes); i++) {
		if (!slice_is(reply_slice(reply_at(reply, 0)), outcomes[i].name))
			continue;
		if (outcomes[i].after)
			storing_refuse(out, outcomes[i].kind, "%s%" PRId64 "%s", outcomes[i].before,
				       reply_int(reply_at(reply, 1)), outcomes[i].after);
		else if (outcomes[i].before)
			storing_refuse(out, outcomes[i].kind, "%s", outcomes[i].before);
		else
			*out = (struct storing_outcome){ .kind = outcomes[i].kind };
		return 0;
	}
	return error_set(err, EPROTO, "Redis gave an unknown answer");
}

void storing_confirm_replicas(struct store *store, struct storing_outcome *outcome)
{
	if (!outcome->refused && !store_replicated(store))
		storing_refuse(
			outcome, STORING_NO_REPLICAS,
			"too few Redis replicas confirmed it: REDIS_MIN_REPLICAS is %" PRId64,
			store_settings(store)->redis_min_replicas);
}
