/* The body of POST /submit/batch, and the whole request that each of its jobs stands for. */
#pragma once

#include "base/json.h"

#define MAX_IDEMPOTENCY_KEY_BYTES 255

/* Starts zeroed. */
struct batch_request {
	cJSON *body;
	/* NULL if there are none. */
	const cJSON *defaults;
	const cJSON *jobs;
	size_t count;
	/* The body's size, with the defaults counted once for each job. */
	size_t merged_bytes;
};

void batch_request_free(struct batch_request *request);
#define auto_batch_request CLEANUP(batch_request_free)

/* -E2BIG for more than BATCH_MAX_JOBS jobs, or a `merged_bytes` past `max_bytes`; else -EINVAL. */
int batch_request_parse(struct slice body, size_t max_bytes, struct batch_request *out,
			struct error *err);

/*
 * Adds a body for POST /submit: the job's fields, and the defaults that it lacks. `files` and `env`
 * are merged name by name. A null removes a default. The job's idempotency_key goes to `key`.
 */
int batch_request_merge(const struct batch_request *request, const cJSON *job, struct buf *out,
			struct buf *key, struct error *err);
