/* Working through a list on several threads, each with its own connection to the server. */
#pragma once

#include <stdatomic.h>

#include "client/problem/server.h"

struct parallel {
	size_t count;
	size_t threads;
	/* Called once for each index. After a failure or a signal, no more are started. */
	int (*work)(struct parallel *parallel, struct http_client *http, size_t index,
		    struct error *err);
	void *context;

	/* For the line of progress: what is being done, in a few words. */
	const char *activity;
	/* If there is a total, the line shows bytes, which `work` adds up. Else it counts items. */
	uint64_t total_bytes;
	atomic_uint_fast64_t done_bytes;
};

/* Returns the first failure, or -EINTR after a signal. */
int parallel_run(struct parallel *parallel, const struct server *server, struct error *err);
