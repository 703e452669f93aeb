/*
 * Reading and cancelling jobs. `tenant` is who asks, or NULL for the operator. A job that is
 * unknown, expired or another tenant's is -ENOENT.
 */
#pragma once

#include "job/record.h"
#include "store/redis/store.h"

int store_get_record(struct store *store, const char *id, const char *tenant,
		     struct job_record *out, struct error *err);
/* Adds the body as submitted. Also -ENOENT once a large one has been dropped to make room. */
int store_get_request(struct store *store, const char *id, const char *tenant, struct buf *out,
		      struct error *err);

/*
 * Ends a queued job. A running one is told to stop, and is sure to end as cancelled: its record
 * in `out` still says "running". -EALREADY, with the record, if the job had ended.
 */
int store_cancel(struct store *store, const char *id, const char *tenant, struct job_record *out,
		 struct error *err);

/* Adds a JSON array of records, newest first, abridged. -ENOENT for an unknown `before`. */
int store_list_jobs(struct store *store, const struct record_filter *filter, struct buf *out,
		    struct error *err);

/* A live job's event. Ids count from 1, without gaps. */
struct job_event {
	int64_t id;
	/* "status", "stdout", "stderr" or "test". */
	struct slice name;
	/* One line of JSON. */
	struct slice data;
};

/* What a stream needs to know of a job. Starts zeroed. The slices borrow from `reply`. */
struct job_progress {
	bool live;
	bool finished;
	struct job_event *events;
	size_t event_count;
	/* Events are left after these: ask again. */
	bool more;
	/* One line of JSON; empty until the job has finished and no events are left. */
	struct slice result;
	/* See job_record. */
	bool result_abridged;
	redisReply *reply;
};

void job_progress_free(struct job_progress *progress);
#define auto_progress CLEANUP(job_progress_free)

/*
 * Reads, in one step, the events after the id `after` (about `max_event_bytes` of them, and at
 * least one) and then the result. With `max_event_bytes` 0, events are passed over.
 */
int store_get_progress(struct store *store, const char *id, const char *tenant, int64_t after,
		       size_t max_event_bytes, struct job_progress *out, struct error *err);
