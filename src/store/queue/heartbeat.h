/* How a worker tells the cluster that it is alive, and what it can run. */
#pragma once

#include "base/json.h"
#include "store/redis/store.h"

struct heartbeat {
	/* Unique to this run of the worker. */
	const char *instance;
	const char *backend;
	const char *runtime;
	int64_t slots;
	/* Beside `slots`. */
	int64_t spare_slots;
	/* See job/features.h. */
	const struct strv *features;
	/* The highest memory limit that it can give a job. */
	int64_t memory_mb;
	int64_t memory_taken_mb;
	int64_t jobs_waiting_for_memory;
	/* Its slots get jobs only while it is ready. */
	bool ready;
	/* Why it is not; and the same for anyone to read, with no address or path. */
	const char *reason;
	const char *public_reason;
	/* {id: version} of what it announces. */
	const cJSON *languages;
	/* {id: reason} of those among them that it cannot run now, and whose jobs should wait. */
	const cJSON *withdrawn;
	/* Of the warm pool, since the last heartbeat. */
	int64_t pool_hits;
	int64_t pool_misses;
	int64_t runtime_hits;
	/* Of the compile cache, likewise. */
	int64_t compile_hits;
	int64_t compile_misses;
};

/* Holds for LEASE_MS, and at least 5 s. The languages stay announced while the worker is away. */
int store_heartbeat(struct store *store, const struct heartbeat *beat, struct error *err);
/* Takes a stopping worker off the list, and wakes its idle slots. */
int store_retire(struct store *store, const char *instance, struct error *err);
