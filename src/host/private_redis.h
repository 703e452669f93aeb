/* The private Redis: durable, on a unix socket that only CEE_USER can use, without TCP. */
#pragma once

#include "base/error.h"
#include "config/settings.h"

/* The path of redis-server or valkey-server, which the caller frees. If NULL, `err` says why. */
char *private_redis_find(struct error *err);

/*
 * Gives up root and becomes the server, on the data in CEE_STATE_DIR/redis. Its log goes to cee's.
 * Returns only on failure.
 */
int private_redis_exec(const struct settings *settings, struct error *err);

/* Whether it answers, with its data loaded. */
bool private_redis_ready(const struct settings *settings);
