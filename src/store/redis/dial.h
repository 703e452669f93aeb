/* Making a connection to the primary, ready for use. For the store's own use. */
#pragma once

#include "store/redis/address.h"
#include "store/redis/wire.h"

/*
 * Asks the Sentinels if there are any, connects, logs in, selects the database and checks the
 * data's format. Each step has `timeout_ms`. `primary` is where that led, unless to a unix socket.
 */
int dial_primary(struct redis_address *address, int64_t timeout_ms, redisContext **out,
		 struct endpoint *primary, struct error *err);

/* Whether the Sentinels now name another primary. False if there are none, or none answers. */
bool dial_primary_moved(struct redis_address *address, const struct endpoint *primary);
