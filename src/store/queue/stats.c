#include "store/queue/stats.h"

#include "base/alloc.h"
#include "job/verdict.h"
#include "store/queue/workers.h"
#include "store/scripts.h"

/* So many jobs took about this long. */
struct latency {
	int64_t ms;
	int64_t count;
};

/* The jobs that ended in one step of a series. */
struct step {
	int64_t finished;
	int64_t verdicts[JOB_VERDICT_COUNT];
	struct latency *latencies;
	size_t latency_count;
};

static int compare_latencies(const void *a, const void *b)
{
	int64_t first = ((const struct latency *)a)->ms;
	int64_t second = ((const struct latency *)b)->ms;
	return (first > second) - (first < second);
}

/* The fields that count jobs are "VERDICT:MS". */
static struct step read_step(const redisReply *fields)
{
	struct step step = { .latencies = xcalloc(reply_count(fields), sizeof(struct latency)) };
	for (size_t i = 0; i + 1 < reply_count(fields); i += 2) {
		struct slice rest = reply_slice(reply_at(fields, i));
		struct slice name;
		enum verdict verdict;
		struct latency latency = { .count = reply_int(reply_at(fields, i + 1)) };
		if (!slice_split(&rest, ':', &name) || verdict_parse(name, &verdict) < 0 ||
		    slice_to_int(rest, 0, INT64_MAX, &latency.ms) < 0)
			continue;
		step.finished += latency.count;
		step.verdicts[verdict] += latency.count;
		step.latencies[step.latency_count++] = latency;
	}
	qsort(step.latencies, step.latency_count, sizeof(struct latency), compare_latencies);
	return step;
}

static cJSON *number(int64_t value)
{
	return cJSON_CreateNumber((double)value);
}

static cJSON *percentile(const struct step *step, int percent)
{
	int64_t seen = 0;
	for (size_t i = 0; i < step->latency_count; i++) {
		seen += step->latencies[i].count;
		if (seen * 100 >= step->finished * percent)
			return number(step->latencies[i].ms);
	}
	return cJSON_CreateNull();
}

static void append(cJSON *series, const char *name, cJSON *value)
{
	cJSON *array = json_get(series, name);
	cJSON_AddItemToArray(array ? array : cJSON_AddArrayToObject(series, name), value);
}

static cJSON *read_series(const redisReply *steps, int64_t present_depth)
{
	cJSON *series = cJSON_CreateObject();
	cJSON *verdicts = cJSON_CreateObject();
	for (size_t i = 0; i < reply_count(steps); i++) {
		const redisReply *fields = reply_at(reply_at(steps, i), 1);
		struct step step = read_step(fields);
		int64_t depth = reply_int(reply_field(fields, "depth"));
		if (i + 1 == reply_count(steps) && depth < present_depth)
			depth = present_depth;
		append(series, "time", number(reply_int(reply_at(reply_at(steps, i), 0))));
		append(series, "queue_depth", number(depth));
		append(series, "finished", number(step.finished));
		append(series, "latency_p50_ms", percentile(&step, 50));
		append(series, "latency_p95_ms", percentile(&step, 95));
		append(series, "latency_p99_ms", percentile(&step, 99));
		for (int v = 0; v < JOB_VERDICT_COUNT; v++)
			append(verdicts, verdict_name((enum verdict)v), number(step.verdicts[v]));
		free(step.latencies);
	}
	cJSON_AddItemToObject(series, "verdicts", verdicts);
	return series;
}

static int add_workers(struct store *store, cJSON *stats, struct error *err)
{
	cJSON *workers = NULL;
	int r = store_get_workers(store, &workers, err);
	if (r < 0)
		return r;
	int64_t busy = 0;
	int64_t total = 0;
	cJSON *worker;
	cJSON_ArrayForEach(worker, workers) {
		busy += json_get_int(worker, "busy", 0);
		total += json_get_int(worker, "slots", 0);
		cJSON_DeleteItemFromObjectCaseSensitive(worker, "versions");
	}
	cJSON *slots = cJSON_AddObjectToObject(stats, "slots");
	json_add_int(slots, "busy", busy);
	json_add_int(slots, "total", total);
	cJSON_AddItemToObject(stats, "workers", workers);
	return 0;
}

int store_get_stats(struct store *store, const char *tenant, enum stats_range range, cJSON **out,
		    struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, tenant);
	store_arg_int(&args, range);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_stats, &args, &reply, err);
	if (r < 0)
		return r;

	auto_json cJSON *stats = cJSON_CreateObject();
	json_add_text(stats, "range", range == STATS_HOUR ? "hour" : "day");
	cJSON_AddBoolToObject(stats, "operator", !tenant);
	static const char *const figures[] = { "now", "step_seconds", "queue_depth", "running" };
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		json_add_int(stats, figures[i], reply_int(reply_field(reply, figures[i])));
	if (!tenant) {
		json_add_int(stats, "dead_letters", reply_int(reply_field(reply, "dead_letters")));
		r = add_workers(store, stats, err);
		if (r < 0)
			return r;
	}
	cJSON_AddItemToObject(stats, "series",
			      read_series(reply_field(reply, "steps"),
					  reply_int(reply_field(reply, "queue_depth"))));
	*out = TAKE_PTR(stats);
	return 0;
}
