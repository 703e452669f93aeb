#include "store/queue/stats.h"

#include "base/alloc.h"
#include "store/scripts.h"

/* The number of jobs whose latency rounds to `ms`. */
struct latency_bucket {
	int64_t ms;
	int64_t jobs;
};

void stats_free(struct stats *stats)
{
	free(stats->intervals);
	*stats = (struct stats){ 0 };
}

static int compare_buckets(const void *a, const void *b)
{
	int64_t first = ((const struct latency_bucket *)a)->ms;
	int64_t second = ((const struct latency_bucket *)b)->ms;
	return (first > second) - (first < second);
}

static int64_t percentile_ms(const struct latency_bucket *sorted, size_t count, int percent)
{
	int64_t jobs = 0, seen = 0;
	for (size_t i = 0; i < count; i++)
		jobs += sorted[i].jobs;
	for (size_t i = 0; i < count; i++) {
		seen += sorted[i].jobs;
		if (seen * 100 >= jobs * percent)
			return sorted[i].ms;
	}
	return -1;
}

static struct latency latency_of(struct latency_bucket *buckets, size_t count)
{
	qsort(buckets, count, sizeof(*buckets), compare_buckets);
	return (struct latency){ percentile_ms(buckets, count, 50),
				 percentile_ms(buckets, count, 95),
				 percentile_ms(buckets, count, 99) };
}

/*
 * `reply` is the interval's start and its fields: "depth", and counts of jobs named "VERDICT:MS".
 * Its buckets are added to `buckets`, which has room for them.
 */
static struct stats_interval read_interval(const redisReply *reply, struct latency_bucket *buckets,
					   size_t *count)
{
	const redisReply *fields = reply_at(reply, 1);
	struct stats_interval interval = {
		.start_seconds = reply_int(reply_at(reply, 0)),
		.queue_depth = reply_field_int(fields, "depth"),
	};
	size_t first = *count;
	for (size_t i = 0; i + 1 < reply_count(fields); i += 2) {
		struct slice rest = reply_slice(reply_at(fields, i));
		struct slice name;
		enum verdict verdict;
		struct latency_bucket bucket = { .jobs = reply_int(reply_at(fields, i + 1)) };
		if (!slice_split(&rest, ':', &name) || verdict_parse(name, &verdict) < 0 ||
		    slice_to_int(rest, 0, INT64_MAX, &bucket.ms) < 0)
			continue;
		interval.finished += bucket.jobs;
		interval.verdicts[verdict] += bucket.jobs;
		buckets[(*count)++] = bucket;
	}
	interval.latency = latency_of(buckets + first, *count - first);
	return interval;
}

static void read_intervals(const redisReply *intervals, struct stats *out)
{
	size_t room = 1, count = 0;
	for (size_t i = 0; i < out->interval_count; i++)
		room += reply_count(reply_at(reply_at(intervals, i), 1)) / 2;
	auto_free struct latency_bucket *buckets = xcalloc(room, sizeof(*buckets));
	for (size_t i = 0; i < out->interval_count; i++)
		out->intervals[i] = read_interval(reply_at(intervals, i), buckets, &count);
	out->latency = latency_of(buckets, count);
}

int store_get_stats(struct store *store, const char *tenant, enum stats_range range,
		    struct stats *out, struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, tenant);
	store_arg_int(&args, range);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_stats, &args, &reply, err);
	if (r < 0)
		return r;

	const redisReply *intervals = reply_field(reply, "steps");
	size_t count = reply_count(intervals);
	*out = (struct stats){
		.now_seconds = reply_field_int(reply, "now"),
		.queue_depth = reply_field_int(reply, "queue_depth"),
		.running = reply_field_int(reply, "running"),
		.dead_letters = reply_field_int(reply, "dead_letters"),
		.oldest_dead_letter_us = reply_field_int(reply, "oldest_dead_letter"),
		.interval_seconds = reply_field_int(reply, "step_seconds"),
		.intervals = xcalloc(count, sizeof(struct stats_interval)),
		.interval_count = count,
	};
	read_intervals(intervals, out);
	/* Only the sweep records depths, so the current interval may lack the present one. */
	if (count > 0 && out->intervals[count - 1].queue_depth < out->queue_depth)
		out->intervals[count - 1].queue_depth = out->queue_depth;
	return 0;
}
