#include "store/queue/metrics.h"

#include "base/alloc.h"
#include "store/scripts.h"

/* The elements of metrics.lua's reply. Each is a flat array of names and values. */
enum {
	REPLY_COUNTERS,
	REPLY_GAUGES,
	REPLY_HISTOGRAM_BOUNDS,
	REPLY_QUEUED_BY_TENANT,
	REPLY_RUNNING_BY_TENANT,
	REPLY_STORED_BY_TENANT,
	REPLY_EXCESS_BY_TENANT,
	REPLY_WITHDRAWALS,
	REPLY_BLOB_BYTES_BY_STORE,
	REPLY_BLOB_BYTES_BY_TENANT,
};

static void free_counts(struct named_counts *counts)
{
	for (size_t i = 0; i < counts->count; i++) {
		free(counts->items[i].name);
		free(counts->items[i].verdict);
	}
	free(counts->items);
}

void metrics_free(struct metrics *metrics)
{
	free_counts(&metrics->queued_by_tenant);
	free_counts(&metrics->running_by_tenant);
	free_counts(&metrics->stored_by_tenant);
	free_counts(&metrics->excess_by_tenant);
	free_counts(&metrics->withdrawals_by_language);
	free_counts(&metrics->blob_bytes_by_store);
	free_counts(&metrics->blob_bytes_by_tenant);
	free_counts(&metrics->refusals_by_cause);
	free_counts(&metrics->jobs_by_language);
	free_counts(&metrics->jobs_by_tenant);
	free_counts(&metrics->jobs_by_api);
	free_counts(&metrics->cpu_us_by_tenant);
	free_counts(&metrics->execution.buckets);
	free_counts(&metrics->queue_wait.buckets);
	free_counts(&metrics->end_to_end.buckets);
	*metrics = (struct metrics){ 0 };
}

/* The fields that are named PREFIX and a name, or with `by_verdict` PREFIX and "VERDICT:NAME". */
static struct named_counts read_counts(const redisReply *fields, const char *prefix,
				       bool by_verdict)
{
	struct named_counts counts = { .items = xcalloc(reply_count(fields) / 2,
							sizeof(struct named_count)) };
	for (size_t i = 0; i + 1 < reply_count(fields); i += 2) {
		struct slice name = reply_slice(reply_at(fields, i));
		struct slice verdict = { 0 };
		/* The split is at the first colon, because a tenant's name may hold more. */
		if (!slice_consume(&name, prefix) ||
		    (by_verdict && !slice_split(&name, ':', &verdict)))
			continue;
		counts.items[counts.count++] = (struct named_count){
			.name = slice_dup(name),
			.verdict = by_verdict ? slice_dup(verdict) : NULL,
			.value = reply_int(reply_at(fields, i + 1)),
		};
	}
	return counts;
}

/* A histogram is the counters "NAME:BOUND", one for each of its bounds, and "NAME:sum". */
static struct histogram read_histogram(const redisReply *reply, const char *name)
{
	const redisReply *counters = reply_at(reply, REPLY_COUNTERS);
	auto_strv struct strv bounds = { 0 };
	strv_split(&bounds, reply_slice(reply_field(reply_at(reply, REPLY_HISTOGRAM_BOUNDS), name)),
		   ' ');
	struct named_counts buckets = { xcalloc(bounds.count, sizeof(struct named_count)),
					bounds.count };
	for (size_t i = 0; i < bounds.count; i++) {
		auto_free char *field = xasprintf("%s:%s", name, bounds.items[i]);
		buckets.items[i].name = xstrdup(bounds.items[i]);
		buckets.items[i].value = reply_field_int(counters, field);
	}
	auto_free char *sum_field = xasprintf("%s:sum", name);
	return (struct histogram){ buckets, reply_field_int(counters, sum_field) };
}

int store_get_metrics(struct store *store, struct metrics *out, struct error *err)
{
	auto_args struct store_args args = script_args(store);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_metrics, &args, &reply, err);
	if (r < 0)
		return r;
	const redisReply *gauges = reply_at(reply, REPLY_GAUGES);
	const redisReply *counters = reply_at(reply, REPLY_COUNTERS);
	*out = (struct metrics){
		.queue_depth = reply_field_int(gauges, "queue_depth"),
		.oldest_queued_us = reply_field_int(gauges, "queue_age"),
		.running = reply_field_int(gauges, "running"),
		.workers = reply_field_int(gauges, "workers"),
		.workers_ready = reply_field_int(gauges, "workers_ready"),
		.slots = reply_field_int(gauges, "slots"),
		.slots_busy = reply_field_int(gauges, "slots_busy"),
		.spare_slots_busy = reply_field_int(gauges, "spare_slots_busy"),
		.interactive = reply_field_int(gauges, "interactive"),
		.waiting_for_memory = reply_field_int(gauges, "waiting_for_memory"),
		.dead_letters_listed = reply_field_int(gauges, "dead_letters_listed"),
		.history_backlog_depth = reply_field_int(gauges, "outbox"),
		.history_backlog_age_us = reply_field_int(gauges, "outbox_age"),
		.callbacks_pending = reply_field_int(gauges, "callbacks"),
		.oldest_callback_us = reply_field_int(gauges, "callback_age"),
		.callback_lag_us = reply_field_int(gauges, "callback_lag"),
		.stored_bytes = reply_field_int(gauges, "stored"),
		.max_stored_bytes = reply_field_int(gauges, "max_stored"),
		.disk_short = reply_field_int(gauges, "disk_short"),
		.queued_by_tenant = read_counts(reply_at(reply, REPLY_QUEUED_BY_TENANT), "", false),
		.running_by_tenant =
			read_counts(reply_at(reply, REPLY_RUNNING_BY_TENANT), "", false),
		.stored_by_tenant = read_counts(reply_at(reply, REPLY_STORED_BY_TENANT), "", false),
		.excess_by_tenant = read_counts(reply_at(reply, REPLY_EXCESS_BY_TENANT), "", false),
		.withdrawals_by_language =
			read_counts(reply_at(reply, REPLY_WITHDRAWALS), "", false),
		.blobs = reply_field_int(gauges, "blobs"),
		.max_blob_store_bytes = store_settings(store)->max_blob_store_mb * (int64_t)MIB,
		.workers_without_blob_store = reply_field_int(gauges, "without_blob_store"),
		.blob_bytes_by_store =
			read_counts(reply_at(reply, REPLY_BLOB_BYTES_BY_STORE), "", false),
		.blob_bytes_by_tenant =
			read_counts(reply_at(reply, REPLY_BLOB_BYTES_BY_TENANT), "", false),

		.blob_fetches = reply_field_int(counters, "blob_fetches"),
		.moved_bytes = reply_field_int(counters, "moved_bytes"),
		.blobs_expired = reply_field_int(counters, "blobs_expired"),
		.blobs_damaged = reply_field_int(counters, "blobs_damaged"),
		.retries = reply_field_int(counters, "retries"),
		.releases = reply_field_int(counters, "releases"),
		.dead_letters = reply_field_int(counters, "dead_letters"),
		.callbacks_delivered = reply_field_int(counters, "callbacks:delivered"),
		.callbacks_abandoned = reply_field_int(counters, "callbacks:abandoned"),
		.callback_failures = reply_field_int(counters, "callback_failures"),
		.warm_pool_hits = reply_field_int(counters, "pool_hits"),
		.warm_pool_misses = reply_field_int(counters, "pool_misses"),
		.warm_runtime_hits = reply_field_int(counters, "runtime_hits"),
		.compile_cache_hits = reply_field_int(counters, "compile_hits"),
		.compile_cache_misses = reply_field_int(counters, "compile_misses"),
		.refusals_by_cause = read_counts(counters, "refusals:", false),
		.jobs_by_language = read_counts(counters, "jobs:", true),
		.jobs_by_tenant = read_counts(counters, "tenant_jobs:", true),
		.jobs_by_api = read_counts(counters, "api_jobs:", true),
		.cpu_us_by_tenant = read_counts(counters, "tenant_cpu:", false),
		.execution = read_histogram(reply, "execution"),
		.queue_wait = read_histogram(reply, "wait"),
		.end_to_end = read_histogram(reply, "total"),
	};
	return 0;
}

static void add_to_counter(struct store *store, const char *counter, int64_t amount)
{
	auto_args struct store_args args = { 0 };
	store_arg(&args, "HINCRBY");
	store_arg(&args, "cee:metrics");
	store_arg(&args, counter);
	store_arg_int(&args, amount);
	(void)store_command(store, &args, NULL, NULL);
}

void store_count(struct store *store, const char *counter)
{
	add_to_counter(store, counter, 1);
}

void store_count_refusals(struct store *store, const char *cause, int64_t count)
{
	auto_free char *counter = xasprintf("refusals:%s", cause);
	add_to_counter(store, counter, count);
}
