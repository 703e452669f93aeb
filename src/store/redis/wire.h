/* Sending to and reading from one open connection. For the store's own use. */
#pragma once

#include "store/redis/store.h"

void wire_close(redisContext **connection);
#define auto_wire CLEANUP(wire_close)

/* How long a read or a write may make no progress. */
void wire_set_timeout(redisContext *connection, int64_t timeout_ms);
/* Whether anything is there to read. Between calls, that means that the server has hung up. */
bool wire_readable(const redisContext *connection);

/* Adds a command as it is sent. */
void wire_encode(struct buf *out, const struct store_args *args);
int wire_send(redisContext *connection, struct slice bytes, struct error *err);
/* An error reply is returned like any other. */
int wire_read(redisContext *connection, redisReply **out, struct error *err);
/* Sends the words up to a NULL, and reads the reply. An error reply fails. `out` may be NULL. */
int wire_call(redisContext *connection, const char *const words[], redisReply **out,
	      struct error *err);
