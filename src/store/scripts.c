/*
 * A change to several keys is one Lua script, so that it is atomic. Redis's Lua has no `require`:
 * a script is sent as its libraries and then its own file, joined into one text. So a library can
 * call only those that come before it in the lists below.
 */
#include "store/scripts.h"

#include "base/embed.h"
#include "config/disk.h"

EMBED(lib_common, "src/store/redis/lua/lib/common.lua");
EMBED(lib_counters, "src/store/queue/lua/lib/counters.lua");
EMBED(lib_holdings, "src/store/queue/lua/lib/holdings.lua");
EMBED(lib_pins, "src/store/blobs/lua/lib/pins.lua");
EMBED(lib_storage, "src/store/queue/lua/lib/storage.lua");
EMBED(lib_room, "src/store/queue/lua/lib/room.lua");
EMBED(lib_queue, "src/store/queue/lua/lib/queue.lua");
EMBED(lib_input, "src/store/queue/lua/lib/input.lua");
EMBED(lib_running, "src/store/queue/lua/lib/running.lua");
EMBED(lib_claiming, "src/store/queue/lua/lib/claiming.lua");
EMBED(lib_workers, "src/store/queue/lua/lib/workers.lua");
EMBED(lib_rate, "src/store/accounts/lua/lib/rate.lua");
EMBED(lib_callbacks, "src/store/callbacks/lua/lib/callbacks.lua");
EMBED(lib_callback_progress, "src/store/callbacks/lua/lib/callback_progress.lua");
EMBED(lib_blobs, "src/store/blobs/lua/lib/blobs.lua");

#define STORAGE_LIBS lib_holdings, lib_pins, lib_storage
#define ROOM_LIBS lib_common, lib_counters, STORAGE_LIBS, lib_workers, lib_room
#define QUEUE_LIBS ROOM_LIBS, lib_callbacks, lib_queue, lib_input
#define CALLBACK_LIBS lib_common, lib_counters, STORAGE_LIBS, lib_callbacks, lib_callback_progress
#define BLOB_LIBS ROOM_LIBS, lib_blobs

/* Every script: its folder, its name, and the libraries that go before FOLDER/lua/NAME.lua. */
#define EACH_SCRIPT(SCRIPT)                                                                        \
	SCRIPT(queue, accept, QUEUE_LIBS, lib_rate)                                                \
	SCRIPT(queue, withdraw, QUEUE_LIBS)                                                        \
	SCRIPT(queue, claim, QUEUE_LIBS, lib_running, lib_claiming)                                \
	SCRIPT(queue, renew, QUEUE_LIBS, lib_running)                                              \
	SCRIPT(queue, finish, QUEUE_LIBS, lib_running, lib_claiming)                               \
	SCRIPT(queue, result_room, QUEUE_LIBS, lib_running)                                        \
	SCRIPT(queue, release, QUEUE_LIBS, lib_running)                                            \
	SCRIPT(queue, input, QUEUE_LIBS)                                                           \
	SCRIPT(queue, fetch_input, QUEUE_LIBS, lib_running)                                        \
	SCRIPT(queue, cancel, QUEUE_LIBS, lib_running)                                             \
	SCRIPT(queue, sweep, QUEUE_LIBS, lib_running, lib_callback_progress)                       \
	SCRIPT(queue, delete, lib_common, STORAGE_LIBS)                                            \
	SCRIPT(queue, record, lib_common)                                                          \
	SCRIPT(queue, records, lib_common)                                                         \
	SCRIPT(queue, request, lib_common)                                                         \
	SCRIPT(queue, progress, lib_common)                                                        \
	SCRIPT(queue, list, lib_common)                                                            \
	SCRIPT(queue, page, lib_common)                                                            \
	SCRIPT(queue, purge, lib_common, lib_holdings, lib_pins)                                   \
	SCRIPT(queue, heartbeat, lib_common, lib_counters, lib_workers)                            \
	SCRIPT(queue, retire, lib_common, lib_workers)                                             \
	SCRIPT(queue, workers, lib_common, lib_workers)                                            \
	SCRIPT(queue, metrics, ROOM_LIBS)                                                          \
	SCRIPT(queue, disk, ROOM_LIBS)                                                             \
	SCRIPT(queue, stats, lib_common, lib_counters)                                             \
	SCRIPT(blobs, upload_begin, BLOB_LIBS)                                                     \
	SCRIPT(blobs, upload_renew, BLOB_LIBS)                                                     \
	SCRIPT(blobs, upload_end, BLOB_LIBS)                                                       \
	SCRIPT(blobs, blob_find, BLOB_LIBS)                                                        \
	SCRIPT(blobs, blob_delete, BLOB_LIBS)                                                      \
	SCRIPT(blobs, blob_checked, BLOB_LIBS)                                                     \
	SCRIPT(blobs, blob_collect, BLOB_LIBS)                                                     \
	SCRIPT(blobs, blob_name, lib_common)                                                       \
	SCRIPT(blobs, move_begin, BLOB_LIBS)                                                       \
	SCRIPT(blobs, move_end, BLOB_LIBS)                                                         \
	SCRIPT(blobs, problem_put, BLOB_LIBS)                                                      \
	SCRIPT(blobs, problem_delete, BLOB_LIBS)                                                   \
	SCRIPT(blobs, problem_get, lib_common, lib_holdings, lib_pins)                             \
	SCRIPT(blobs, problem_list, lib_common, lib_holdings, lib_pins)                            \
	SCRIPT(callbacks, callback_claim, CALLBACK_LIBS)                                           \
	SCRIPT(callbacks, callback_settle, CALLBACK_LIBS)                                          \
	SCRIPT(callbacks, callback_secret, lib_common)                                             \
	SCRIPT(accounts, usage, lib_common, lib_counters, STORAGE_LIBS)                            \
	SCRIPT(accounts, limits, lib_common)                                                       \
	SCRIPT(accounts, ratelimit, lib_common, lib_rate)                                          \
	SCRIPT(history, backlog_read, lib_common)                                                  \
	SCRIPT(history, backlog_acknowledge, lib_common, STORAGE_LIBS)

#define DEFINE_SCRIPT(folder, id, ...)                                                             \
	EMBED(id##_lua, "src/store/" #folder "/lua/" #id ".lua");                                  \
	struct store_script script_##id = { .name = #id, .parts = { __VA_ARGS__, id##_lua } };
EACH_SCRIPT(DEFINE_SCRIPT)

#define SCRIPT_ADDRESS(folder, id, ...) &script_##id,
const struct store_script *const store_scripts[] = { EACH_SCRIPT(SCRIPT_ADDRESS) NULL };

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
	struct disk_space disk = disk_space_of(settings, settings->redis_data_dir);
	if (disk.known) {
		store_arg_int(&args, disk.free_bytes);
		store_arg_int(&args, disk.reserve_bytes);
	} else {
		store_arg(&args, "");
		store_arg(&args, "");
	}
	return args;
}
