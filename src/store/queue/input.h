/* A job's live input: an API host adds to it, and the job's slot fetches it. */
#pragma once

#include "store/queue/leases.h"

/* The most that may have been posted and not yet read by the program. */
#define INPUT_MAX_UNREAD_BYTES MIB

struct input_post {
	struct slice bytes;
	/* Where they begin in the input, or -1 for its end. Bytes that it has are skipped. */
	int64_t offset;
	bool closes;
};

enum input_outcome {
	INPUT_ADDED,
	INPUT_JOB_ENDED,
	/* The job was not submitted with `stdin_open`. */
	INPUT_NOT_OPEN,
	INPUT_CLOSED,
	/* `offset` is past the input's end. */
	INPUT_GAP,
	INPUT_FULL,
	/* In the store, or in the tenant's quota. */
	INPUT_NO_ROOM,
};

/*
 * Returns an enum input_outcome, or a negative errno: -ENOENT unless the job is that tenant's.
 * `total_bytes` is the input's length after the call.
 */
int store_post_input(struct store *store, const char *id, const char *tenant,
		     const struct input_post *post, int64_t *total_bytes, struct error *err);

/* Starts zeroed, but for the two positions. */
struct input_fetch {
	/* How much the slot has fetched so far, and how much of that the program has been given. */
	uint64_t fetched_bytes, taken_bytes;
	struct buf bytes;
	bool is_last;
	/* The job is to be cancelled, as the lease's next renewal will say. */
	bool cancelled;
};

int store_fetch_input(struct store *store, const struct lease *lease, struct input_fetch *fetch,
		      struct error *err);

/* The channel that tells an interactive slot of input or a cancellation. The caller frees it. */
char *store_slot_channel(const struct claimant *claimant);
