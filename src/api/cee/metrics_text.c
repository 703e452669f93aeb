#include "api/cee/metrics_text.h"

#include <inttypes.h>
#include <string.h>

#include "job/verdict.h"

static void print_value(struct buf *out, int64_t value, bool in_seconds)
{
	if (in_seconds)
		buf_printf(out, " %" PRId64 ".%06" PRId64 "\n", value / 1000000, value % 1000000);
	else
		buf_printf(out, " %" PRId64 "\n", value);
}

static void print_label(struct buf *out, const char *name, const char *value)
{
	buf_printf(out, "%s=\"", name);
	for (const char *at = value; *at; at++) {
		if (*at == '\\' || *at == '"' || *at == '\n')
			buf_add_byte(out, '\\');
		buf_add_byte(out, (char)(*at == '\n' ? 'n' : *at));
	}
	buf_add_byte(out, '"');
}

static void print_number(struct buf *out, const struct metric_definition *metric, const void *field)
{
	const int64_t *value = field;
	buf_add_text(out, metric->name);
	print_value(out, *value, metric->in_seconds);
}

/* The first label takes each count's name, and the second, if there is one, its verdict. */
static void print_counts(struct buf *out, const struct metric_definition *metric, const void *field)
{
	const struct named_counts *counts = field;
	for (size_t i = 0; i < counts->count; i++) {
		const struct named_count *count = &counts->items[i];
		buf_printf(out, "%s{", metric->name);
		print_label(out, metric->labels[0], count->name);
		if (metric->labels[1]) {
			buf_add_byte(out, ',');
			print_label(out, metric->labels[1], count->verdict);
		}
		buf_add_byte(out, '}');
		print_value(out, count->value, metric->in_seconds);
	}
}

static void print_histogram(struct buf *out, const struct metric_definition *metric,
			    const void *field)
{
	const struct histogram *histogram = field;
	int64_t cumulative = 0;
	for (size_t i = 0; i < histogram->buckets.count; i++) {
		const struct named_count *bucket = &histogram->buckets.items[i];
		cumulative += bucket->value;
		buf_printf(out, "%s_bucket{le=\"%s\"}", metric->name, bucket->name);
		print_value(out, cumulative, false);
	}
	buf_printf(out, "%s_sum", metric->name);
	print_value(out, histogram->sum_us, metric->in_seconds);
	buf_printf(out, "%s_count", metric->name);
	print_value(out, cumulative, false);
}

static int64_t count_jobs_with_outcome(const struct named_counts *jobs, const char *outcome)
{
	int64_t total = 0;
	for (size_t i = 0; i < jobs->count; i++) {
		enum verdict verdict;
		if (verdict_parse(slice_of(jobs->items[i].verdict), &verdict) == 0 &&
		    strcmp(verdict_outcome(verdict), outcome) == 0)
			total += jobs->items[i].value;
	}
	return total;
}

/* Sums counts of jobs by their verdicts' outcomes. An outcome that no job has had prints as 0. */
static void print_outcomes(struct buf *out, const struct metric_definition *metric,
			   const void *field)
{
	auto_strv struct strv outcomes = { 0 };
	for (enum verdict verdict = 0; verdict < JOB_VERDICT_COUNT; verdict++)
		if (!strv_contains(&outcomes, verdict_outcome(verdict)))
			strv_add(&outcomes, verdict_outcome(verdict));
	strv_sort(&outcomes);
	for (size_t i = 0; i < outcomes.count; i++) {
		buf_printf(out, "%s{", metric->name);
		print_label(out, metric->labels[0], outcomes.items[i]);
		buf_add_byte(out, '}');
		print_value(out, count_jobs_with_outcome(field, outcomes.items[i]), false);
	}
}

#define FIELD(name) .offset = offsetof(struct metrics, name)

/* clang-format off */
const struct metric_definition metric_definitions[] = {
	{ "cee_jobs_total", "counter", "Jobs that have ended.",
	  print_outcomes, FIELD(jobs_by_language), .labels = { "outcome" } },
	{ "cee_job_execution_seconds", "histogram", "Time from a job's claim to its result.",
	  print_histogram, FIELD(execution), .in_seconds = true },
	{ "cee_job_queue_wait_seconds", "histogram",
	  "Time from a job's acceptance to its first claim.",
	  print_histogram, FIELD(queue_wait), .in_seconds = true },
	{ "cee_job_end_to_end_seconds", "histogram", "Time from a job's acceptance to its end.",
	  print_histogram, FIELD(end_to_end), .in_seconds = true },
	{ "cee_queue_depth", "gauge", "Jobs that are waiting.",
	  print_number, FIELD(queue_depth) },
	{ "cee_queue_oldest_seconds", "gauge", "Age of the oldest waiting job.",
	  print_number, FIELD(oldest_queued_us), .in_seconds = true },
	{ "cee_jobs_running", "gauge", "Jobs that a slot holds.",
	  print_number, FIELD(running) },
	{ "cee_workers", "gauge", "Workers with a heartbeat.",
	  print_number, FIELD(workers) },
	{ "cee_workers_ready", "gauge", "Workers that take jobs.",
	  print_number, FIELD(workers_ready) },
	{ "cee_language_withdrawals", "gauge", "Workers on which a language is broken.",
	  print_counts, FIELD(withdrawals_by_language), .labels = { "language" } },
	{ "cee_slots", "gauge", "Slots of all live workers.",
	  print_number, FIELD(slots) },
	{ "cee_slots_busy", "gauge", "Slots that hold a job.",
	  print_number, FIELD(slots_busy) },
	{ "cee_spare_slots_busy", "gauge", "Spare slots that hold a job.",
	  print_number, FIELD(spare_slots_busy) },
	{ "cee_interactive_jobs", "gauge", "Running jobs that take live input.",
	  print_number, FIELD(interactive) },
	{ "cee_jobs_waiting_for_memory", "gauge",
	  "Jobs that hold a slot, and wait for room in WORKER_MEMORY_MB.",
	  print_number, FIELD(waiting_for_memory) },
	{ "cee_dead_letters", "gauge", "Dead letters on the list.",
	  print_number, FIELD(dead_letters_listed) },
	{ "cee_outbox_depth", "gauge", "Jobs whose state is not yet in the history.",
	  print_number, FIELD(history_backlog_depth) },
	{ "cee_outbox_lag_seconds", "gauge",
	  "Age of the oldest change that is not yet in the history.",
	  print_number, FIELD(history_backlog_age_us), .in_seconds = true },
	{ "cee_callbacks_pending", "gauge", "Callbacks of ended jobs that have yet to be delivered.",
	  print_number, FIELD(callbacks_pending) },
	{ "cee_callback_oldest_seconds", "gauge", "Time since the oldest of those jobs ended.",
	  print_number, FIELD(oldest_callback_us), .in_seconds = true },
	{ "cee_callback_lag_seconds", "gauge", "How long a try has been due and not begun.",
	  print_number, FIELD(callback_lag_us), .in_seconds = true },
	{ "cee_callbacks_delivered_total", "counter", "Callbacks that a receiver took.",
	  print_number, FIELD(callbacks_delivered) },
	{ "cee_callbacks_abandoned_total", "counter", "Callbacks that were given up.",
	  print_number, FIELD(callbacks_abandoned) },
	{ "cee_callback_failures_total", "counter", "Tries at a callback that failed.",
	  print_number, FIELD(callback_failures) },
	{ "cee_stored_bytes", "gauge", "What counts toward MAX_STORED_MB.",
	  print_number, FIELD(stored_bytes) },
	{ "cee_stored_limit_bytes", "gauge", "MAX_STORED_MB.",
	  print_number, FIELD(max_stored_bytes) },
	{ "cee_disk_full", "gauge", "1 while Redis's disk is too full for jobs to be accepted.",
	  print_number, FIELD(disk_short) },
	{ "cee_blobs", "gauge", "Blobs that are held or being uploaded.",
	  print_number, FIELD(blobs) },
	{ "cee_blob_store_bytes", "gauge", "What counts toward MAX_BLOB_STORE_MB.",
	  print_counts, FIELD(blob_bytes_by_store), .labels = { "store" } },
	{ "cee_blob_store_limit_bytes", "gauge", "MAX_BLOB_STORE_MB.",
	  print_number, FIELD(max_blob_store_bytes) },
	{ "cee_tenant_blob_bytes", "gauge", "A tenant's part of cee_blob_store_bytes.",
	  print_counts, FIELD(blob_bytes_by_tenant), .labels = { "tenant" } },
	{ "cee_workers_without_blob_store", "gauge", "Workers that cannot reach their blob store.",
	  print_number, FIELD(workers_without_blob_store) },
	{ "cee_blob_fetches_total", "counter", "Times that a worker began to fetch a blob from S3.",
	  print_number, FIELD(blob_fetches) },
	{ "cee_blobs_expired_total", "counter", "Blobs that went after BLOB_TTL_DAYS without use.",
	  print_number, FIELD(blobs_expired) },
	{ "cee_blobs_damaged_total", "counter", "Blobs that were found lost or corrupt.",
	  print_number, FIELD(blobs_damaged) },
	{ "cee_moved_bytes_total", "counter", "Requests and results that moved to the blob store.",
	  print_number, FIELD(moved_bytes) },
	{ "cee_job_retries_total", "counter", "Jobs that were queued again after a failed attempt.",
	  print_number, FIELD(retries) },
	{ "cee_job_releases_total", "counter",
	  "Jobs that were given back without using an attempt.",
	  print_number, FIELD(releases) },
	{ "cee_dead_letters_total", "counter", "Jobs that used up their attempts.",
	  print_number, FIELD(dead_letters) },
	{ "cee_warm_pool_hits_total", "counter", "Sandboxes that were ready for their job.",
	  print_number, FIELD(warm_pool_hits) },
	{ "cee_warm_pool_misses_total", "counter", "Sandboxes that a job had to wait for.",
	  print_number, FIELD(warm_pool_misses) },
	{ "cee_warm_runtime_hits_total", "counter", "Sandboxes in which a job found its interpreter or compiler waiting.",
	  print_number, FIELD(warm_runtime_hits) },
	{ "cee_compile_cache_hits_total", "counter", "Compilations that were taken from a worker's cache.",
	  print_number, FIELD(compile_cache_hits) },
	{ "cee_compile_cache_misses_total", "counter", "Compilations that were not in it, and ran.",
	  print_number, FIELD(compile_cache_misses) },
	{ "cee_refusals_total", "counter", "Requests that were refused.",
	  print_counts, FIELD(refusals_by_cause), .labels = { "cause" } },
	{ "cee_language_jobs_total", "counter", "Jobs that have ended, by language.",
	  print_counts, FIELD(jobs_by_language), .labels = { "language", "verdict" } },
	{ "cee_tenant_jobs_total", "counter", "Jobs that have ended, by tenant.",
	  print_counts, FIELD(jobs_by_tenant), .labels = { "tenant", "verdict" } },
	{ "cee_api_jobs_total", "counter", "Jobs that have ended, by the API that they came by.",
	  print_counts, FIELD(jobs_by_api), .labels = { "api", "verdict" } },
	{ "cee_tenant_cpu_seconds_total", "counter", "CPU time of a tenant's jobs.",
	  print_counts, FIELD(cpu_us_by_tenant), .in_seconds = true, .labels = { "tenant" } },
	{ "cee_tenant_queue_depth", "gauge", "A tenant's waiting jobs.",
	  print_counts, FIELD(queued_by_tenant), .labels = { "tenant" } },
	{ "cee_tenant_jobs_running", "gauge", "A tenant's running jobs.",
	  print_counts, FIELD(running_by_tenant), .labels = { "tenant" } },
	{ "cee_tenant_stored_bytes", "gauge", "A tenant's part of cee_stored_bytes.",
	  print_counts, FIELD(stored_by_tenant), .labels = { "tenant" } },
	{ "cee_tenant_excess_bytes", "gauge",
	  "A tenant's results that did not fit. Its jobs wait until these are gone.",
	  print_counts, FIELD(excess_by_tenant), .labels = { "tenant" } },
};
/* clang-format on */

const size_t metric_definition_count = ARRAY_SIZE(metric_definitions);

void metrics_print_text(struct buf *out, const struct metrics *metrics)
{
	for (size_t i = 0; i < metric_definition_count; i++) {
		const struct metric_definition *metric = &metric_definitions[i];
		buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", metric->name, metric->help,
			   metric->name, metric->type);
		metric->print(out, metric, (const char *)metrics + metric->offset);
	}
}
