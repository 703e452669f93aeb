#include "store/queue/leases.h"

#include <stdio.h>

#include "base/utf8.h"
#include "job/result/result_json.h"
#include "store/scripts.h"

void claim_free(struct claim *claim)
{
	store_reply_free(&claim->reply);
	*claim = (struct claim){ 0 };
}

static void add_claimant(struct store_args *args, const struct claimant *claimant)
{
	store_arg(args, claimant->instance);
	store_arg_int(args, (int64_t)claimant->slot);
	store_arg_int(args, claimant->pid);
}

static struct store_args lease_args(const struct store *store, const struct lease *lease)
{
	struct store_args args = script_args(store);
	store_arg(&args, lease->job_id);
	store_arg(&args, lease->token);
	return args;
}

static enum lease_state read_state(const redisReply *reply)
{
	if (slice_is(reply_slice(reply), "held"))
		return LEASE_HELD;
	return slice_is(reply_slice(reply), "cancelled") ? LEASE_CANCELLED : LEASE_LOST;
}

/* Reads what the scripts' claim() gives, which is all or part of `*whole`. */
static void read_claim(const redisReply *answer, redisReply **whole, struct claimant *claimant,
		       struct claim *out)
{
	reply_strings(reply_at(answer, 0), &claimant->wake_lists);
	if (reply_count(answer) < 2)
		return;
	snprintf(out->lease.job_id, sizeof(out->lease.job_id), "%s",
		 reply_text(reply_at(answer, 1)));
	snprintf(out->lease.token, sizeof(out->lease.token), "%s", reply_text(reply_at(answer, 2)));
	out->run = reply_int(reply_at(answer, 3));
	out->tenant = reply_text(reply_at(answer, 4));
	out->spec = reply_slice(reply_at(answer, 5));
	out->request = reply_slice(reply_at(answer, 6));
	out->timeout_ms = reply_int(reply_at(answer, 7));
	out->memory_mb = reply_int(reply_at(answer, 8));
	out->reply = TAKE_PTR(*whole);
}

int store_claim(struct store *store, struct claimant *claimant, int64_t wait_ms, struct claim *out,
		struct error *err)
{
	auto_args struct store_args args = script_args(store);
	add_claimant(&args, claimant);
	auto_strv struct strv lists = claimant->wake_lists;
	claimant->wake_lists = (struct strv){ 0 };
	auto_reply redisReply *reply = NULL;
	int r = store_run_after_wake(store, &lists, lists.count > 0 ? wait_ms : 0, &script_claim,
				     &args, &reply, err);
	if (r == 0)
		read_claim(reply, &reply, claimant, out);
	return r;
}

int store_renew(struct store *store, const struct lease *lease, struct event_lines events,
		int64_t cpu_ns, enum lease_state *state, struct error *err)
{
	auto_args struct store_args args = lease_args(store, lease);
	store_arg_int(&args, events.skipped);
	store_arg_slice(&args, events.text);
	store_arg_int(&args, cpu_ns);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_renew, &args, &reply, err);
	if (r == 0)
		*state = read_state(reply);
	return r;
}

static void add_ending(struct store_args *args, const struct job_result *result)
{
	auto_free char *error = result_error(result);
	auto_buf struct buf whole = { 0 };
	auto_buf struct buf brief = { 0 };
	result_encode(&whole, result);
	if (whole.len > RESULT_ABRIDGED_OUTPUT_BYTES || result->files.wanted ||
	    result->test_count) {
		auto_result struct job_result abridged = { 0 };
		result_abridge(result, &abridged);
		result_encode(&brief, &abridged);
	}
	if (slice_equal(buf_slice(&brief), buf_slice(&whole)))
		buf_truncate(&brief, 0);
	store_arg(args, verdict_status(result->run.verdict));
	store_arg(args, verdict_name(result->run.verdict));
	store_arg(args, error);
	store_arg_int(args, result_cpu_ns(result));
	store_arg_slice(args, buf_slice(&brief));
	store_arg_slice(args, buf_slice(&whole));
}

int store_finish(struct store *store, struct claimant *claimant, const struct lease *lease,
		 const struct job_result *result, enum lease_state *state, struct claim *next,
		 struct error *err)
{
	auto_args struct store_args args = lease_args(store, lease);
	add_claimant(&args, claimant);
	store_arg_int(&args, next != NULL);
	add_ending(&args, result);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_finish, &args, &reply, err);
	if (r < 0)
		return r;
	if (slice_is(reply_slice(reply_at(reply, 0)), "no_room"))
		return error_set(err, EDQUOT, "there is no room for the result");
	*state = read_state(reply_at(reply, 0));
	if (next && reply_count(reply) > 1)
		read_claim(reply_at(reply, 1), &reply, claimant, next);
	return 0;
}

int store_result_has_room(struct store *store, const struct lease *lease, struct error *err)
{
	auto_args struct store_args args = lease_args(store, lease);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_result_room, &args, &reply, err);
	return r < 0 ? r : reply_int(reply) != 0;
}

int store_release(struct store *store, const struct lease *lease, const char *cause, int64_t cpu_ns,
		  struct error *err)
{
	/* The cause may end up in a result, which is UTF-8. */
	auto_buf struct buf text = { 0 };
	utf8_repair(&text, slice_of(cause));
	auto_args struct store_args args = lease_args(store, lease);
	store_arg_slice(&args, buf_slice(&text));
	store_arg_int(&args, cpu_ns);
	return store_run(store, &script_release, &args, NULL, err);
}
