/* Finding the primary Redis server, and connecting to it. For the store's own use. */
#pragma once

#include "store/redis/address.h"
#include "store/redis/connection.h"

/* The version of what is kept in Redis. A connection to data of another version fails. */
#define STORE_FORMAT "1"

/*
 * Asks the Sentinels if there are any, connects, logs in, selects the database and checks the
 * data's format. Each step has `timeout_ms`. `primary` gets the host and port that it connected
 * to, and is meaningless for a unix socket.
 */
int primary_connect(struct redis_address *address, int64_t timeout_ms, redisContext **out,
		    struct endpoint *primary, struct error *err);

/* Whether the Sentinels now name another primary. False if there are none, or none answers. */
bool primary_has_moved(struct redis_address *address, const struct endpoint *primary);
