/*
 * The jobs whose present state is not yet in the history. With DATABASE_URL set, each change of a
 * job puts it here, and Redis keeps all of that job until its last change is acknowledged.
 *
 * A job may be delivered more than once, and to two writers at a time: write a row only if its
 * `version` is higher than the one that is there.
 */
#pragma once

#include "job/result/record.h"
#include "store/redis/store.h"

struct backlog_entry {
	/* Without its result, which the history takes as it is stored. */
	struct job_record record;
	/* Rises with each change of the job. */
	int64_t version;
	/* The job was never accepted after all: delete its row. Only `record.id` is set. */
	bool withdrawn;
	/* The row is written, and only `record.callback` has changed since. No more is set. */
	bool callback_only;
	bool dead_letter;
	/* The body as submitted. Empty once an entry with it has been acknowledged. */
	struct slice request;
	/* Once the job has ended: its stored result, and the same as lists show it. */
	struct slice result;
	struct slice summary;
	/* Of the compilation and every run. */
	int64_t cpu_ns;
};

/* Starts zeroed. The slices borrow from `reply`. */
struct backlog_batch {
	struct backlog_entry *entries;
	size_t count;
	redisReply *reply;
};

void backlog_batch_free(struct backlog_batch *batch);
#define auto_backlog_batch CLEANUP(backlog_batch_free)

/*
 * Reads the oldest entries, up to `max_count` and about 8 MiB, and leaves them in the backlog. If
 * there are none, waits up to `wait_ms` for one. Writers take turns: for a few seconds after one
 * got entries, the others get none.
 */
int backlog_read(struct store *store, size_t max_count, int64_t wait_ms, struct backlog_batch *out,
		 struct error *err);
/* Call once the batch is committed. A job that has changed meanwhile stays in the backlog. */
int backlog_acknowledge(struct store *store, const struct backlog_batch *batch, struct error *err);
