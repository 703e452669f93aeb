#include "store/redis/store.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "store/redis/primary.h"

#define CALL_TIMEOUT_MS 3000
#define CONNECT_TIMEOUT_MS 1500
/* After a timeout, calls fail at once for this long, so that a hung Redis holds nobody up. */
#define FAIL_FAST_MS 1000
#define SENTINEL_CHECK_MS 2000

struct store {
	const struct settings *settings;
	struct primary primary;
	struct redis_connection *connection;
	int64_t next_sentinel_check_ms;
	int64_t fail_fast_until_ms;
};

/* Guards each script's `sha1`, which all stores share: a slot has two, on two threads. */
static pthread_mutex_t script_lock = PTHREAD_MUTEX_INITIALIZER;

int store_prepare(const struct settings *settings, struct error *err)
{
	CLEANUP(primary_free) struct primary primary;
	return primary_init(settings, &primary, err);
}

int store_open(const struct settings *settings, struct store **out, struct error *err)
{
	auto_store struct store *store = xcalloc(1, sizeof(*store));
	store->settings = settings;
	int r = primary_init(settings, &store->primary, err);
	if (r == 0)
		*out = TAKE_PTR(store);
	return r;
}

void store_close(struct store **store)
{
	if (!*store)
		return;
	redis_close(&(*store)->connection);
	primary_free(&(*store)->primary);
	free(TAKE_PTR(*store));
}

const struct settings *store_settings(const struct store *store)
{
	return store->settings;
}

const char *store_address(const struct store *store)
{
	return store->primary.address.display;
}

static int disconnect(struct store *store, int code, struct error *err)
{
	redis_close(&store->connection);
	if (code == -ETIMEDOUT)
		store->fail_fast_until_ms = clock_ms() + FAIL_FAST_MS;
	return error_wrap(err, code, "Redis at %s", store_address(store));
}

/* Whether Redis has closed the connection, or the Sentinels now name another primary. */
static bool connection_is_stale(struct store *store)
{
	if (redis_is_broken(store->connection))
		return true;
	if (!store->primary.address.master_name || clock_ms() < store->next_sentinel_check_ms)
		return false;
	store->next_sentinel_check_ms = clock_ms() + SENTINEL_CHECK_MS;
	return primary_has_moved(&store->primary);
}

static int ensure_connected(struct store *store, struct error *err)
{
	if (store->connection && !connection_is_stale(store))
		return 0;
	redis_close(&store->connection);
	if (clock_ms() < store->fail_fast_until_ms)
		return error_set(err, ETIMEDOUT, "Redis at %s: it did not answer in time",
				 store_address(store));
	int r = primary_connect(&store->primary, CONNECT_TIMEOUT_MS, &store->connection, err);
	if (r < 0)
		return disconnect(store, r, err);
	redis_set_timeout(store->connection, CALL_TIMEOUT_MS);
	store->next_sentinel_check_ms = clock_ms() + SENTINEL_CHECK_MS;
	return 0;
}

static int handle_error_reply(struct store *store, const char *message, struct error *err)
{
	error_format(err, "%s", message);
	if (strstr(message, "READONLY"))
		return disconnect(store, -EROFS, err);
	int code = EPROTO;
	if (strstr(message, "OOM command"))
		code = ENOSPC;
	else if (slice_starts_with(slice_of(message), "NOSCRIPT"))
		code = ENOEXEC;
	return error_wrap(err, code, "Redis at %s", store_address(store));
}

/* Sends `count` commands, which may block for `wait_ms` in all, and gives the last one's reply. */
static int send_and_read(struct store *store, struct slice head, struct slice tail, size_t count,
			 int64_t wait_ms, redisReply **out, struct error *err)
{
	if (wait_ms > 0)
		redis_set_timeout(store->connection, wait_ms + CALL_TIMEOUT_MS);
	int r = redis_send(store->connection, head, tail, err);
	if (r < 0)
		return disconnect(store, r, err);
	auto_reply redisReply *reply = NULL;
	do {
		store_reply_free(&reply);
		r = redis_read(store->connection, &reply, err);
		if (r < 0)
			return disconnect(store, r, err);
		if (count > 1 && reply->type == REDIS_REPLY_ERROR)
			return disconnect(store, error_set(err, EPROTO, "%s", reply->str), err);
	} while (--count > 0);
	if (wait_ms > 0)
		redis_set_timeout(store->connection, CALL_TIMEOUT_MS);
	if (reply->type == REDIS_REPLY_ERROR)
		return handle_error_reply(store, reply->str, err);
	if (out)
		*out = TAKE_PTR(reply);
	return 0;
}

int store_command(struct store *store, const struct store_args *args, redisReply **out,
		  struct error *err)
{
	int r = ensure_connected(store, err);
	if (r < 0)
		return r;
	auto_buf struct buf command = { 0 };
	redis_encode(&command, args);
	return send_and_read(store, buf_slice(&command), SLICE(""), 1, 0, out, err);
}

int store_get_strings(struct store *store, const struct store_args *args, struct strv *out,
		      struct error *err)
{
	auto_reply redisReply *reply = NULL;
	int r = store_command(store, args, &reply, err);
	reply_strings(reply, out);
	return r;
}

void script_source(const struct store_script *script, struct buf *out)
{
	for (size_t i = 0; i < STORE_SCRIPT_PARTS && script->parts[i]; i++)
		buf_add_slice(out, script->parts[i]());
}

static int load_script(struct store *store, struct store_script *script, struct error *err)
{
	auto_buf struct buf source = { 0 };
	script_source(script, &source);
	auto_args struct store_args args = { 0 };
	store_arg(&args, "SCRIPT");
	store_arg(&args, "LOAD");
	store_arg_slice(&args, buf_slice(&source));
	auto_reply redisReply *reply = NULL;
	int r = store_command(store, &args, &reply, err);
	if (r < 0)
		return r;
	pthread_mutex_lock(&script_lock);
	snprintf(script->sha1, sizeof(script->sha1), "%s", reply_text(reply));
	pthread_mutex_unlock(&script_lock);
	return 0;
}

/* Adds EVALSHA, up to its arguments. False if this process has yet to load the script. */
static bool encode_script(struct buf *out, const struct store_script *script,
			  const struct store_args *args)
{
	pthread_mutex_lock(&script_lock);
	bool loaded = script->sha1[0] != '\0';
	if (loaded)
		buf_printf(out, "*%zu\r\n$7\r\nEVALSHA\r\n$%zu\r\n%s\r\n$1\r\n0\r\n",
			   args->count + 3, strlen(script->sha1), script->sha1);
	pthread_mutex_unlock(&script_lock);
	return loaded;
}

static void encode_wait(struct buf *out, const struct strv *lists, int64_t wait_ms)
{
	auto_args struct store_args args = { 0 };
	store_arg(&args, "BLPOP");
	for (size_t i = 0; i < lists->count; i++)
		store_arg(&args, lists->items[i]);
	auto_free char *seconds =
		xasprintf("%d.%03d", (int)(wait_ms / 1000), (int)(wait_ms % 1000));
	store_arg(&args, seconds);
	redis_encode(out, &args);
}

/* -ENOEXEC if Redis does not have the script. */
static int try_script(struct store *store, const struct strv *lists, int64_t wait_ms,
		      const struct store_script *script, const struct store_args *args,
		      redisReply **out, struct error *err)
{
	auto_buf struct buf commands = { 0 };
	if (wait_ms > 0)
		encode_wait(&commands, lists, wait_ms);
	if (!encode_script(&commands, script, args))
		return error_set(err, ENOEXEC, "a script is not loaded");
	int r = ensure_connected(store, err);
	if (r < 0)
		return r;
	return send_and_read(store, buf_slice(&commands), buf_slice(&args->encoded),
			     wait_ms > 0 ? 2 : 1, wait_ms, out, err);
}

int store_run_after_wake(struct store *store, const struct strv *lists, int64_t wait_ms,
			 struct store_script *script, const struct store_args *args,
			 redisReply **out, struct error *err)
{
	int r = try_script(store, lists, wait_ms, script, args, out, err);
	if (r != -ENOEXEC)
		return r;
	r = load_script(store, script, err);
	return r < 0 ? r : try_script(store, NULL, 0, script, args, out, err);
}

int store_run(struct store *store, struct store_script *script, const struct store_args *args,
	      redisReply **out, struct error *err)
{
	return store_run_after_wake(store, NULL, 0, script, args, out, err);
}

bool store_replicated(struct store *store)
{
	int64_t replicas = store->settings->redis_min_replicas;
	if (replicas == 0)
		return true;
	/* WAIT covers only its own connection's writes, so on a new one it would always pass. */
	if (!store->connection)
		return false;
	auto_args struct store_args args = { 0 };
	store_arg(&args, "WAIT");
	store_arg_int(&args, replicas);
	store_arg_int(&args, STORE_REPLICA_WAIT_MS);
	auto_buf struct buf command = { 0 };
	redis_encode(&command, &args);
	auto_reply redisReply *reply = NULL;
	int r = send_and_read(store, buf_slice(&command), SLICE(""), 1, STORE_REPLICA_WAIT_MS,
			      &reply, NULL);
	return r == 0 && reply_int(reply) >= replicas;
}
