#include "store/queue/metrics.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "job/verdict.h"
#include "store/scripts.h"

/* The parts of the script's reply. */
enum part {
	COUNTERS,
	GAUGES,
	BOUNDS,
	QUEUED,
	RUNNING
};

struct metric {
	const char *name;
	const char *help;
	enum part part;
	/* A field of that part. With labels, the start of fields whose rest is their values. */
	const char *field;
	const char *labels[2];
	/* Stored in microseconds. */
	bool seconds;
};

/* clang-format off */
static const struct metric metrics[] = {
	{ "cee_queue_depth", "Jobs that are waiting.", GAUGES, .field = "queue_depth" },
	{ "cee_queue_oldest_seconds", "Age of the oldest waiting job.",
	  GAUGES, "queue_age", .seconds = true },
	{ "cee_jobs_running", "Jobs that a slot holds.", GAUGES, .field = "running" },
	{ "cee_workers", "Workers with a heartbeat.", GAUGES, .field = "workers" },
	{ "cee_workers_ready", "Workers that take jobs.", GAUGES, .field = "workers_ready" },
	{ "cee_slots", "Slots of all live workers.", GAUGES, .field = "slots" },
	{ "cee_slots_busy", "Slots that hold a job.", GAUGES, .field = "slots_busy" },
	{ "cee_dead_letters", "Dead letters on the list.", GAUGES, .field = "dead_letters_listed" },
	{ "cee_outbox_depth", "Jobs whose state is not yet in the history.",
	  GAUGES, .field = "outbox" },
	{ "cee_outbox_lag_seconds", "Age of the oldest change that is not yet in the history.",
	  GAUGES, "outbox_age", .seconds = true },
	{ "cee_stored_bytes", "What counts toward MAX_STORED_MB.", GAUGES, .field = "stored" },
	{ "cee_stored_limit_bytes", "MAX_STORED_MB.", GAUGES, .field = "max_stored" },
	{ "cee_job_retries_total", "Jobs that were queued again after a failed attempt.",
	  COUNTERS, .field = "retries" },
	{ "cee_job_releases_total", "Jobs that were given back without using an attempt.",
	  COUNTERS, .field = "releases" },
	{ "cee_dead_letters_total", "Jobs that used up their attempts.",
	  COUNTERS, .field = "dead_letters" },
	{ "cee_warm_pool_hits_total", "Sandboxes that were ready for their job.",
	  COUNTERS, .field = "pool_hits" },
	{ "cee_warm_pool_misses_total", "Sandboxes that a job had to wait for.",
	  COUNTERS, .field = "pool_misses" },
	{ "cee_refusals_total", "Requests that were refused.",
	  COUNTERS, "refusals:", .labels = { "cause" } },
	{ "cee_language_jobs_total", "Jobs that have ended, by language.",
	  COUNTERS, "jobs:", .labels = { "verdict", "language" } },
	{ "cee_tenant_jobs_total", "Jobs that have ended, by tenant.",
	  COUNTERS, "tenant_jobs:", .labels = { "verdict", "tenant" } },
	{ "cee_tenant_cpu_seconds_total", "CPU time of a tenant's jobs.",
	  COUNTERS, "tenant_cpu:", { "tenant" }, true },
	{ "cee_tenant_queue_depth", "A tenant's waiting jobs.", QUEUED, "", .labels = { "tenant" } },
	{ "cee_tenant_jobs_running", "A tenant's running jobs.",
	  RUNNING, "", .labels = { "tenant" } },
};

static const struct metric histograms[] = {
	{ "cee_job_execution_seconds", "Time from a job's claim to its result.",
	  .field = "execution" },
	{ "cee_job_queue_wait_seconds", "Time from a job's acceptance to its first claim.",
	  .field = "wait" },
	{ "cee_job_end_to_end_seconds", "Time from a job's acceptance to its end.",
	  .field = "total" },
};
/* clang-format on */

static void print_head(struct buf *out, const char *name, const char *help, const char *type)
{
	buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void print_value(struct buf *out, int64_t value, bool seconds)
{
	if (seconds)
		buf_printf(out, " %" PRId64 ".%06" PRId64 "\n", value / 1000000, value % 1000000);
	else
		buf_printf(out, " %" PRId64 "\n", value);
}

static void print_label(struct buf *out, const char *name, struct slice value)
{
	buf_printf(out, "%s=\"", name);
	for (size_t i = 0; i < value.len; i++) {
		char byte = value.data[i];
		if (byte == '\\' || byte == '"' || byte == '\n')
			buf_add_byte(out, '\\');
		buf_add_byte(out, (char)(byte == '\n' ? 'n' : byte));
	}
	buf_add_byte(out, '"');
}

static void print_labelled(struct buf *out, const struct metric *metric, const redisReply *fields)
{
	for (size_t i = 0; i + 1 < reply_count(fields); i += 2) {
		struct slice rest = reply_slice(reply_at(fields, i));
		if (!slice_consume(&rest, metric->field))
			continue;
		buf_printf(out, "%s{", metric->name);
		struct slice first;
		/* Only the last value, a tenant's name, may hold a colon. */
		if (metric->labels[1] && slice_split(&rest, ':', &first)) {
			print_label(out, metric->labels[1], rest);
			buf_add_byte(out, ',');
			rest = first;
		}
		print_label(out, metric->labels[0], rest);
		buf_add_byte(out, '}');
		print_value(out, reply_int(reply_at(fields, i + 1)), metric->seconds);
	}
}

static void print_metric(struct buf *out, const struct metric *metric, const redisReply *reply)
{
	const redisReply *fields = reply_at(reply, metric->part);
	print_head(out, metric->name, metric->help, metric->part == COUNTERS ? "counter" : "gauge");
	if (metric->labels[0]) {
		print_labelled(out, metric, fields);
		return;
	}
	buf_add_text(out, metric->name);
	print_value(out, reply_int(reply_field(fields, metric->field)), metric->seconds);
}

static int64_t histogram_part(const redisReply *reply, const char *field, struct slice part)
{
	auto_free char *name = xasprintf("%s:%.*s", field, SLICE_ARGS(part));
	return reply_int(reply_field(reply_at(reply, COUNTERS), name));
}

static void print_histogram(struct buf *out, const struct metric *metric, const redisReply *reply)
{
	print_head(out, metric->name, metric->help, "histogram");
	struct slice bounds = reply_slice(reply_field(reply_at(reply, BOUNDS), metric->field));
	struct slice bound;
	int64_t count = 0;
	while (slice_split(&bounds, ' ', &bound)) {
		count += histogram_part(reply, metric->field, bound);
		buf_printf(out, "%s_bucket{le=\"%.*s\"}", metric->name, SLICE_ARGS(bound));
		print_value(out, count, false);
	}
	buf_printf(out, "%s_sum", metric->name);
	print_value(out, histogram_part(reply, metric->field, SLICE("sum")), true);
	buf_printf(out, "%s_count", metric->name);
	print_value(out, count, false);
}

static int64_t count_outcome(const redisReply *counters, const char *outcome)
{
	int64_t count = 0;
	for (size_t i = 0; i + 1 < reply_count(counters); i += 2) {
		struct slice rest = reply_slice(reply_at(counters, i));
		struct slice name;
		enum verdict verdict;
		if (slice_consume(&rest, "jobs:") && slice_split(&rest, ':', &name) &&
		    verdict_parse(name, &verdict) == 0 &&
		    strcmp(verdict_outcome(verdict), outcome) == 0)
			count += reply_int(reply_at(counters, i + 1));
	}
	return count;
}

static void print_outcomes(struct buf *out, const redisReply *counters)
{
	static const char *const outcomes[] = { "completed", "failed", "oom", "timeout" };
	print_head(out, "cee_jobs_total", "Jobs that have ended.", "counter");
	for (size_t i = 0; i < ARRAY_SIZE(outcomes); i++) {
		buf_printf(out, "cee_jobs_total{outcome=\"%s\"}", outcomes[i]);
		print_value(out, count_outcome(counters, outcomes[i]), false);
	}
}

int store_print_metrics(struct store *store, struct buf *out, struct error *err)
{
	auto_args struct store_args args = script_args(store);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_metrics, &args, &reply, err);
	if (r < 0)
		return r;
	print_outcomes(out, reply_at(reply, COUNTERS));
	for (size_t i = 0; i < ARRAY_SIZE(histograms); i++)
		print_histogram(out, &histograms[i], reply);
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++)
		print_metric(out, &metrics[i], reply);
	return 0;
}

void store_count_refusal(struct store *store, const char *cause)
{
	auto_free char *field = xasprintf("refusals:%s", cause);
	auto_args struct store_args args = { 0 };
	store_arg(&args, "HINCRBY");
	store_arg(&args, "cee:metrics");
	store_arg(&args, field);
	store_arg_int(&args, 1);
	(void)store_command(store, &args, NULL, NULL);
}
