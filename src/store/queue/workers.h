/* Workers' heartbeats, and what they say of the cluster. */
#pragma once

#include "base/json.h"
#include "store/redis/store.h"

struct heartbeat {
	/* Unique to this run of the worker. */
	const char *instance;
	const char *backend;
	const char *runtime;
	int64_t slots;
	/* Its slots get jobs only while it is ready. */
	bool ready;
	/* Why it is not. */
	const char *reason;
	/* {id: version} of what it can run. */
	const cJSON *languages;
	/* Of the warm pool, since the last heartbeat. */
	int64_t pool_hits;
	int64_t pool_misses;
};

/* Holds for LEASE_MS, and at least 5 s. The languages stay announced while the worker is away. */
int store_heartbeat(struct store *store, const struct heartbeat *beat, struct error *err);
/* Takes a stopping worker off the list, and wakes its idle slots. */
int store_retire(struct store *store, const char *instance, struct error *err);

/*
 * The live workers, as an array of {id, backend, runtime, slots, busy, ready, reason,
 * languages: [id], versions: {id: version}}.
 */
int store_get_workers(struct store *store, cJSON **out, struct error *err);
/* {id: {version, available}} of the announced languages. Available: a ready worker has it. */
int store_get_languages(struct store *store, cJSON **out, struct error *err);
/* 0 if Redis answers and a worker is ready; -ESRCH, with the reason, if none is. */
int store_check_ready(struct store *store, struct error *err);
