#include "store/redis/primary.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "store/redis/tls_context.h"

#define SENTINEL_TIMEOUT_MS 500

int primary_init(const struct settings *settings, struct primary *out, struct error *err)
{
	*out = (struct primary){ .server_name = settings->redis_tls_server_name,
				 .distrusts_links = settings->redis_private };
	int r = redis_address_parse(slice_of(settings->redis_url), &out->address, err);
	if (r < 0)
		return r;
	return out->address.tls ? tls_context_get(settings, &out->tls, err)
				: tls_context_check_unwanted(settings, err);
}

void primary_free(struct primary *primary)
{
	redis_close(&primary->sentinel);
	redis_address_free(&primary->address);
}

static int open_connection(const struct primary *primary, const struct endpoint *endpoint,
			   int64_t timeout_ms, struct redis_connection **out, struct error *err)
{
	auto_redis struct redis_connection *connection = NULL;
	int r = redis_connect(primary->address.socket_path, primary->distrusts_links, endpoint,
			      timeout_ms, &connection, err);
	const char *peer = *primary->server_name ? primary->server_name : endpoint->host;
	if (r == 0 && primary->tls)
		r = redis_start_tls(connection, primary->tls, peer, timeout_ms, err);
	if (r == 0)
		*out = TAKE_PTR(connection);
	return r;
}

static int log_in(struct redis_connection *connection, const char *user, const char *password,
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

static int connect_to_sentinel(struct primary *primary, struct error *err)
{
	if (primary->sentinel && !redis_is_broken(primary->sentinel))
		return 0;
	redis_close(&primary->sentinel);
	const struct redis_address *address = &primary->address;
	int r = open_connection(primary, &address->endpoints[0], SENTINEL_TIMEOUT_MS,
				&primary->sentinel, err);
	if (r < 0)
		return r;
	return log_in(primary->sentinel, address->sentinel_user, address->sentinel_password, err);
}

/* After a failure, call move_first_sentinel_last(). */
static int ask_first_sentinel(struct primary *primary, struct endpoint *out, struct error *err)
{
	int r = connect_to_sentinel(primary, err);
	if (r < 0)
		return r;
	auto_reply redisReply *reply = NULL;
	const char *question[] = { "SENTINEL", "get-master-addr-by-name",
				   primary->address.master_name, NULL };
	r = redis_call(primary->sentinel, question, &reply, err);
	if (r < 0)
		return r;
	if (reply_count(reply) != 2)
		return error_set(err, ENOTCONN, "it knows no primary of that name");
	snprintf(out->host, sizeof(out->host), "%s", reply_text(reply_at(reply, 0)));
	out->port = (int)reply_int(reply_at(reply, 1));
	return 0;
}

static void move_first_sentinel_last(struct primary *primary)
{
	redis_close(&primary->sentinel);
	struct redis_address *address = &primary->address;
	struct endpoint first = address->endpoints[0];
	size_t last = address->endpoint_count - 1;
	memmove(address->endpoints, address->endpoints + 1, last * sizeof(first));
	address->endpoints[last] = first;
}

/* The error has each Sentinel's cause, so that one that is down hides no fault of the others. */
static int ask_sentinels(struct primary *primary, struct error *err)
{
	auto_buf struct buf causes = { 0 };
	int r = -ENOTCONN;
	for (size_t i = 0; i < primary->address.endpoint_count; i++) {
		struct error cause;
		r = ask_first_sentinel(primary, &primary->endpoint, &cause);
		if (r == 0)
			return 0;
		buf_add_text(&causes, i > 0 ? ". " : "");
		endpoint_print(&causes, &primary->address.endpoints[0]);
		buf_printf(&causes, ": %s", cause.message);
		move_first_sentinel_last(primary);
	}
	return error_set(err, r, "no Sentinel names the primary: %s", buf_text(&causes));
}

static int check_role(struct redis_connection *connection, struct error *err)
{
	auto_reply redisReply *reply = NULL;
	int r = redis_call(connection, (const char *[]){ "ROLE", NULL }, &reply, err);
	if (r < 0)
		return r;
	if (!slice_is(reply_slice(reply_at(reply, 0)), "master"))
		return error_set(err, ENOTCONN, "a failover is under way");
	return 0;
}

static int select_database(struct redis_connection *connection, int64_t database, struct error *err)
{
	char number[24];
	snprintf(number, sizeof(number), "%" PRId64, database);
	return redis_call(connection, (const char *[]){ "SELECT", number, NULL }, NULL, err);
}

static int check_format(struct redis_connection *connection, struct error *err)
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

static int connect_to_server(const struct primary *primary, int64_t timeout_ms,
			     struct redis_connection **out, struct error *err)
{
	const struct redis_address *address = &primary->address;
	auto_redis struct redis_connection *connection = NULL;
	int r = open_connection(primary, &primary->endpoint, timeout_ms, &connection, err);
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

int primary_connect(struct primary *primary, int64_t timeout_ms, struct redis_connection **out,
		    struct error *err)
{
	primary->endpoint = primary->address.endpoints[0];
	if (!primary->address.master_name)
		return connect_to_server(primary, timeout_ms, out, err);
	int r = ask_sentinels(primary, err);
	if (r < 0)
		return r;
	r = connect_to_server(primary, timeout_ms, out, err);
	if (r == 0)
		return 0;
	/* The Sentinel may have named a former primary, so ask another one next time. */
	move_first_sentinel_last(primary);
	auto_buf struct buf named = { 0 };
	endpoint_print(&named, &primary->endpoint);
	return error_wrap(err, r, "the primary %s", buf_text(&named));
}

bool primary_has_moved(struct primary *primary)
{
	struct endpoint named = { 0 };
	if (!primary->address.master_name)
		return false;
	/* Ask only one Sentinel: a request is waiting, and its connection is most likely fine. */
	if (ask_first_sentinel(primary, &named, NULL) < 0) {
		move_first_sentinel_last(primary);
		return false;
	}
	return named.port != primary->endpoint.port ||
	       strcmp(named.host, primary->endpoint.host) != 0;
}
