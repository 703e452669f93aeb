#include "api/cee/stats_json.h"

static void append_int(cJSON *array, int64_t value)
{
	cJSON_AddItemToArray(array, cJSON_CreateNumber((double)value));
}

static void append_latency(cJSON *array, int64_t latency_ms)
{
	if (latency_ms < 0)
		cJSON_AddItemToArray(array, cJSON_CreateNull());
	else
		append_int(array, latency_ms);
}

/* One array for each figure, with an element for each interval, as a chart takes them. */
static void add_series(cJSON *json, const struct stats *stats)
{
	cJSON *series = cJSON_AddObjectToObject(json, "series");
	cJSON *times = cJSON_AddArrayToObject(series, "time");
	cJSON *depths = cJSON_AddArrayToObject(series, "queue_depth");
	cJSON *finished = cJSON_AddArrayToObject(series, "finished");
	cJSON *p50 = cJSON_AddArrayToObject(series, "latency_p50_ms");
	cJSON *p95 = cJSON_AddArrayToObject(series, "latency_p95_ms");
	cJSON *p99 = cJSON_AddArrayToObject(series, "latency_p99_ms");
	for (size_t i = 0; i < stats->interval_count; i++) {
		const struct stats_interval *interval = &stats->intervals[i];
		append_int(times, interval->start_seconds);
		append_int(depths, interval->queue_depth);
		append_int(finished, interval->finished);
		append_latency(p50, interval->latency.p50_ms);
		append_latency(p95, interval->latency.p95_ms);
		append_latency(p99, interval->latency.p99_ms);
	}
	cJSON *verdicts = cJSON_AddObjectToObject(series, "verdicts");
	for (enum verdict verdict = 0; verdict < JOB_VERDICT_COUNT; verdict++) {
		cJSON *counts = cJSON_AddArrayToObject(verdicts, verdict_name(verdict));
		for (size_t i = 0; i < stats->interval_count; i++)
			append_int(counts, stats->intervals[i].verdicts[verdict]);
	}
}

static void append_worker(cJSON *array, const struct live_worker *worker)
{
	cJSON *json = json_append_object(array);
	json_add_text(json, "id", worker->id);
	json_add_text(json, "backend", worker->backend);
	json_add_text(json, "runtime", worker->runtime);
	json_add_int(json, "slots", worker->slots);
	cJSON_AddBoolToObject(json, "ready", worker->ready);
	json_add_text(json, "reason", worker->reason);
	json_add_strings(json, "languages", &worker->languages);
	if (worker->withdrawn_languages->child)
		cJSON_AddItemToObject(json, "withdrawn_languages",
				      cJSON_Duplicate(worker->withdrawn_languages, true));
	if (worker->announces_features)
		json_add_strings(json, "features", &worker->features);
	if (worker->memory_mb >= 0)
		json_add_int(json, "memory_mb", worker->memory_mb);
	if (worker->memory_taken_mb >= 0)
		json_add_int(json, "memory_taken_mb", worker->memory_taken_mb);
	json_add_int(json, "busy", worker->busy_slots);
}

static void add_workers(cJSON *json, const struct workers *workers)
{
	cJSON *slots = cJSON_AddObjectToObject(json, "slots");
	cJSON *array = cJSON_AddArrayToObject(json, "workers");
	int64_t busy = 0;
	int64_t total = 0;
	for (size_t i = 0; i < workers->count; i++) {
		busy += workers->items[i].busy_slots;
		total += workers->items[i].slots;
		append_worker(array, &workers->items[i]);
	}
	json_add_int(slots, "busy", busy);
	json_add_int(slots, "total", total);
}

cJSON *stats_to_json(const struct stats *stats, const char *range, const struct workers *workers)
{
	cJSON *json = cJSON_CreateObject();
	json_add_text(json, "range", range);
	cJSON_AddBoolToObject(json, "operator", workers != NULL);
	json_add_int(json, "now", stats->now_seconds);
	json_add_int(json, "step_seconds", stats->interval_seconds);
	json_add_int(json, "queue_depth", stats->queue_depth);
	json_add_int(json, "running", stats->running);
	if (workers) {
		json_add_int(json, "dead_letters", stats->dead_letters);
		add_workers(json, workers);
	}
	if (stats->latency.p50_ms >= 0) {
		cJSON *latency = cJSON_AddObjectToObject(json, "latency_ms");
		json_add_int(latency, "p50", stats->latency.p50_ms);
		json_add_int(latency, "p95", stats->latency.p95_ms);
		json_add_int(latency, "p99", stats->latency.p99_ms);
	}
	add_series(json, stats);
	return json;
}

void stats_add_storage(cJSON *json, const struct metrics *metrics)
{
	const struct named_counts *stores = &metrics->blob_bytes_by_store;
	int64_t blob_bytes = 0;
	for (size_t i = 0; i < stores->count; i++)
		blob_bytes += stores->items[i].value;
	cJSON *storage = cJSON_AddObjectToObject(json, "storage");
	json_add_int(storage, "stored_bytes", metrics->stored_bytes);
	json_add_int(storage, "max_stored_bytes", metrics->max_stored_bytes);
	json_add_int(storage, "blobs", metrics->blobs);
	json_add_int(storage, "blob_bytes", blob_bytes);
	json_add_int(storage, "max_blob_bytes", metrics->max_blob_store_bytes);
}
