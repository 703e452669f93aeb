#include "store/queue/refusals.h"

#include "base/alloc.h"

void store_count_refusals(struct store *store, const char *cause, int64_t count)
{
	auto_free char *field = xasprintf("refusals:%s", cause);
	auto_args struct store_args args = { 0 };
	store_arg(&args, "HINCRBY");
	store_arg(&args, "cee:metrics");
	store_arg(&args, field);
	store_arg_int(&args, count);
	(void)store_command(store, &args, NULL, NULL);
}
