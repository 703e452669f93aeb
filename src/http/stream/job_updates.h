/* What was last read from Redis of one job, ready to send, for all the streams that follow it. */
#pragma once

#include "http/stream/send_queue.h"
#include "http/stream/waiter.h"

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
	/* Each reading shows that the job still has a reader. */
	bool needs_reader;

	/* The result follows these events. */
	bool complete;
	/* The result as the last event of a stream. It is made when first needed. */
	struct payload *result_event;
	/* That is not made: the result is large, and so the bulk pool's work. */
	bool result_is_large;

	/* For waiters. Its record has no verdict until the job has been seen to end. */
	struct ended_job ended;
};

/* Asks Redis, unless `updates` already holds just that. -ENOENT if the job is gone. */
int job_updates_read(struct job_updates *updates, struct store *store, int64_t after,
		     struct error *err);
/* Likewise for a waiter. Returns whether the job has ended, and so `ended` is filled in. */
int job_updates_read_end(struct job_updates *updates, struct store *store,
			 const struct handover *waiter, struct error *err);
void job_updates_free(struct job_updates *updates);

/* Adds the server-sent event that ends a job's stream. */
void job_result_print_event(struct buf *out, const struct job_result *result);
/*
 * Reads an ended job's result, of any size, and adds the FastCGI records that end an answer with
 * it: a waiter's whole answer, or else the last event of a stream.
 */
int job_result_frame(struct store *store, struct blobs *blobs, const struct handover *request,
		     struct buf *out, struct error *err);
