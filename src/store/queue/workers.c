#include "store/queue/workers.h"

#include "store/scripts.h"

#define MIN_HEARTBEAT_LIFETIME_MS 5000

static void describe(struct buf *out, const char *id, const struct heartbeat *beat)
{
	auto_json cJSON *worker = cJSON_CreateObject();
	json_add_text(worker, "id", id);
	json_add_text(worker, "backend", beat->backend);
	json_add_text(worker, "runtime", beat->runtime);
	json_add_int(worker, "slots", beat->slots);
	cJSON_AddBoolToObject(worker, "ready", beat->ready);
	json_add_text(worker, "reason", beat->ready ? "" : beat->reason);
	cJSON *ids = cJSON_AddArrayToObject(worker, "languages");
	const cJSON *language;
	cJSON_ArrayForEach(language, beat->languages)
		cJSON_AddItemToArray(ids, cJSON_CreateString(language->string));
	cJSON_AddItemToObject(worker, "versions", cJSON_Duplicate(beat->languages, true));
	json_print(out, worker);
}

int store_heartbeat(struct store *store, const struct heartbeat *beat, struct error *err)
{
	const struct settings *settings = store_settings(store);
	auto_buf struct buf takes = { 0 };
	const cJSON *language;
	cJSON_ArrayForEach(language, beat->languages)
		buf_printf(&takes, "%s%s", takes.len > 0 ? " " : "", language->string);
	auto_buf struct buf versions = { 0 };
	json_print(&versions, beat->languages);
	auto_buf struct buf description = { 0 };
	describe(&description, settings->worker_id, beat);

	auto_args struct store_args args = script_args(store);
	store_arg(&args, beat->instance);
	store_arg(&args, settings->worker_id);
	store_arg_int(&args, settings->lease_ms > MIN_HEARTBEAT_LIFETIME_MS
				     ? settings->lease_ms
				     : MIN_HEARTBEAT_LIFETIME_MS);
	store_arg_int(&args, beat->slots);
	store_arg(&args, beat->ready ? buf_text(&takes) : "");
	store_arg_slice(&args, buf_slice(&versions));
	store_arg_slice(&args, buf_slice(&description));
	store_arg_int(&args, beat->pool_hits);
	store_arg_int(&args, beat->pool_misses);
	return store_run(store, &script_heartbeat, &args, NULL, err);
}

int store_retire(struct store *store, const char *instance, struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, instance);
	return store_run(store, &script_retire, &args, NULL, err);
}

static int fetch(struct store *store, redisReply **out, struct error *err)
{
	auto_args struct store_args args = script_args(store);
	return store_run(store, &script_workers, &args, out, err);
}

/* NULL for what no heartbeat can have written. */
static cJSON *parse_object(const redisReply *reply)
{
	auto_json cJSON *json = NULL;
	if (json_parse(reply_slice(reply), &json, NULL) < 0 || !cJSON_IsObject(json))
		return NULL;
	return TAKE_PTR(json);
}

static cJSON *read_workers(const redisReply *reply)
{
	cJSON *workers = cJSON_CreateArray();
	const redisReply *entries = reply_at(reply, 0);
	for (size_t i = 0; i < reply_count(entries); i++) {
		const redisReply *entry = reply_at(entries, i);
		cJSON *worker = parse_object(reply_at(entry, 0));
		if (!worker)
			continue;
		cJSON_AddNumberToObject(worker, "busy", (double)reply_int(reply_at(entry, 1)));
		cJSON_AddItemToArray(workers, worker);
	}
	return workers;
}

int store_get_workers(struct store *store, cJSON **out, struct error *err)
{
	auto_reply redisReply *reply = NULL;
	int r = fetch(store, &reply, err);
	if (r == 0)
		*out = read_workers(reply);
	return r;
}

/* Adds the languages that are not there yet. */
static void add_languages(cJSON *languages, const cJSON *versions, bool available)
{
	const cJSON *version;
	cJSON_ArrayForEach(version, versions) {
		if (!cJSON_IsString(version) || json_get(languages, version->string))
			continue;
		cJSON *entry = cJSON_AddObjectToObject(languages, version->string);
		json_add_text(entry, "version", version->valuestring);
		cJSON_AddBoolToObject(entry, "available", available);
	}
}

int store_get_languages(struct store *store, cJSON **out, struct error *err)
{
	auto_reply redisReply *reply = NULL;
	int r = fetch(store, &reply, err);
	if (r < 0)
		return r;
	*out = cJSON_CreateObject();
	auto_json cJSON *workers = read_workers(reply);
	const cJSON *worker;
	cJSON_ArrayForEach(worker, workers)
		if (json_get_bool(worker, "ready"))
			add_languages(*out, json_get(worker, "versions"), true);
	const redisReply *announcements = reply_at(reply, 1);
	for (size_t i = 0; i < reply_count(announcements); i++) {
		auto_json cJSON *versions = parse_object(reply_at(announcements, i));
		add_languages(*out, versions, false);
	}
	return 0;
}

int store_check_ready(struct store *store, struct error *err)
{
	auto_json cJSON *workers = NULL;
	int r = store_get_workers(store, &workers, err);
	if (r < 0)
		return r;
	const cJSON *worker;
	cJSON_ArrayForEach(worker, workers)
		if (json_get_bool(worker, "ready"))
			return 0;
	const cJSON *first = cJSON_GetArrayItem(workers, 0);
	if (!first)
		return error_set(err, ESRCH, "no worker is alive");
	return error_set(err, ESRCH, "no worker is ready: %s", json_get_text(first, "reason", ""));
}
