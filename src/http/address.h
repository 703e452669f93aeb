/* Clients' addresses, as nginx reports them once it has applied TRUSTED_PROXIES. */
#pragma once

#include <netinet/in.h>

#include "base/buf.h"

/* IPv4 comes back mapped into IPv6. */
bool address_parse(struct slice text, struct in6_addr *out);
/* Loopback, or a unix socket. */
bool address_is_local(struct slice text);
/* Adds what counts as one client: an IPv4 address, or an IPv6 /64, which one host may hold. */
void address_print_client(struct buf *out, struct slice text);

/* Adds `text` with "..." for each word that may be an address, a host's name, a URL or a path. */
void address_print_masked(struct buf *out, struct slice text);
