/* Where Redis is: the forms of REDIS_URL. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define ADDRESS_MAX_SENTINELS 16

struct endpoint {
	char host[256];
	int port;
};

/* Adds HOST:PORT, with an IPv6 address in brackets. */
void endpoint_print(struct buf *out, const struct endpoint *endpoint);

/* A string is NULL where the URL has no such part. */
struct redis_address {
	char *socket_path;
	/* The server, or with `master_name` the Sentinels to ask for it. */
	struct endpoint endpoints[ADDRESS_MAX_SENTINELS];
	size_t endpoint_count;
	char *master_name;
	char *user;
	char *password;
	char *sentinel_user;
	char *sentinel_password;
	int64_t database;
	/* For the servers and the Sentinels alike. */
	bool tls;
	/* The address for messages, without any password. */
	char *display;
};

/*
 * Takes these forms, where ACCOUNT is [USER]:PASSWORD@ or PASSWORD@ and may be left out:
 *   [redis://]ACCOUNT HOST[:PORT][/DB]
 *   unix://ACCOUNT /PATH[?db=DB]
 *   redis+sentinel://ACCOUNT HOST[:PORT],.../NAME[/DB][?sentinel_password=...]
 * rediss:// and rediss+sentinel:// are the same over TLS.
 * The error never quotes the URL. Free the address whatever the outcome.
 */
int redis_address_parse(struct slice url, struct redis_address *out, struct error *err);
void redis_address_free(struct redis_address *address);
