/* The answer to a request that waits for a job, as its front end gives it. */
#pragma once

#include "http/handover.h"

/* What a waiter's answer is made of. Starts zeroed. */
struct ended_job {
	struct job_record record;
	struct buf request;
	/* `request` was asked for. It is empty if it is no longer kept. */
	bool has_request;
	/* The result or the request is left out for its size. */
	bool is_large;
};

void ended_job_free(struct ended_job *job);
#define auto_ended_job CLEANUP(ended_job_free)

/*
 * Reads the job into an empty `out`, and returns whether it has ended. `max_bytes` is 0 for no
 * limit, and `blobs` may be NULL. -ENOENT if the job or its result is gone; else fails as
 * store_get_record().
 */
int ended_job_read(struct store *store, struct blobs *blobs, const struct handover *handover,
		   size_t max_bytes, struct ended_job *out, struct error *err);

/* Adds the head and the body of the answer. `job` is NULL for a wait that ends without a result. */
void waiter_print_answer(struct buf *out, const struct handover *handover,
			 const struct ended_job *job);
