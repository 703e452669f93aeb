/* The queue of callbacks, as a sender sees it. The script that ends a job puts them there. */
#pragma once

#include "job/id.h"
#include "store/redis/store.h"

/* Carries the id of each job whose callback has just been queued. */
#define STORE_CALLBACKS_CHANNEL "cee:callbacks"

enum callback_state {
	CALLBACK_PENDING,
	CALLBACK_DELIVERED,
	CALLBACK_ABANDONED,
};

struct callback_outcome {
	enum callback_state state;
	/* Of the receiver's answer, or 0. */
	int status;
	/* Why there was no answer, or NULL. A constant, which the job's tenant gets to see. */
	const char *cause;
	/* Until the next try. If that would be too late, the callback is abandoned instead. */
	int64_t pause_ms;
};

/* One try at a callback, under a lease. */
struct callback_try {
	char id[JOB_ID_SIZE];
	char *tenant;
	char *receiver;
	char *url;
	char *form;
	/* From 1. */
	int64_t number;
	/* What it takes of its sender's room: see lua/callback_claim.lua. */
	int64_t units;
	/* The tenant's or CALLBACK_SECRET; both the old and the new while one is replaced. */
	struct strv secrets;
	/* The sender fills it in. */
	struct callback_outcome outcome;
	struct callback_try *next;
};

/* Frees a list. */
void callback_tries_free(struct callback_try **first);

/* Adds a try that is under way to the `held` of callbacks_claim(). */
void callbacks_note_held(struct store_args *held, const struct callback_try *try);
/* Gives a list of the tries that are due, and that fit beside those which are held. */
int callbacks_claim(struct store *store, const struct store_args *held, struct callback_try **out,
		    struct error *err);
/* Stores the outcomes of a list. It may be repeated. */
int callbacks_settle(struct store *store, const struct callback_try *first, struct error *err);

/*
 * Replaces a tenant's secret; "" leaves it with CALLBACK_SECRET. The earlier one signs as well for
 * `overlap_seconds`. -ENOENT for a tenant that is not known.
 */
int callbacks_set_secret(struct store *store, const char *tenant, const char *secret,
			 int64_t overlap_seconds, struct error *err);
