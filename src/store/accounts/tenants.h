/* Tenants' limits, and what they have used. */
#pragma once

#include "base/json.h"
#include "store/redis/store.h"

/* Usage is kept for this long. */
#define USAGE_MAX_DAYS 400

/* 0 is no limit; for `rate_limit_rpm`, none of the tenant's own. */
struct tenant_limits {
	int64_t max_queued;
	int64_t max_running;
	int64_t cpu_seconds_per_day;
	int64_t rate_limit_rpm;
};

/* The limits by number. A name is that of the field, here, in Redis and in JSON. */
#define TENANT_LIMIT_COUNT 4
const char *tenant_limit_name(size_t index);
int64_t *tenant_limit(struct tenant_limits *limits, size_t index);

int store_get_limits(struct store *store, const char *tenant, struct tenant_limits *out,
		     struct error *err);
/* Makes the tenant known. A negative field is left as it is. */
int store_set_limits(struct store *store, const char *tenant, struct tenant_limits limits,
		     struct error *err);

/*
 * The "tenants" array of /usage, by name: one tenant, or with NULL all. Each has those of the last
 * `days` days (UTC) on which a job of its own ended, oldest first.
 */
int store_get_usage(struct store *store, const char *tenant, int64_t days, cJSON **out,
		    struct error *err);
