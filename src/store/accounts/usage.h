/* What tenants have used, by day. */
#pragma once

#include "job/verdict.h"
#include "store/accounts/tenants.h"

/* Usage is kept for this long. */
#define USAGE_MAX_DAYS 400

/* The jobs of one tenant that ended on one day. */
struct usage_day {
	/* In UTC. */
	char date[sizeof("YYYY-MM-DD")];
	int64_t jobs;
	int64_t cpu_ns;
	int64_t verdicts[JOB_VERDICT_COUNT];
};

struct tenant_usage {
	char *name;
	struct tenant_limits limits;
	int64_t queued;
	int64_t running;
	int64_t stored_bytes;
	int64_t blob_bytes;
	/* Oldest first, without the days on which none of its jobs ended. */
	struct usage_day *days;
	size_t day_count;
};

struct usage {
	/* Sorted by name. */
	struct tenant_usage *tenants;
	size_t tenant_count;
};

void usage_free(struct usage *usage);
#define auto_usage CLEANUP(usage_free)

/* The last `days` days of one tenant, or with NULL of all. */
int store_get_usage(struct store *store, const char *tenant, int64_t days, struct usage *out,
		    struct error *err);
