/* The rate limit on submissions: a sliding window of one minute, shared by all API hosts. */
#pragma once

#include "store/redis/store.h"

struct rate {
	/* Whose submissions are counted together. */
	const char *subject;
	int64_t limit;
};

struct allowance {
	bool granted;
	int64_t remaining;
	/* The time until `remaining` next rises. At least 1. */
	int64_t reset_seconds;
};

/* Counts a submission by `subject`, unless it has made `limit` in the last minute. */
int ratelimit_take(struct store *store, const char *subject, int64_t limit, struct allowance *out,
		   struct error *err);
