/* What was last read from Redis of one job, ready to send, for all the streams that follow it. */
#pragma once

#include "http/send_queue.h"
#include "job/id.h"
#include "store/redis/store.h"

/* As `after`: the result alone is wanted. */
#define UPDATES_NO_EVENTS (-1)

/* Zeroed but for `id`, it is empty and stale. */
struct job_updates {
	char id[JOB_ID_SIZE];
	/* Cleared when the job has changed. */
	bool fresh;
	int64_t read_at_ms;

	/* The events whose ids follow `after`, up to `last`; NULL if there are none. */
	struct payload *events;
	int64_t after;
	int64_t last;
	/* Events are left after these. */
	bool more;

	/* The result follows these events. */
	bool complete;
	/* Its JSON from after the opening brace, then a blank line, then the end of the answer. */
	struct payload *result;
	size_t result_bytes;
};

/* Asks Redis, unless the updates already has just that. -ENOENT if the job is gone. */
int job_updates_read(struct job_updates *updates, struct store *store, int64_t after,
		     struct error *err);
void job_updates_free(struct job_updates *updates);
