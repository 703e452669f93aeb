/* The store's Lua scripts, and what else its files share. Outside it, only `cee tables` looks. */
#pragma once

#include "job/record.h"
#include "store/redis/store.h"

#define STORE_SCRIPT_PARTS 8

/* scripts.c defines them. */
struct store_script {
	const char *name;
	/* Joined in order. */
	struct slice (*parts[STORE_SCRIPT_PARTS])(void);
	/* Filled in on first use. */
	char sha1[41];
};

extern struct store_script script_accept, script_withdraw, script_claim, script_renew,
	script_finish, script_release, script_cancel, script_sweep, script_record, script_request,
	script_progress, script_list, script_purge, script_heartbeat, script_retire, script_workers,
	script_metrics, script_stats, script_usage, script_limits, script_ratelimit,
	script_backlog_read, script_backlog_acknowledge;

/* All of them, up to a NULL. */
extern const struct store_script *const store_scripts[];

/* Adds the script's text, with its libraries, as it is sent to Redis. */
void script_source(const struct store_script *script, struct buf *out);

/* The settings with which the arguments of each of these scripts start. */
struct store_args script_args(const struct store *store);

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

/* Runs a command that gives an array, and adds its strings to `out`. */
int store_get_strings(struct store *store, const struct store_args *args, struct strv *out,
		      struct error *err);

/* Whether so many replicas confirm the last call's writes within `wait_ms`. */
bool store_replicated(struct store *store, int64_t replicas, int64_t wait_ms);

/* Reads what the scripts' record_reply() gives. */
void record_from_reply(const redisReply *reply, struct job_record *out);
/* As store_list_jobs(), of all jobs or of dead letters only. */
int store_list_records(struct store *store, const struct record_filter *filter, bool dead_only,
		       struct buf *out, struct error *err);
