/* The routes that describe the service. A tenant is told only of its own jobs. */
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "api/judge0/answer.h"
#include "api/judge0/encoding.h"
#include "api/judge0/handlers.h"
#include "api/judge0/request_spec.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "store/accounts/usage.h"
#include "store/queue/stats.h"

#define STATISTICS_DAYS 30

/* Judge0's SDK chooses its language ids by this. */
static const char *version_of(const struct exchange *exchange)
{
	return strcmp(exchange->base_path, JUDGE0_EXTRA_BASE_PATH) == 0 ? "1.13.1-extra" : "1.13.1";
}

void judge0_handle_nothing(struct exchange *exchange)
{
	exchange_reply_text(exchange, "");
}

void judge0_handle_version(struct exchange *exchange)
{
	exchange_reply_text(exchange, version_of(exchange));
}

void judge0_handle_isolate(struct exchange *exchange)
{
	exchange_reply_text(exchange, PACKAGE_STRING
			    " runs programs in its own sandboxes, without isolate.\n");
}

void judge0_handle_license(struct exchange *exchange)
{
	exchange_reply_text(exchange, PACKAGE_STRING " is under the MIT License.\n");
}

void judge0_handle_about(struct exchange *exchange)
{
	auto_json cJSON *json = cJSON_CreateObject();
	json_add_text(json, "version", version_of(exchange));
	json_add_text(json, "homepage", "");
	json_add_text(json, "source_code", "");
	json_add_text(json, "maintainer", "the operator of this " PACKAGE_STRING);
	exchange_reply_json(exchange, json);
}

/* The default of each number and flag of a request, and the most of each number. */
static void add_field_rules(cJSON *json)
{
	for (const struct judge0_field_rule *rule = judge0_fields;
	     rule < judge0_fields + JUDGE0_FIELD_COUNT; rule++) {
		double unit = rule->kind == JUDGE0_KIND_SECONDS ? 1000 : 1;
		if (rule->kind == JUDGE0_KIND_FLAG)
			cJSON_AddFalseToObject(json, rule->name);
		if (!rule->max)
			continue;
		auto_free char *max_name = xasprintf("max_%s", rule->name);
		cJSON_AddNumberToObject(json, rule->name, (double)rule->fallback / unit);
		cJSON_AddNumberToObject(json, max_name, (double)rule->max / unit);
	}
}

void judge0_handle_config(struct exchange *exchange)
{
	const struct settings *settings = exchange->api->settings;
	const struct {
		const char *name;
		bool value;
	} flags[] = {
		{ "maintenance_mode", false },
		{ "use_docs_as_homepage", false },
		{ "enable_wait_result", true },
		{ "enable_compiler_options", true },
		{ "enable_command_line_arguments", true },
		{ "enable_additional_files", true },
		{ "enable_batched_submissions", true },
		{ "enable_callbacks", settings->callback_allowed_hosts.count },
		{ "enable_submission_delete", settings->judge0_delete_enabled },
		{ "allow_enable_network", false },
		{ "allow_enable_per_process_and_thread_time_limit", true },
		{ "allow_enable_per_process_and_thread_memory_limit", true },
	};
	auto_json cJSON *json = cJSON_CreateObject();
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		cJSON_AddBoolToObject(json, flags[i].name, flags[i].value);
	add_field_rules(json);
	json_add_int(json, "max_queue_size", settings->max_queue_depth);
	json_add_int(json, "max_submission_batch_size", JUDGE0_MAX_BATCH);
	json_add_int(json, "max_extract_size", JUDGE0_MAX_UNPACKED_KIB);
	json_add_int(json, "callbacks_max_tries", judge0_callback_form.max_tries);
	json_add_int(json, "callbacks_timeout", judge0_callback_form.timeout_ms / 1000);
	json_add_int(json, "submission_cache_duration", 0);
	cJSON_AddArrayToObject(json, "allowed_languages_for_compile_options");
	exchange_reply_json(exchange, json);
}

/* Judge0's workers are cee's slots. */
void judge0_handle_workers(struct exchange *exchange)
{
	struct store *store = exchange->api->store;
	const char *tenant = caller_scope(&exchange->caller);
	struct error err;
	auto_stats struct stats stats = { 0 };
	auto_workers struct workers workers = { 0 };
	if (store_get_stats(store, tenant, STATS_HOUR, &stats, &err) < 0 ||
	    store_get_workers(store, &workers, &err) < 0) {
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
		return;
	}
	int64_t ready = 0, paused = 0;
	for (size_t i = 0; i < workers.count; i++)
		*(workers.items[i].ready ? &ready : &paused) += workers.items[i].slots;
	auto_json cJSON *json = cJSON_CreateArray();
	cJSON *queue = json_append_object(json);
	json_add_text(queue, "queue", version_of(exchange));
	json_add_int(queue, "size", stats.queue_depth);
	json_add_int(queue, "available", ready);
	json_add_int(queue, "idle", MAX(ready - stats.running, 0));
	json_add_int(queue, "working", stats.running);
	json_add_int(queue, "paused", paused);
	json_add_int(queue, "failed", tenant ? 0 : stats.dead_letters);
	exchange_reply_json(exchange, json);
}

void judge0_handle_system(struct exchange *exchange)
{
	struct utsname host = { 0 };
	uname(&host);
	auto_free char *cores = xasprintf("%ld", sysconf(_SC_NPROCESSORS_ONLN));
	auto_json cJSON *json = cJSON_CreateObject();
	json_add_text(json, "Architecture", host.machine);
	json_add_text(json, "CPU(s)", cores);
	exchange_reply_json(exchange, json);
}

static void add_to_count(cJSON *counts, const char *name, int64_t more)
{
	int64_t count = json_get_int(counts, name, 0) + more;
	cJSON_DeleteItemFromObjectCaseSensitive(counts, name);
	json_add_int(counts, name, count);
}

/* The jobs that ended lately, by whichever API they came. */
void judge0_handle_statistics(struct exchange *exchange)
{
	struct error err;
	auto_usage struct usage usage = { 0 };
	if (store_get_usage(exchange->api->store, caller_scope(&exchange->caller), STATISTICS_DAYS,
			    &usage, &err) < 0) {
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
		return;
	}
	auto_json cJSON *json = cJSON_CreateObject();
	cJSON *now = judge0_moment(clock_unix_us());
	cJSON_AddItemToObject(json, "created_at", now);
	cJSON *submissions = cJSON_AddObjectToObject(json, "submissions");
	cJSON *days = cJSON_AddObjectToObject(submissions, "last_30_days");
	int64_t total = 0, today = 0;
	for (size_t i = 0; i < usage.tenant_count; i++) {
		for (size_t k = 0; k < usage.tenants[i].day_count; k++) {
			const struct usage_day *day = &usage.tenants[i].days[k];
			add_to_count(days, day->date, day->jobs);
			total += day->jobs;
			today += slice_starts_with(slice_of(now->valuestring), day->date)
					 ? day->jobs
					 : 0;
		}
	}
	json_add_int(submissions, "total", total);
	json_add_int(submissions, "today", today);
	exchange_reply_json(exchange, json);
}
