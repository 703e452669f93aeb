#include "store/accounts/ratelimit.h"

#include "store/scripts.h"

int ratelimit_take(struct store *store, const char *subject, int64_t limit, struct allowance *out,
		   struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, subject);
	store_arg_int(&args, limit);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_ratelimit, &args, &reply, err);
	if (r < 0)
		return r;
	*out = (struct allowance){
		.granted = reply_int(reply_at(reply, 0)) != 0,
		.remaining = reply_int(reply_at(reply, 1)),
		.reset_seconds = reply_int(reply_at(reply, 2)),
	};
	return 0;
}
