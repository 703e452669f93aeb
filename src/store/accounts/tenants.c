#include "store/accounts/tenants.h"

#include "base/alloc.h"
#include "store/scripts.h"

static const struct {
	const char *name;
	size_t offset;
} limit_fields[TENANT_LIMIT_COUNT] = {
	{ "max_queued", offsetof(struct tenant_limits, max_queued) },
	{ "max_running", offsetof(struct tenant_limits, max_running) },
	{ "cpu_seconds_per_day", offsetof(struct tenant_limits, cpu_seconds_per_day) },
	{ "rate_limit_rpm", offsetof(struct tenant_limits, rate_limit_rpm) },
	{ "max_timeout_ms", offsetof(struct tenant_limits, max_timeout_ms) },
	{ "max_memory_mb", offsetof(struct tenant_limits, max_memory_mb) },
	{ "max_stored_mb", offsetof(struct tenant_limits, max_stored_mb) },
	{ "max_blob_store_mb", offsetof(struct tenant_limits, max_blob_store_mb) },
};

const char *tenant_limit_name(size_t index)
{
	return limit_fields[index].name;
}

int64_t *tenant_limit(struct tenant_limits *limits, size_t index)
{
	return (int64_t *)((char *)limits + limit_fields[index].offset);
}

struct tenant_limits tenant_limits_from_reply(const redisReply *fields)
{
	struct tenant_limits limits = { 0 };
	for (size_t i = 0; i < ARRAY_SIZE(limit_fields); i++)
		*tenant_limit(&limits, i) = reply_field_int(fields, limit_fields[i].name);
	return limits;
}

int store_get_limits(struct store *store, const char *tenant, struct tenant_limits *out,
		     struct error *err)
{
	auto_free char *key = xasprintf("cee:tenant:%s", tenant);
	auto_args struct store_args args = { 0 };
	store_arg(&args, "HGETALL");
	store_arg(&args, key);
	auto_reply redisReply *reply = NULL;
	int r = store_command(store, &args, &reply, err);
	if (r == 0)
		*out = tenant_limits_from_reply(reply);
	return r;
}

int store_set_limits(struct store *store, const char *tenant, struct tenant_limits limits,
		     struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, tenant);
	for (size_t i = 0; i < ARRAY_SIZE(limit_fields); i++) {
		int64_t value = *tenant_limit(&limits, i);
		if (value >= 0) {
			store_arg(&args, limit_fields[i].name);
			store_arg_int(&args, value);
		}
	}
	return store_run(store, &script_limits, &args, NULL, err);
}

int store_list_tenants(struct store *store, struct strv *out, struct error *err)
{
	auto_args struct store_args args = { 0 };
	store_arg(&args, "SMEMBERS");
	store_arg(&args, "cee:tenants");
	int r = store_get_strings(store, &args, out, err);
	strv_sort(out);
	return r;
}
