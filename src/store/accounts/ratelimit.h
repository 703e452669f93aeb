/* A limit on submissions that holds across API hosts, in every minute and not only on average. */
#pragma once

#include "store/redis/store.h"

struct allowance {
	bool granted;
	int64_t remaining;
	/* Until one more is allowed than now. At least 1. */
	int64_t reset_seconds;
};

/* Takes one of the `limit` that `subject` has in any minute. A refusal takes nothing. */
int ratelimit_take(struct store *store, const char *subject, int64_t limit, struct allowance *out,
		   struct error *err);
