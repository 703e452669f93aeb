#include "store/queue/sweep.h"

#include "base/clock.h"
#include "base/log.h"
#include "store/queue/disk.h"
#include "store/scripts.h"

/* A backlog is worked off in batches for this long; the next sweep goes on with it. */
#define SWEEP_BUDGET_MS 100

static void log_recovered(const redisReply *jobs)
{
	for (size_t i = 0; i < reply_count(jobs); i++) {
		const redisReply *job = reply_at(jobs, i);
		log_set_job(reply_text(reply_at(job, 0)));
		log_warn("the worker %s let its lease run out; the job is now %s",
			 reply_text(reply_at(job, 1)), reply_text(reply_at(job, 2)));
		log_set_job(NULL);
	}
}

int store_sweep(struct store *store, struct error *err)
{
	int64_t deadline_ms = clock_ms() + SWEEP_BUDGET_MS;
	bool more = false;
	do {
		auto_args struct store_args args = script_args(store);
		store_arg_int(&args, STORE_SWEEP_INTERVAL_MS);
		store_arg_int(&args, more);
		auto_reply redisReply *reply = NULL;
		int r = store_run(store, &script_sweep, &args, &reply, err);
		if (r < 0)
			return r;
		more = reply_int(reply_at(reply, 0)) != 0;
		log_recovered(reply_at(reply, 1));
	} while (more && clock_ms() < deadline_ms);
	store_compact_if_short(store);
	return 0;
}
