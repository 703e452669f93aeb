/* What was last read from Redis of one job, ready to send, for all the streams that follow it. */
#pragma once

#include "http/front_end.h"
#include "http/send_queue.h"
#include "store/blobs/blobs.h"
#include "store/redis/store.h"

/* As `after`: the result alone is wanted, as the answer to ?wait=true. */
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
	/*
	 * The result as the last event of a stream, and as a body. Each is made when first needed.
	 */
	struct payload *result_event;
	struct payload *result_body;
	size_t result_body_bytes;
	/* Neither is made: the result is large, and so the bulk pool's work. */
	bool result_is_large;
};

/* Asks Redis, unless `updates` already holds just that. -ENOENT if the job is gone. */
int job_updates_read(struct job_updates *updates, struct store *store,
		     const struct front_end *front_end, int64_t after, struct error *err);
void job_updates_free(struct job_updates *updates);

/*
 * Reads an ended job's result, of any size, and adds the FastCGI records that end an answer with
 * it: a whole answer with `headers` for ?wait=true, or else the last event of a stream.
 */
int job_result_frame(struct store *store, struct blobs *blobs, const struct front_end *front_end,
		     const char *id, bool as_body, struct slice headers, struct buf *out,
		     struct error *err);
