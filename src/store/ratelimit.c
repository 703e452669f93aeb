#include "store/ratelimit.h"

#include "base/embed.h"

EMBED(ratelimit_lua, "src/store/lua/ratelimit.lua");

int ratelimit_take(struct store *store, const char *subject, int64_t limit, struct allowance *out,
		   struct error *err)
{
	static struct store_script script = { .parts = { ratelimit_lua } };
	auto_args struct store_args args = { 0 };
	store_arg(&args, subject);
	store_arg_int(&args, limit);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script, &args, &reply, err);
	if (r < 0)
		return r;
	*out = (struct allowance){
		.granted = reply_int(reply_at(reply, 0)) != 0,
		.remaining = reply_int(reply_at(reply, 1)),
		.reset_seconds = reply_int(reply_at(reply, 2)),
	};
	return 0;
}
