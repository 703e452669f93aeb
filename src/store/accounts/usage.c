#include "store/accounts/usage.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "store/scripts.h"

#define US_PER_DAY INT64_C(86400000000)

void usage_free(struct usage *usage)
{
	for (size_t i = 0; i < usage->tenant_count; i++) {
		free(usage->tenants[i].name);
		free(usage->tenants[i].days);
	}
	free(usage->tenants);
	*usage = (struct usage){ 0 };
}

/* `reply` is the day's number since the epoch, and its fields: "cpu_ns", and a count by verdict. */
static struct usage_day read_day(const redisReply *reply)
{
	const redisReply *fields = reply_at(reply, 1);
	struct usage_day day = { .cpu_ns = reply_field_int(fields, "cpu_ns") };
	char midnight[RFC3339_SIZE];
	clock_format(reply_int(reply_at(reply, 0)) * US_PER_DAY, midnight);
	memcpy(day.date, midnight, sizeof(day.date) - 1);
	for (enum verdict verdict = 0; verdict < JOB_VERDICT_COUNT; verdict++) {
		day.verdicts[verdict] = reply_field_int(fields, verdict_name(verdict));
		day.jobs += day.verdicts[verdict];
	}
	return day;
}

static int get_tenant_usage(struct store *store, const char *tenant, int64_t day_count,
			    struct tenant_usage *out, struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, tenant);
	store_arg_int(&args, MIN(day_count, USAGE_MAX_DAYS));
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_usage, &args, &reply, err);
	if (r < 0)
		return r;
	const redisReply *days = reply_field(reply, "days");
	*out = (struct tenant_usage){
		.name = xstrdup(tenant),
		.limits = tenant_limits_from_reply(reply_field(reply, "limits")),
		.queued = reply_field_int(reply, "queued"),
		.running = reply_field_int(reply, "running"),
		.stored_bytes = reply_field_int(reply, "stored"),
		.blob_bytes = reply_field_int(reply, "blob_bytes"),
		.days = xcalloc(reply_count(days), sizeof(struct usage_day)),
		.day_count = reply_count(days),
	};
	for (size_t i = 0; i < out->day_count; i++)
		out->days[i] = read_day(reply_at(days, i));
	return 0;
}

int store_get_usage(struct store *store, const char *tenant, int64_t days, struct usage *out,
		    struct error *err)
{
	auto_strv struct strv names = { 0 };
	int r = 0;
	if (tenant)
		strv_add(&names, tenant);
	else
		r = store_list_tenants(store, &names, err);
	struct usage usage = { xcalloc(names.count, sizeof(struct tenant_usage)), names.count };
	for (size_t i = 0; r == 0 && i < names.count; i++)
		r = get_tenant_usage(store, names.items[i], days, &usage.tenants[i], err);
	if (r == 0)
		*out = usage;
	else
		usage_free(&usage);
	return r;
}
