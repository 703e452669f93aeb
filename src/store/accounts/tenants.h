/* Tenants, and the limits that the operator has set for each. */
#pragma once

#include "store/redis/store.h"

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

/* Reads the fields of a tenant's hash, as HGETALL gives them. For the store's own use. */
struct tenant_limits tenant_limits_from_reply(const redisReply *fields);

/* Adds the names of all known tenants, sorted. */
int store_list_tenants(struct store *store, struct strv *out, struct error *err);
