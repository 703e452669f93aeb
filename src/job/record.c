#include "job/record.h"

#include "base/clock.h"
#include "job/result.h"

void record_free(struct job_record *record)
{
	free(record->tenant);
	free(record->language);
	free(record->status);
	free(record->verdict);
	free(record->error);
	free(record->worker_id);
	buf_free(&record->result);
	*record = (struct job_record){ 0 };
}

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

void record_print(struct buf *out, const struct job_record *record)
{
	auto_json cJSON *json = cJSON_CreateObject();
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
	json_add_int(json, "attempts", record->attempts);
	add_known_text(json, "worker_id", record->worker_id);
	if (record->result_abridged)
		cJSON_AddTrueToObject(json, "result_abridged");
	json_print(out, json);
	if (record->result.len == 0)
		return;
	/* The result is JSON already, and may be megabytes: it goes in before the closing brace. */
	buf_truncate(out, out->len - 1);
	buf_add_text(out, ",\"result\":");
	buf_add_slice(out, buf_slice(&record->result));
	buf_add_byte(out, '}');
}

void record_abridge_result(struct buf *out, struct slice result)
{
	auto_json cJSON *json = NULL;
	if (json_parse(result, &json, NULL) < 0) {
		buf_add_slice(out, result);
		return;
	}
	result_json_abridge(json, RECORD_LIST_OUTPUT_BYTES);
	json_print(out, json);
}
