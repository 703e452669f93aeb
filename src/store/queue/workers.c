#include "store/queue/workers.h"

#include <string.h>

#include "base/alloc.h"
#include "store/scripts.h"

/* The elements of workers.lua's reply. */
enum {
	/* For each, its description in JSON and its number of busy slots. */
	REPLY_LIVE_WORKERS,
	/* For each worker, live or away, {language: version} in JSON. */
	REPLY_ANNOUNCEMENTS,
	/* By language, the memory in MB of the largest worker that has it. */
	REPLY_LARGEST_WORKERS,
};

static int run_workers_script(struct store *store, redisReply **out, struct error *err)
{
	auto_args struct store_args args = script_args(store);
	return store_run(store, &script_workers, &args, out, err);
}

/* NULL unless the reply is a JSON object, as all that a heartbeat writes is. */
static cJSON *parse_object(const redisReply *reply)
{
	auto_json cJSON *json = NULL;
	if (json_parse(reply_slice(reply), &json, NULL) < 0 || !cJSON_IsObject(json))
		return NULL;
	return TAKE_PTR(json);
}

static struct strv read_strings(const cJSON *array)
{
	struct strv strings = { 0 };
	const cJSON *item;
	cJSON_ArrayForEach(item, array)
		if (cJSON_IsString(item))
			strv_add(&strings, item->valuestring);
	return strings;
}

/* Keeps the members that are strings. */
static cJSON *read_texts(const cJSON *object)
{
	cJSON *texts = cJSON_CreateObject();
	const cJSON *member;
	cJSON_ArrayForEach(member, object)
		if (member->string && cJSON_IsString(member))
			json_add_text(texts, member->string, member->valuestring);
	return texts;
}

static struct live_worker read_worker(const cJSON *description, int64_t busy_slots)
{
	return (struct live_worker){
		.id = xstrdup(json_get_text(description, "id", "")),
		.backend = xstrdup(json_get_text(description, "backend", "")),
		.runtime = xstrdup(json_get_text(description, "runtime", "")),
		.slots = json_get_int(description, "slots", 0),
		.busy_slots = busy_slots,
		.ready = json_get_bool(description, "ready"),
		.reason = xstrdup(json_get_text(description, "reason", "")),
		.public_reason = xstrdup(json_get_text(description, "public_reason", "")),
		.withdrawn_languages = read_texts(json_get(description, "withdrawn_languages")),
		.languages = read_strings(json_get(description, "languages")),
		.announces_features = json_get(description, "features") != NULL,
		.features = read_strings(json_get(description, "features")),
		.memory_mb = json_get_int(description, "memory_mb", -1),
		.memory_taken_mb = json_get_int(description, "memory_taken_mb", -1),
	};
}

void workers_free(struct workers *workers)
{
	for (size_t i = 0; i < workers->count; i++) {
		struct live_worker *worker = &workers->items[i];
		free(worker->id);
		free(worker->backend);
		free(worker->runtime);
		free(worker->reason);
		free(worker->public_reason);
		json_free(&worker->withdrawn_languages);
		strv_free(&worker->languages);
		strv_free(&worker->features);
	}
	free(workers->items);
	*workers = (struct workers){ 0 };
}

int store_get_workers(struct store *store, struct workers *out, struct error *err)
{
	auto_reply redisReply *reply = NULL;
	int r = run_workers_script(store, &reply, err);
	if (r < 0)
		return r;
	const redisReply *live = reply_at(reply, REPLY_LIVE_WORKERS);
	*out = (struct workers){ .items = xcalloc(reply_count(live), sizeof(struct live_worker)) };
	for (size_t i = 0; i < reply_count(live); i++) {
		const redisReply *entry = reply_at(live, i);
		auto_json cJSON *description = parse_object(reply_at(entry, 0));
		if (description)
			out->items[out->count++] =
				read_worker(description, reply_int(reply_at(entry, 1)));
	}
	return 0;
}

void announced_languages_free(struct announced_languages *languages)
{
	for (size_t i = 0; i < languages->count; i++) {
		free(languages->items[i].id);
		free(languages->items[i].version);
	}
	free(languages->items);
	*languages = (struct announced_languages){ 0 };
}

const struct announced_language *
announced_languages_find(const struct announced_languages *languages, const char *id)
{
	for (size_t i = 0; i < languages->count; i++)
		if (strcmp(languages->items[i].id, id) == 0)
			return &languages->items[i];
	return NULL;
}

/* Adds those of `versions`, which is {language: version}, that are not in the list yet. */
static void add_languages(struct announced_languages *list, const cJSON *versions, bool available)
{
	const cJSON *version;
	cJSON_ArrayForEach(version, versions) {
		if (!cJSON_IsString(version) || announced_languages_find(list, version->string))
			continue;
		list->items = xreallocarray(list->items, list->count + 1, sizeof(*list->items));
		list->items[list->count++] = (struct announced_language){
			.id = xstrdup(version->string),
			.version = xstrdup(version->valuestring),
			.available = available,
		};
	}
}

int store_get_languages(struct store *store, struct announced_languages *out, struct error *err)
{
	auto_reply redisReply *reply = NULL;
	int r = run_workers_script(store, &reply, err);
	if (r < 0)
		return r;
	*out = (struct announced_languages){ 0 };
	const redisReply *live = reply_at(reply, REPLY_LIVE_WORKERS);
	for (size_t i = 0; i < reply_count(live); i++) {
		auto_json cJSON *description = parse_object(reply_at(reply_at(live, i), 0));
		if (json_get_bool(description, "ready"))
			add_languages(out, json_get(description, "versions"), true);
	}
	const redisReply *announcements = reply_at(reply, REPLY_ANNOUNCEMENTS);
	for (size_t i = 0; i < reply_count(announcements); i++) {
		auto_json cJSON *versions = parse_object(reply_at(announcements, i));
		add_languages(out, versions, false);
	}
	for (size_t i = 0; i < out->count; i++)
		out->items[i].max_memory_mb =
			reply_field_int(reply_at(reply, REPLY_LARGEST_WORKERS), out->items[i].id);
	return 0;
}

int store_check_ready(struct store *store, struct error *err)
{
	auto_workers struct workers workers = { 0 };
	int r = store_get_workers(store, &workers, err);
	if (r < 0)
		return r;
	if (workers.count == 0)
		return error_set(err, ESRCH, "no worker is alive");
	for (size_t i = 0; i < workers.count; i++)
		if (workers.items[i].ready)
			return 0;
	const char *reason = workers.items[0].public_reason;
	return error_set(err, ESRCH, "no worker is ready: %s",
			 *reason ? reason : "`cee doctor` says why");
}
