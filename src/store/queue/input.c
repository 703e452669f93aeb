#include "store/queue/input.h"

#include "base/alloc.h"
#include "store/scripts.h"

/* How far a slot may be ahead of its program. The supervisor gives a receipt for each 64 KiB. */
#define WINDOW_BYTES (128 * KIB)

int store_post_input(struct store *store, const char *id, const char *tenant,
		     const struct input_post *post, int64_t *total_bytes, struct error *err)
{
	static const char *const outcomes[] = {
		[INPUT_ADDED] = "added",       [INPUT_JOB_ENDED] = "ended",
		[INPUT_NOT_OPEN] = "not_open", [INPUT_CLOSED] = "closed",
		[INPUT_GAP] = "gap",	       [INPUT_FULL] = "full",
		[INPUT_NO_ROOM] = "no_room",
	};
	auto_args struct store_args args = script_args(store);
	store_arg(&args, id);
	store_arg(&args, tenant);
	store_arg_int(&args, post->offset);
	store_arg_int(&args, post->closes);
	store_arg_int(&args, INPUT_MAX_UNREAD_BYTES);
	store_arg_slice(&args, post->bytes);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_input, &args, &reply, err);
	if (r < 0)
		return r;
	*total_bytes = reply_int(reply_at(reply, 1));
	for (size_t i = 0; i < ARRAY_SIZE(outcomes); i++)
		if (slice_is(reply_slice(reply_at(reply, 0)), outcomes[i]))
			return (int)i;
	return error_set(err, ENOENT, "there is no such job");
}

int store_fetch_input(struct store *store, const struct lease *lease, struct input_fetch *fetch,
		      struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, lease->job_id);
	store_arg(&args, lease->token);
	store_arg_int(&args, (int64_t)fetch->fetched_bytes);
	store_arg_int(&args, (int64_t)fetch->taken_bytes);
	store_arg_int(&args, WINDOW_BYTES);
	store_arg_int(&args, store_settings(store)->interactive_idle_ms);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_fetch_input, &args, &reply, err);
	if (r < 0)
		return r;
	buf_add_slice(&fetch->bytes, reply_slice(reply_at(reply, 0)));
	fetch->is_last = reply_int(reply_at(reply, 1));
	fetch->cancelled = reply_int(reply_at(reply, 2));
	return 0;
}

char *store_slot_channel(const struct claimant *claimant)
{
	return xasprintf("cee:slot:%s:%zu", claimant->instance, claimant->slot);
}
