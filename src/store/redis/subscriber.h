/*
 * A subscription to a Redis channel, for an event loop. It has a connection of its own, which it
 * pings, and reopens when that fails. It blocks only briefly: to connect, or to ask a Sentinel.
 */
#pragma once

#include "store/redis/store.h"

/* Carries the id of each job that ends, and of each live job that has new events. */
#define STORE_CHANGES_CHANNEL "cee:changes"

struct store_subscriber;

/*
 * `job_id` names a job to read again. It is NULL each time that the subscription begins, the
 * first time too: messages may have been missed, so read every job that is waited for.
 */
typedef void store_notice_fn(void *context, const char *job_id);

int store_subscriber_open(const struct settings *settings, const char *channel,
			  struct store_subscriber **out, struct error *err);
void store_subscriber_close(struct store_subscriber **subscriber);

/* For poll() or epoll. It stays the same over reconnects. */
int store_subscriber_fd(const struct store_subscriber *subscriber);
/* Call when the descriptor is readable. */
void store_subscriber_dispatch(struct store_subscriber *subscriber, store_notice_fn *notice,
			       void *context);
