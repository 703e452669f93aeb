/*
 * One list of the jobs in Redis and in the history. Neither has them all: the history lags, and
 * lacks the jobs from before it was turned on.
 */
#pragma once

#include "store/history/history.h"
#include "store/redis/store.h"

/* Starts zeroed. */
struct merged_list {
	/* Newest first, with abridged results. */
	struct record_list records;
	/* If so, the list lacks the jobs that only the history has, and `history_err` says why. */
	bool history_failed;
	struct error history_err;
};

void merged_list_free(struct merged_list *list);
#define auto_merged_list CLEANUP(merged_list_free)

/*
 * `history` may be NULL. One store that answers is enough. -ENOENT if `before` names no job that
 * the viewer may see in those that do, and -EFBIG as the filter's `max_bytes` says.
 */
int merged_list_read(struct store *store, struct history *history, struct record_filter filter,
		     struct merged_list *out, struct error *err);
