/* The dashboard's figures over time. */
#pragma once

#include "job/verdict.h"
#include "store/redis/store.h"

enum stats_range {
	STATS_HOUR,
	STATS_DAY
};

/* Percentiles of jobs' time from acceptance to end. Negative if there were no jobs. */
struct latency {
	int64_t p50_ms;
	int64_t p95_ms;
	int64_t p99_ms;
};

struct stats_interval {
	/* Since the epoch. */
	int64_t start_seconds;
	/* The greatest that was seen in the interval. */
	int64_t queue_depth;
	/* The jobs that ended in the interval: in all, and by verdict. */
	int64_t finished;
	int64_t verdicts[JOB_VERDICT_COUNT];
	struct latency latency;
};

struct stats {
	/* By Redis's clock, since the epoch. */
	int64_t now_seconds;
	int64_t queue_depth;
	int64_t running;
	/* Of all tenants, whoever was asked about. */
	int64_t dead_letters;
	/* When the oldest of those was created, or 0. */
	int64_t oldest_dead_letter_us;
	/* Over all of the intervals. */
	struct latency latency;
	int64_t interval_seconds;
	/* Oldest first. The last one is still going on. */
	struct stats_interval *intervals;
	size_t interval_count;
};

void stats_free(struct stats *stats);
#define auto_stats CLEANUP(stats_free)

/* One tenant's figures, or with NULL the whole cluster's. */
int store_get_stats(struct store *store, const char *tenant, enum stats_range range,
		    struct stats *out, struct error *err);
