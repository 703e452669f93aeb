#include "store/problem_size.h"

#include <inttypes.h>

#include "base/alloc.h"

static int read_number(struct store *store, const char *key, const char *field, int64_t *out,
		       struct error *err)
{
	auto_args struct store_args args = { 0 };
	store_arg(&args, "HGET");
	store_arg(&args, key);
	store_arg(&args, field);
	auto_reply redisReply *reply = NULL;
	int r = store_command(store, &args, &reply, err);
	*out = reply_int(reply);
	return r;
}

int problem_size(struct store *store, const char *tenant, const char *name, int64_t *out,
		 struct error *err)
{
	auto_free char *versions = xasprintf("cee:problems:%s", tenant);
	int64_t version;
	int r = read_number(store, versions, name, &version, err);
	/* As problem_key() in blobs/lua/lib/pins.lua. */
	auto_free char *key = xasprintf("cee:problem:%s:%" PRId64 ":%s", name, version, tenant);
	return r < 0 ? r : read_number(store, key, "size", out, err);
}
