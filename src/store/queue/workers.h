/* Workers' heartbeats, and what they say of the cluster. */
#pragma once

#include "base/json.h"
#include "store/redis/store.h"

/* A worker, as its last heartbeat described it. */
struct live_worker {
	char *id;
	char *backend;
	char *runtime;
	int64_t slots;
	int64_t busy_slots;
	bool ready;
	/* Why it is not ready, or "". */
	char *reason;
	/* The same with no address or path. It is "" also for a worker of the first release. */
	char *public_reason;
	/* The ids of the languages that it can run. */
	struct strv languages;
	/* {id: reason} of those that it has withdrawn. */
	cJSON *withdrawn_languages;
	/* False for a worker of the first release, which knows nothing of features. */
	bool announces_features;
	struct strv features;
	/* Negative if it announces none. */
	int64_t memory_mb;
	/* What its jobs and its warm pool hold of that. Negative likewise. */
	int64_t memory_taken_mb;
};

struct workers {
	struct live_worker *items;
	size_t count;
};

void workers_free(struct workers *workers);
#define auto_workers CLEANUP(workers_free)

int store_get_workers(struct store *store, struct workers *out, struct error *err);

/* A language that some worker has announced, even if that worker is now away. */
struct announced_language {
	char *id;
	char *version;
	/* A ready worker has it. */
	bool available;
	/* That of the largest worker that has it. 0 if one takes a job of any size. */
	int64_t max_memory_mb;
};

struct announced_languages {
	struct announced_language *items;
	size_t count;
};

void announced_languages_free(struct announced_languages *languages);
#define auto_announced_languages CLEANUP(announced_languages_free)

/* NULL if no worker has announced it. */
const struct announced_language *
announced_languages_find(const struct announced_languages *languages, const char *id);

int store_get_languages(struct store *store, struct announced_languages *out, struct error *err);

/* 0 if Redis answers and a worker is ready; -ESRCH, with a public reason, if none is. */
int store_check_ready(struct store *store, struct error *err);
