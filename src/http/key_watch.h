/* The keys behind a process's long connections, so that those of a revoked key can be ended. */
#pragma once

#include <sys/queue.h>

#include "store/redis/store.h"

struct watched_key;

/* Starts zeroed, and must not move in memory. */
struct key_watch {
	LIST_HEAD(, watched_key) keys;
};

/* Once for each connection. The operator's empty id gives NULL, which is never revoked. */
struct watched_key *key_watch_add(struct key_watch *watch, const char *id);
void key_watch_remove(struct watched_key **key);

/* Asks Redis about them all. True if any is revoked; while Redis is away, none is. */
bool key_watch_check(struct key_watch *watch, struct store *store);
bool key_is_revoked(const struct watched_key *key);
