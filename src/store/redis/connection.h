/* One connection to a Redis server or a Sentinel, plain or under TLS. For the store's own use. */
#pragma once

#include "store/redis/address.h"
#include "store/redis/tls_session.h"
#include "store/redis/values.h"

struct redis_connection;

/*
 * Connects to the unix socket `path`, or if that is NULL to `endpoint`, and sets the timeout. With
 * `distrusts_links`, root refuses a `path` that is a link.
 */
int redis_connect(const char *path, bool distrusts_links, const struct endpoint *endpoint,
		  int64_t timeout_ms, struct redis_connection **out, struct error *err);
/* Makes the whole handshake within `timeout_ms`. The certificate must be for `peer`. */
int redis_start_tls(struct redis_connection *connection, SSL_CTX *context, const char *peer,
		    int64_t timeout_ms, struct error *err);
void redis_close(struct redis_connection **connection);
#define auto_redis CLEANUP(redis_close)

/* Sets how long a read or a write may make no progress before it fails. */
void redis_set_timeout(struct redis_connection *connection, int64_t timeout_ms);
/* Whether the server has hung up, or has sent something unasked. For between calls. */
bool redis_is_broken(struct redis_connection *connection);

/* Adds a command to `out`, in Redis's protocol. */
void redis_encode(struct buf *out, const struct store_args *args);
/* Sends `head`, then `tail`, so that large arguments need not be copied behind their command. */
int redis_send(struct redis_connection *connection, struct slice head, struct slice tail,
	       struct error *err);
/* An error reply is returned like any other. */
int redis_read(struct redis_connection *connection, redisReply **out, struct error *err);
/* Sends the words up to a NULL, and reads the reply. An error reply fails. `out` may be NULL. */
int redis_call(struct redis_connection *connection, const char *const words[], redisReply **out,
	       struct error *err);

/*
 * For an event loop; none of these waits. When the descriptor is readable, call redis_receive(),
 * which is -EAGAIN if nothing had come, and then redis_next_reply() until it gives NULL.
 */
int redis_fd(const struct redis_connection *connection);
int redis_receive(struct redis_connection *connection, struct error *err);
int redis_next_reply(struct redis_connection *connection, redisReply **out, struct error *err);
