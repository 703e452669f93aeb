/* The cluster's metrics, which are kept in Redis and so are the same from every host. */
#pragma once

#include "store/redis/store.h"

struct named_count {
	/* A tenant, a language, the cause of a refusal, or a histogram's upper bound in seconds. */
	char *name;
	/*
	 * For a count of jobs by verdict, else NULL. Text, since a newer host may count new ones.
	 */
	char *verdict;
	int64_t value;
};

struct named_counts {
	struct named_count *items;
	size_t count;
};

struct histogram {
	/* By rising bound, up to "+Inf". A duration is counted only in the first that holds it. */
	struct named_counts buckets;
	int64_t sum_us;
};

struct metrics {
	/* The present state. */
	int64_t queue_depth;
	int64_t oldest_queued_us;
	int64_t running;
	int64_t workers;
	int64_t workers_ready;
	int64_t slots;
	int64_t slots_busy;
	int64_t spare_slots_busy;
	int64_t interactive;
	int64_t waiting_for_memory;
	int64_t dead_letters_listed;
	int64_t history_backlog_depth;
	int64_t history_backlog_age_us;
	int64_t callbacks_pending;
	int64_t oldest_callback_us;
	int64_t callback_lag_us;
	int64_t stored_bytes;
	int64_t max_stored_bytes;
	int64_t disk_short;
	struct named_counts queued_by_tenant;
	struct named_counts running_by_tenant;
	struct named_counts stored_by_tenant;
	struct named_counts excess_by_tenant;
	struct named_counts withdrawals_by_language;
	int64_t blobs;
	int64_t max_blob_store_bytes;
	int64_t workers_without_blob_store;
	struct named_counts blob_bytes_by_store;
	struct named_counts blob_bytes_by_tenant;

	/* Totals, which only grow. */
	int64_t blob_fetches;
	int64_t moved_bytes;
	int64_t blobs_expired;
	int64_t blobs_damaged;
	int64_t retries;
	int64_t releases;
	int64_t dead_letters;
	int64_t callbacks_delivered;
	int64_t callbacks_abandoned;
	int64_t callback_failures;
	int64_t warm_pool_hits;
	int64_t warm_pool_misses;
	int64_t warm_runtime_hits;
	int64_t compile_cache_hits;
	int64_t compile_cache_misses;
	struct named_counts refusals_by_cause;
	struct named_counts jobs_by_language;
	struct named_counts jobs_by_tenant;
	struct named_counts jobs_by_api;
	struct named_counts cpu_us_by_tenant;
	struct histogram execution;
	struct histogram queue_wait;
	struct histogram end_to_end;
};

void metrics_free(struct metrics *metrics);
#define auto_metrics CLEANUP(metrics_free)

int store_get_metrics(struct store *store, struct metrics *out, struct error *err);

/* Adds one to a counter. While Redis is away, the count is lost. */
void store_count(struct store *store, const char *counter);
/* The same for refusals. `cause` is a constant of a-z and "_". store_accept() counts its own. */
void store_count_refusals(struct store *store, const char *cause, int64_t count);
