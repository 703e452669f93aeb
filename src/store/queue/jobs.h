/*
 * Reading and cancelling jobs. `tenant` is who asks, or NULL for the operator. A job that is
 * unknown, expired or another tenant's is -ENOENT.
 *
 * A large request or result may have moved to the blob store. Reading it then needs `blobs`, and
 * gives -EREMOTE if that is NULL, or -EHOSTDOWN if that store is away.
 */
#pragma once

#include "job/result/record.h"
#include "store/blobs/blobs.h"
#include "store/redis/store.h"

/* A result of more than `max_result_bytes` is left out. 0 is no limit. */
int store_get_record(struct store *store, struct blobs *blobs, const char *id, const char *tenant,
		     size_t max_result_bytes, struct job_record *out, struct error *err);
/*
 * Adds a record for each id, in one round trip. That of an unknown job stays zeroed. The results'
 * sizes are taken from `room_bytes`, and one that does not fit is left out.
 */
int store_get_records(struct store *store, struct blobs *blobs, const struct strv *ids,
		      const char *tenant, size_t *room_bytes, struct record_list *out,
		      struct error *err);
/* Adds the body as submitted. Also -ENOENT once a large one has been dropped to make room. */
int store_get_request(struct store *store, const char *id, const char *tenant, struct buf *out,
		      struct error *err);
/* The same, but -EFBIG for one of more than `max_bytes`. 0 is no limit. */
int store_get_request_up_to(struct store *store, struct blobs *blobs, const char *id,
			    const char *tenant, size_t max_bytes, struct buf *out,
			    struct error *err);

/* Adds the spec as it is stored. It goes when the job ends, unless that is as a dead letter. */
int store_get_spec(struct store *store, const char *id, struct buf *out, struct error *err);

/*
 * Ends a queued job. A running one is told to stop, and is sure to end as cancelled: its record
 * in `out` still says "running". -EALREADY, with the record, if the job had ended.
 */
int store_cancel(struct store *store, const char *id, const char *tenant, struct job_record *out,
		 struct error *err);

/* Removes any tenant's job, and soon after its row in the history. -EBUSY unless it has ended. */
int store_delete_job(struct store *store, const char *id, struct error *err);

/* Adds the ids of the jobs that came by an API that lists its own: newest first, from `offset`. */
int store_page_of_api(struct store *store, const char *api, int64_t offset, int64_t count,
		      struct strv *ids, int64_t *total, struct error *err);

/* Newest first, with abridged results. -ENOENT for an unknown `before`. */
int store_list_jobs(struct store *store, const struct record_filter *filter,
		    struct record_list *out, struct error *err);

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
	struct job_event *events;
	size_t event_count;
	/* Events are left after these: ask again. */
	bool more;
	/* The job has ended, and no events are left. */
	bool complete;
	/* Filled in if it is complete and the result was asked for. */
	struct job_result result;
	/* It was asked for, but is larger than `max_result_bytes`. */
	bool result_left_out;
	/* The job is ended unless it gets input or is read: see INTERACTIVE_IDLE_MS. */
	bool needs_reader;
	struct strv warnings;
	redisReply *reply;
};

void job_progress_free(struct job_progress *progress);
#define auto_progress CLEANUP(job_progress_free)

/* What to read of a job. */
struct progress_query {
	/* The events after this id: about `max_event_bytes` of them, and at least one. */
	int64_t after;
	/* With 0, events are passed over. */
	size_t max_event_bytes;
	bool with_result;
	/* 0 is no limit. */
	size_t max_result_bytes;
	/* May be NULL. */
	struct blobs *blobs;
};

/* Reads the events and the result in one step, whoever the job's tenant is. */
int store_get_progress(struct store *store, const char *id, struct progress_query query,
		       struct job_progress *out, struct error *err);
