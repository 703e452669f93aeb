/* Sending to and reading from one open connection. For the store's own use. */
#pragma once

#include "base/error.h"
#include "store/redis/values.h"

void redis_close(redisContext **connection);
#define auto_redis CLEANUP(redis_close)

/* Sets how long a read or a write may make no progress before it fails. */
void redis_set_timeout(redisContext *connection, int64_t timeout_ms);
/* Whether anything is there to read. Between calls, that means that the server has hung up. */
bool redis_readable(const redisContext *connection);

/* Adds a command to `out`, in Redis's protocol. */
void redis_encode(struct buf *out, const struct store_args *args);
/* Sends `head`, then `tail`, so that large arguments need not be copied behind their command. */
int redis_send(redisContext *connection, struct slice head, struct slice tail, struct error *err);
/* An error reply is returned like any other. */
int redis_read(redisContext *connection, redisReply **out, struct error *err);
/* Sends the words up to a NULL, and reads the reply. An error reply fails. `out` may be NULL. */
int redis_call(redisContext *connection, const char *const words[], redisReply **out,
	       struct error *err);
