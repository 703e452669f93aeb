#include "api/cee/usage_json.h"

#include "base/clock.h"

cJSON *usage_cpu_seconds(const struct usage_day *day)
{
	return cJSON_CreateNumber((double)day->cpu_ns / NS_PER_SECOND);
}

static void append_day(cJSON *array, const struct usage_day *day)
{
	cJSON *json = json_append_object(array);
	json_add_text(json, "date", day->date);
	json_add_int(json, "jobs", day->jobs);
	cJSON_AddItemToObject(json, "cpu_seconds", usage_cpu_seconds(day));
	cJSON *verdicts = cJSON_AddObjectToObject(json, "verdicts");
	for (enum verdict verdict = 0; verdict < JOB_VERDICT_COUNT; verdict++)
		json_add_int(verdicts, verdict_name(verdict), day->verdicts[verdict]);
}

static void append_tenant(cJSON *array, const struct tenant_usage *tenant)
{
	cJSON *json = json_append_object(array);
	json_add_text(json, "tenant", tenant->name);
	cJSON *quotas = cJSON_AddObjectToObject(json, "quotas");
	struct tenant_limits limits = tenant->limits;
	for (size_t i = 0; i < TENANT_LIMIT_COUNT; i++)
		json_add_int(quotas, tenant_limit_name(i), *tenant_limit(&limits, i));
	json_add_int(json, "queued", tenant->queued);
	json_add_int(json, "running", tenant->running);
	json_add_int(json, "stored_bytes", tenant->stored_bytes);
	json_add_int(json, "blob_bytes", tenant->blob_bytes);
	cJSON *days = cJSON_AddArrayToObject(json, "days");
	for (size_t i = 0; i < tenant->day_count; i++)
		append_day(days, &tenant->days[i]);
}

cJSON *usage_to_json(const struct usage *usage, bool for_operator)
{
	cJSON *json = cJSON_CreateObject();
	cJSON_AddBoolToObject(json, "operator", for_operator);
	cJSON *tenants = cJSON_AddArrayToObject(json, "tenants");
	for (size_t i = 0; i < usage->tenant_count; i++)
		append_tenant(tenants, &usage->tenants[i]);
	return json;
}
