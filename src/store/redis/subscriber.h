/*
 * Wake-ups from Redis, for an event loop. The subscriber has a connection of its own, which it
 * checks and makes anew by itself; only making it blocks, and briefly.
 */
#pragma once

#include "store/redis/store.h"

/* Tells of every job that ends, and of every live job's new events. */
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
