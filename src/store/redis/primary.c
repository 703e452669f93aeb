#include "store/redis/primary.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define SENTINEL_TIMEOUT_MS 500

/* Connects to the unix socket `path`, or if that is NULL to `endpoint`. */
static int open_connection(const char *path, const struct endpoint *endpoint, int64_t timeout_ms,
			   redisContext **out, struct error *err)
{
	struct timeval timeout = { timeout_ms / 1000, timeout_ms % 1000 * 1000 };
	errno = 0;
	auto_redis redisContext *connection =
		path ? redisConnectUnixWithTimeout(path, timeout)
		     : redisConnectWithTimeout(endpoint->host, endpoint->port, timeout);
	if (!connection || connection->err)
		return error_set(err, errno == ETIMEDOUT ? ETIMEDOUT : ENOTCONN,
				 "cannot connect: %s",
				 connection ? connection->errstr : "out of memory");
	if (fcntl(connection->fd, F_SETFD, FD_CLOEXEC) < 0)
		return error_errno(err, "cannot set up the connection");
	redis_set_timeout(connection, timeout_ms);
	*out = TAKE_PTR(connection);
	return 0;
}

static int log_in(redisContext *connection, const char *user, const char *password,
		  struct error *err)
{
	if (user)
		return redis_call(connection,
				  (const char *[]){ "AUTH", user, password ? password : "", NULL },
				  NULL, err);
	if (password)
		return redis_call(connection, (const char *[]){ "AUTH", password, NULL }, NULL,
				  err);
	return 0;
}

static int ask_sentinel(const struct redis_address *address, const struct endpoint *sentinel,
			struct endpoint *out, struct error *err)
{
	auto_redis redisContext *connection = NULL;
	int r = open_connection(NULL, sentinel, SENTINEL_TIMEOUT_MS, &connection, err);
	if (r < 0)
		return r;
	r = log_in(connection, address->sentinel_user, address->sentinel_password, err);
	if (r < 0)
		return r;
	auto_reply redisReply *reply = NULL;
	const char *question[] = { "SENTINEL", "get-master-addr-by-name", address->master_name,
				   NULL };
	r = redis_call(connection, question, &reply, err);
	if (r < 0)
		return r;
	if (reply_count(reply) != 2)
		return error_set(err, ENOTCONN, "it knows no primary of that name");
	snprintf(out->host, sizeof(out->host), "%s", reply_text(reply_at(reply, 0)));
	out->port = (int)reply_int(reply_at(reply, 1));
	return 0;
}

static void move_first_sentinel_last(struct redis_address *address)
{
	struct endpoint first = address->endpoints[0];
	size_t last = address->endpoint_count - 1;
	memmove(address->endpoints, address->endpoints + 1, last * sizeof(first));
	address->endpoints[last] = first;
}

static int ask_sentinels(struct redis_address *address, struct endpoint *out, struct error *err)
{
	int r = -ENOTCONN;
	for (size_t i = 0; i < address->endpoint_count; i++) {
		r = ask_sentinel(address, &address->endpoints[0], out, err);
		if (r == 0)
			return 0;
		move_first_sentinel_last(address);
	}
	return error_wrap(err, r, "no Sentinel names the primary");
}

static int check_role(redisContext *connection, struct error *err)
{
	auto_reply redisReply *reply = NULL;
	int r = redis_call(connection, (const char *[]){ "ROLE", NULL }, &reply, err);
	if (r < 0)
		return r;
	if (!slice_is(reply_slice(reply_at(reply, 0)), "master"))
		return error_set(err, ENOTCONN, "a failover is under way");
	return 0;
}

static int select_database(redisContext *connection, int64_t database, struct error *err)
{
	char number[24];
	snprintf(number, sizeof(number), "%" PRId64, database);
	return redis_call(connection, (const char *[]){ "SELECT", number, NULL }, NULL, err);
}

static int check_format(redisContext *connection, struct error *err)
{
	auto_reply redisReply *reply = NULL;
	int r = redis_call(connection, (const char *[]){ "GET", "cee:format", NULL }, &reply, err);
	if (r < 0)
		return r;
	if (reply->type == REDIS_REPLY_NIL)
		return redis_call(connection,
				  (const char *[]){ "SETNX", "cee:format", STORE_FORMAT, NULL },
				  NULL, err);
	if (!slice_is(reply_slice(reply), STORE_FORMAT))
		return error_set(
			err, EPROTO,
			"its data has format %.16s, and this version of cee reads format %s",
			reply_text(reply), STORE_FORMAT);
	return 0;
}

static int connect_to(const struct redis_address *address, const struct endpoint *primary,
		      int64_t timeout_ms, redisContext **out, struct error *err)
{
	auto_redis redisContext *connection = NULL;
	int r = open_connection(address->socket_path, primary, timeout_ms, &connection, err);
	if (r == 0)
		r = log_in(connection, address->user, address->password, err);
	if (r == 0 && address->master_name)
		r = check_role(connection, err);
	if (r == 0 && address->database != 0)
		r = select_database(connection, address->database, err);
	if (r == 0)
		r = check_format(connection, err);
	if (r == 0)
		*out = TAKE_PTR(connection);
	return r;
}

int primary_connect(struct redis_address *address, int64_t timeout_ms, redisContext **out,
		    struct endpoint *primary, struct error *err)
{
	*primary = address->endpoints[0];
	if (!address->master_name)
		return connect_to(address, primary, timeout_ms, out, err);
	int r = ask_sentinels(address, primary, err);
	if (r < 0)
		return r;
	r = connect_to(address, primary, timeout_ms, out, err);
	/* The Sentinel may have named a former primary, so ask another one next time. */
	if (r < 0)
		move_first_sentinel_last(address);
	return r;
}

bool primary_has_moved(struct redis_address *address, const struct endpoint *primary)
{
	struct endpoint named = { 0 };
	if (!address->master_name)
		return false;
	/* Ask only one Sentinel: a request is waiting, and its connection is most likely fine. */
	int r = ask_sentinel(address, &address->endpoints[0], &named, NULL);
	if (r < 0)
		move_first_sentinel_last(address);
	return r == 0 && (named.port != primary->port || strcmp(named.host, primary->host) != 0);
}
