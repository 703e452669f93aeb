#include "api/cee/record_json.h"

#include "base/clock.h"
#include "job/result/result_json.h"

static void add_known_text(cJSON *json, const char *name, const char *text)
{
	if (text)
		json_add_text(json, name, text);
}

static void add_known_time(cJSON *json, const char *name, int64_t unix_us)
{
	if (unix_us == 0)
		return;
	char text[RFC3339_SIZE];
	clock_format(unix_us, text);
	json_add_text(json, name, text);
}

cJSON *record_to_json(const struct job_record *record)
{
	cJSON *json = cJSON_CreateObject();
	json_add_text(json, "id", record->id);
	add_known_text(json, "language", record->language);
	add_known_text(json, "status", record->status);
	json_add_int(json, "timeout_ms", record->timeout_ms);
	json_add_int(json, "memory_limit_mb", record->memory_limit_mb);
	add_known_time(json, "created_at", record->created_us);
	add_known_time(json, "started_at", record->started_us);
	add_known_time(json, "finished_at", record->finished_us);
	add_known_text(json, "error", record->error);
	add_known_text(json, "tenant", record->tenant);
	add_known_text(json, "api", record->api);
	json_add_int(json, "attempts", record->attempts);
	add_known_text(json, "worker_id", record->worker_id);
	if (record->result_abridged)
		cJSON_AddTrueToObject(json, "result_abridged");
	warnings_add_to_json(json, &record->warnings);
	cJSON *callback = NULL;
	if (record->callback && json_parse(slice_of(record->callback), &callback, NULL) == 0)
		cJSON_AddItemToObject(json, "callback", callback);
	if (record->result)
		cJSON_AddItemToObject(json, "result", result_to_json(record->result));
	return json;
}

cJSON *record_list_to_json(const struct record_list *list)
{
	cJSON *array = cJSON_CreateArray();
	for (size_t i = 0; i < list->count; i++)
		cJSON_AddItemToArray(array, record_to_json(&list->items[i]));
	return array;
}

void warnings_add_to_json(cJSON *object, const struct strv *warnings)
{
	if (warnings && warnings->count)
		json_add_strings(object, "warnings", warnings);
}
