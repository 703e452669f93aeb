/* Finding the primary Redis server, and connecting to it. For the store's own use. */
#pragma once

#include "config/settings.h"
#include "store/redis/connection.h"

/* The version of what is kept in Redis. A connection to data of another version fails. */
#define STORE_FORMAT "1"

struct primary {
	struct redis_address address;
	/* The private Redis's socket lies in a folder where CEE_USER can plant a link. */
	bool distrusts_links;
	/* NULL unless the address asks for TLS. */
	SSL_CTX *tls;
	/* REDIS_TLS_SERVER_NAME. */
	const char *server_name;
	/* Where the last connection went. Meaningless for a unix socket. */
	struct endpoint endpoint;
	/* To the first Sentinel. It stays open, or each question would cost a handshake. */
	struct redis_connection *sentinel;
};

/* Does not connect yet. -EINVAL for a bad setting. Free `out` whatever the outcome. */
int primary_init(const struct settings *settings, struct primary *out, struct error *err);
void primary_free(struct primary *primary);

/*
 * Asks the Sentinels if there are any, connects, logs in, selects the database and checks the
 * data's format. Each step has `timeout_ms`.
 */
int primary_connect(struct primary *primary, int64_t timeout_ms, struct redis_connection **out,
		    struct error *err);

/* Whether the Sentinels now name another primary. False if there are none, or none answers. */
bool primary_has_moved(struct primary *primary);
