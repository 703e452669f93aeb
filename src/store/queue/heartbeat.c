#include "store/queue/heartbeat.h"

#include "store/scripts.h"

#define MIN_HEARTBEAT_LIFETIME_MS 5000

/* {id: version} of what it can run. */
static cJSON *offered_languages(const struct heartbeat *beat)
{
	cJSON *offered = cJSON_Duplicate(beat->languages, true);
	const cJSON *language;
	cJSON_ArrayForEach(language, beat->withdrawn)
		cJSON_DeleteItemFromObjectCaseSensitive(offered, language->string);
	return offered;
}

static void describe(struct buf *out, const char *id, const struct heartbeat *beat,
		     const cJSON *offered)
{
	auto_json cJSON *worker = cJSON_CreateObject();
	json_add_text(worker, "id", id);
	json_add_text(worker, "backend", beat->backend);
	json_add_text(worker, "runtime", beat->runtime);
	json_add_int(worker, "slots", beat->slots);
	json_add_int(worker, "spare_slots", beat->spare_slots);
	json_add_int(worker, "memory_mb", beat->memory_mb);
	json_add_int(worker, "memory_taken_mb", beat->memory_taken_mb);
	json_add_int(worker, "waiting_for_memory", beat->jobs_waiting_for_memory);
	json_add_strings(worker, "features", beat->features);
	cJSON_AddBoolToObject(worker, "ready", beat->ready);
	json_add_text(worker, "reason", beat->ready ? "" : beat->reason);
	json_add_text(worker, "public_reason", beat->ready ? "" : beat->public_reason);
	cJSON *ids = cJSON_AddArrayToObject(worker, "languages");
	const cJSON *language;
	cJSON_ArrayForEach(language, offered)
		cJSON_AddItemToArray(ids, cJSON_CreateString(language->string));
	cJSON_AddItemToObject(worker, "versions", cJSON_Duplicate(offered, true));
	cJSON_AddItemToObject(worker, "withdrawn_languages",
			      cJSON_Duplicate(beat->withdrawn, true));
	json_print(out, worker);
}

int store_heartbeat(struct store *store, const struct heartbeat *beat, struct error *err)
{
	const struct settings *settings = store_settings(store);
	auto_json cJSON *offered = offered_languages(beat);
	auto_buf struct buf takes = { 0 };
	const cJSON *language;
	cJSON_ArrayForEach(language, offered)
		buf_printf(&takes, "%s%s", takes.len > 0 ? " " : "", language->string);
	auto_free char *features = strv_join(beat->features, ",");
	auto_buf struct buf versions = { 0 };
	json_print(&versions, beat->languages);
	auto_buf struct buf description = { 0 };
	describe(&description, settings->worker_id, beat, offered);

	auto_args struct store_args args = script_args(store);
	store_arg(&args, beat->instance);
	store_arg(&args, settings->worker_id);
	store_arg_int(&args, settings->lease_ms > MIN_HEARTBEAT_LIFETIME_MS
				     ? settings->lease_ms
				     : MIN_HEARTBEAT_LIFETIME_MS);
	store_arg_int(&args, beat->slots);
	store_arg(&args, beat->ready ? buf_text(&takes) : "");
	store_arg(&args, features);
	store_arg_int(&args, beat->memory_mb);
	store_arg_slice(&args, buf_slice(&versions));
	store_arg_slice(&args, buf_slice(&description));
	store_arg_int(&args, beat->pool_hits);
	store_arg_int(&args, beat->pool_misses);
	store_arg_int(&args, beat->spare_slots);
	store_arg_int(&args, beat->compile_hits);
	store_arg_int(&args, beat->compile_misses);
	store_arg_int(&args, beat->runtime_hits);
	store_arg_int(&args, settings->max_interactive_jobs);
	return store_run(store, &script_heartbeat, &args, NULL, err);
}

int store_retire(struct store *store, const char *instance, struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, instance);
	return store_run(store, &script_retire, &args, NULL, err);
}
