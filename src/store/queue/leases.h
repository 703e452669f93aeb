/* A slot's side of the queue: claiming a job, keeping it, and ending or returning it. */
#pragma once

#include <sys/types.h>

#include "job/result/result.h"
#include "store/redis/store.h"

/* Tells of each running job that is to be cancelled. */
#define STORE_CANCELS_CHANNEL "cee:cancels"

/* After a worker's instance, this names its interactive slots. */
#define INTERACTIVE_SUFFIX "/interactive"

struct claimant {
	/* The worker's, as in its heartbeat, which says what the slot can run. */
	const char *instance;
	size_t slot;
	/* One of MAX_INTERACTIVE_JOBS. */
	bool interactive;
	/* Tells this process from an earlier one in the same slot. */
	pid_t pid;
	/* The lists to wait on, which a claim that finds no job gives. Starts empty. */
	struct strv wake_lists;
};

/* The right to end a job. It runs out LEASE_MS after it was last renewed. */
struct lease {
	char job_id[JOB_ID_SIZE];
	char token[48];
};

enum lease_state {
	LEASE_HELD,
	/* Still held, but the job may end only as cancelled. */
	LEASE_CANCELLED,
	LEASE_LOST,
};

/* Starts zeroed; `reply` is NULL while there is no job. */
struct claim {
	struct lease lease;
	/* Counts the job's starts, also those that used no attempt. */
	int64_t run;
	const char *tenant;
	/* As spec_encode() wrote it. Empty if the request is to be read in its place. */
	struct slice spec;
	/* For a job without a spec: its request, and the limits that it was accepted with. */
	struct slice request;
	int64_t timeout_ms;
	int64_t memory_mb;
	/* The tenant and the slices borrow from it. */
	redisReply *reply;
};

void claim_free(struct claim *claim);
#define auto_claim CLEANUP(claim_free)

/* Claims the job whose turn it is. If the last claim found none, first waits up to `wait_ms`. */
int store_claim(struct store *store, struct claimant *claimant, int64_t wait_ms, struct claim *out,
		struct error *err);

/* Lines of "NAME JSON", which follow the run's first `skipped` events. */
struct event_lines {
	int64_t skipped;
	struct slice text;
};

/*
 * Renews the lease, and publishes the events. Sending one again does no harm. `cpu_ns` is what the
 * attempt has used so far, and is counted if it fails.
 */
int store_renew(struct store *store, const struct lease *lease, struct event_lines events,
		int64_t cpu_ns, enum lease_state *state, struct error *err);

/*
 * Ends the job if `state` comes back as LEASE_HELD, and may be repeated after a failure. Unless
 * `next` is NULL or the state is LEASE_CANCELLED, it also claims, in the same round trip.
 * -EDQUOT if there is no room for the result yet. The lease then still holds.
 */
int store_finish(struct store *store, struct claimant *claimant, const struct lease *lease,
		 const struct job_result *result, enum lease_state *state, struct claim *next,
		 struct error *err);

/* After that -EDQUOT: 1 once it is worth trying again, else 0. Sends no result, and so is cheap. */
int store_result_has_room(struct store *store, const struct lease *lease, struct error *err);

/* Puts the job back in its place. With a `cause` the attempt and its CPU time count. */
int store_release(struct store *store, const struct lease *lease, const char *cause, int64_t cpu_ns,
		  struct error *err);
