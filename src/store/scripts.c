#include "store/scripts.h"

#include "base/embed.h"

EMBED(lib_common, "src/store/lua/lib/common.lua");
EMBED(lib_counters, "src/store/lua/lib/counters.lua");
EMBED(lib_storage, "src/store/lua/lib/storage.lua");
EMBED(lib_queue, "src/store/lua/lib/queue.lua");
EMBED(lib_running, "src/store/lua/lib/running.lua");
EMBED(lib_claiming, "src/store/lua/lib/claiming.lua");
EMBED(lib_workers, "src/store/lua/lib/workers.lua");

/* Defines script_NAME as the libraries that are given, and then lua/NAME.lua. */
#define SCRIPT(name, ...)                                                                          \
	EMBED(name##_lua, "src/store/lua/" #name ".lua");                                          \
	struct store_script script_##name = { .parts = { __VA_ARGS__, name##_lua } }

#define QUEUE_LIBS lib_common, lib_counters, lib_storage, lib_queue

SCRIPT(accept, QUEUE_LIBS);
SCRIPT(withdraw, QUEUE_LIBS);
SCRIPT(claim, QUEUE_LIBS, lib_running, lib_claiming);
SCRIPT(renew, QUEUE_LIBS, lib_running);
SCRIPT(finish, QUEUE_LIBS, lib_running, lib_claiming);
SCRIPT(release, QUEUE_LIBS, lib_running);
SCRIPT(cancel, QUEUE_LIBS, lib_running);
SCRIPT(sweep, QUEUE_LIBS, lib_running);
SCRIPT(record, lib_common);
SCRIPT(request, lib_common);
SCRIPT(progress, lib_common);
SCRIPT(list, lib_common);
SCRIPT(purge, lib_common);
SCRIPT(heartbeat, lib_common, lib_counters, lib_workers);
SCRIPT(retire, lib_common, lib_workers);
SCRIPT(workers, lib_common, lib_workers);
SCRIPT(metrics, lib_common, lib_counters, lib_storage, lib_workers);
SCRIPT(stats, lib_common, lib_counters);
SCRIPT(usage, lib_common, lib_counters);
SCRIPT(limits, lib_common);
SCRIPT(ratelimit, lib_common);
SCRIPT(outbox_read, lib_common);
SCRIPT(outbox_acknowledge, lib_common, lib_storage);

struct store_args script_args(const struct store *store)
{
	const struct settings *settings = store_settings(store);
	struct store_args args = { 0 };
	store_arg_int(&args, settings->max_attempts);
	store_arg_int(&args, settings->lease_ms);
	store_arg_int(&args, settings->result_ttl_seconds);
	store_arg_int(&args, settings->job_ttl_seconds);
	store_arg_int(&args, settings->max_queue_seconds);
	store_arg_int(&args, settings->max_stored_mb * (int64_t)MIB);
	store_arg_int(&args, settings->database_url[0] != '\0');
	return args;
}
