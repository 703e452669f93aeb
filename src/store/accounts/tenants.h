/* Tenants, and the limits that the operator has set for each. */
#pragma once

#include "store/redis/store.h"

/* 0 means no limit, except that a `rate_limit_rpm` of 0 leaves RATE_LIMIT_RPM in force. */
struct tenant_limits {
	int64_t max_queued;
	int64_t max_running;
	int64_t cpu_seconds_per_day;
	int64_t rate_limit_rpm;
	/* These lower the ceilings of every language. */
	int64_t max_timeout_ms;
	int64_t max_memory_mb;
	int64_t max_stored_mb;
	int64_t max_blob_store_mb;
};

/* For loops over the limits. Each has the same name in the struct, in Redis and in JSON. */
#define TENANT_LIMIT_COUNT 8
const char *tenant_limit_name(size_t index);
int64_t *tenant_limit(struct tenant_limits *limits, size_t index);

int store_get_limits(struct store *store, const char *tenant, struct tenant_limits *out,
		     struct error *err);
/* Adds the tenant if it is new, and sets those of its limits that are not negative in `limits`. */
int store_set_limits(struct store *store, const char *tenant, struct tenant_limits limits,
		     struct error *err);

/* Reads the fields of a tenant's hash, as HGETALL gives them. For the store's own use. */
struct tenant_limits tenant_limits_from_reply(const redisReply *fields);

/* Adds the names of all known tenants, sorted. */
int store_list_tenants(struct store *store, struct strv *out, struct error *err);
