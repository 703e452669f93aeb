/*
 * One process's connection to Redis. It connects on first use and again after any failure, and
 * every call has a deadline. Make it after the fork, and use it from one thread at a time.
 *
 * Every function under store/ returns 0 or a negative errno. An errno that the function's comment
 * does not name means that Redis is unreachable or refused the call, and `err` says why. Such a
 * failure is never -ENOENT.
 */
#pragma once

#include "base/error.h"
#include "config/settings.h"
#include "store/redis/values.h"

struct store;

/*
 * Checks REDIS_URL, and reads the files for TLS on behalf of every later store of this process and
 * its children. So call it before giving up root. -EINVAL for a bad setting or file.
 */
int store_prepare(const struct settings *settings, struct error *err);

/* Does not connect yet. Fails as store_prepare() does. `settings` must outlive the store. */
int store_open(const struct settings *settings, struct store **out, struct error *err);
void store_close(struct store **store);
#define auto_store CLEANUP(store_close)

const struct settings *store_settings(const struct store *store);
/* REDIS_URL without its passwords, for messages. */
const char *store_address(const struct store *store);

/* An error reply is a failure: -ENOSPC when Redis is out of memory. `out` may be NULL. */
int store_command(struct store *store, const struct store_args *args, redisReply **out,
		  struct error *err);

/* Runs a command that gives an array, and adds its strings to `out`. */
int store_get_strings(struct store *store, const struct store_args *args, struct strv *out,
		      struct error *err);

#define STORE_SCRIPT_PARTS 14

/* A Lua script. store/scripts.c defines them all. */
struct store_script {
	const char *name;
	/* Its libraries and then its own text, which are joined in this order. */
	struct slice (*parts[STORE_SCRIPT_PARTS])(void);
	/* The hash by which Redis knows it, filled in on first use. */
	char sha1[41];
};

/* Adds the script's text, with its libraries, as it is sent to Redis. */
void script_source(const struct store_script *script, struct buf *out);

/* Runs a script in one round trip, with `args` as ARGV and no KEYS. `out` may be NULL. */
int store_run(struct store *store, struct store_script *script, const struct store_args *args,
	      redisReply **out, struct error *err);

/*
 * Waits up to `wait_ms` for an item of one of `lists`, and then runs the script. Both are sent
 * together, so Redis runs the script the moment that the item comes, and syncs once for both.
 */
int store_run_after_wake(struct store *store, const struct strv *lists, int64_t wait_ms,
			 struct store_script *script, const struct store_args *args,
			 redisReply **out, struct error *err);

#define STORE_REPLICA_WAIT_MS 2000

/* Whether REDIS_MIN_REPLICAS confirm the last call's writes within that time. True if it is 0. */
bool store_replicated(struct store *store);
