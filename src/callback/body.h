/* Makes a callback's body from its job's record. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "callback/delivery.h"
#include "store/blobs/blobs.h"

/* Fills in `delivery->body`. -EREMOTE if the result is in the blob store, and `blobs` is NULL. */
int body_make(struct store *store, struct blobs *blobs, struct delivery *delivery,
	      struct error *err);

/*
 * Makes a body in a thread, for one delivery at a time, since the blob store may be slow and no
 * other callback may wait for it. Starts zeroed.
 */
struct body_fetcher {
	/* Its own, which connect when they are first used. */
	struct store *store;
	struct blobs *blobs;
	/* It is woken when a body is done. */
	CURLM *multi;

	/* NULL while the fetcher is idle. Until it is collected, its body is the thread's. */
	struct delivery *delivery;
	pthread_t thread;
	atomic_bool is_done;
	int result;
	struct error err;
};

int body_fetcher_open(struct body_fetcher *fetcher, const struct settings *settings, CURLM *multi,
		      struct error *err);
/* Only while it is idle. */
void body_fetcher_close(struct body_fetcher *fetcher);
int body_fetcher_start(struct body_fetcher *fetcher, struct delivery *delivery, struct error *err);
/* The delivery whose body is done, or NULL. `result` and `err` then say how that went. */
struct delivery *body_fetcher_collect(struct body_fetcher *fetcher);
