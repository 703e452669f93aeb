#include "store/accounts/tenants.h"

#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "job/verdict.h"
#include "store/scripts.h"

#define US_PER_DAY INT64_C(86400000000)

static const struct {
	const char *name;
	size_t offset;
} limit_fields[TENANT_LIMIT_COUNT] = {
	{ "max_queued", offsetof(struct tenant_limits, max_queued) },
	{ "max_running", offsetof(struct tenant_limits, max_running) },
	{ "cpu_seconds_per_day", offsetof(struct tenant_limits, cpu_seconds_per_day) },
	{ "rate_limit_rpm", offsetof(struct tenant_limits, rate_limit_rpm) },
};

const char *tenant_limit_name(size_t index)
{
	return limit_fields[index].name;
}

int64_t *tenant_limit(struct tenant_limits *limits, size_t index)
{
	return (int64_t *)((char *)limits + limit_fields[index].offset);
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
	if (r < 0)
		return r;
	for (size_t i = 0; i < ARRAY_SIZE(limit_fields); i++)
		*tenant_limit(out, i) = reply_int(reply_field(reply, limit_fields[i].name));
	return 0;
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

static cJSON *read_day(const redisReply *reply)
{
	const redisReply *counts = reply_at(reply, 1);
	cJSON *verdicts = cJSON_CreateObject();
	int64_t jobs = 0;
	for (int v = 0; v < JOB_VERDICT_COUNT; v++) {
		const char *name = verdict_name((enum verdict)v);
		int64_t count = reply_int(reply_field(counts, name));
		json_add_int(verdicts, name, count);
		jobs += count;
	}
	char midnight[RFC3339_SIZE];
	clock_format(reply_int(reply_at(reply, 0)) * US_PER_DAY, midnight);
	cJSON *day = cJSON_CreateObject();
	json_add_slice(day, "date", (struct slice){ midnight, strlen("YYYY-MM-DD") });
	json_add_int(day, "jobs", jobs);
	cJSON_AddNumberToObject(day, "cpu_seconds",
				(double)reply_int(reply_field(counts, "cpu_ns")) / NS_PER_SECOND);
	cJSON_AddItemToObject(day, "verdicts", verdicts);
	return day;
}

static int add_usage(struct store *store, const char *tenant, int64_t day_count, cJSON *tenants,
		     struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, tenant);
	store_arg_int(&args, day_count < USAGE_MAX_DAYS ? day_count : USAGE_MAX_DAYS);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_usage, &args, &reply, err);
	if (r < 0)
		return r;
	cJSON *usage = json_append_object(tenants);
	json_add_text(usage, "tenant", tenant);
	cJSON *quotas = cJSON_AddObjectToObject(usage, "quotas");
	const redisReply *limits = reply_field(reply, "limits");
	for (size_t i = 0; i < ARRAY_SIZE(limit_fields); i++)
		json_add_int(quotas, limit_fields[i].name,
			     reply_int(reply_field(limits, limit_fields[i].name)));
	json_add_int(usage, "queued", reply_int(reply_field(reply, "queued")));
	json_add_int(usage, "running", reply_int(reply_field(reply, "running")));
	cJSON *days = cJSON_AddArrayToObject(usage, "days");
	const redisReply *counted = reply_field(reply, "days");
	for (size_t i = 0; i < reply_count(counted); i++)
		cJSON_AddItemToArray(days, read_day(reply_at(counted, i)));
	return 0;
}

static int list_tenants(struct store *store, struct strv *out, struct error *err)
{
	auto_args struct store_args args = { 0 };
	store_arg(&args, "SMEMBERS");
	store_arg(&args, "cee:tenants");
	int r = store_get_strings(store, &args, out, err);
	strv_sort(out);
	return r;
}

int store_get_usage(struct store *store, const char *tenant, int64_t days, cJSON **out,
		    struct error *err)
{
	auto_strv struct strv names = { 0 };
	int r = 0;
	if (tenant)
		strv_add(&names, tenant);
	else
		r = list_tenants(store, &names, err);
	auto_json cJSON *tenants = cJSON_CreateArray();
	for (size_t i = 0; r == 0 && i < names.count; i++)
		r = add_usage(store, names.items[i], days, tenants, err);
	if (r == 0)
		*out = TAKE_PTR(tenants);
	return r;
}
