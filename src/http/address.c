#include "http/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "base/alloc.h"

#define MAPPED_IPV4_AT 12
#define IPV6_NETWORK_BYTES 8

bool address_parse(struct slice text, struct in6_addr *out)
{
	auto_free char *ipv6 =
		xasprintf("%s%.*s", slice_contains(text, ':') ? "" : "::ffff:", SLICE_ARGS(text));
	return (slice_contains(text, ':') || slice_contains(text, '.')) &&
	       inet_pton(AF_INET6, ipv6, out) == 1;
}

bool address_is_local(struct slice text)
{
	struct in6_addr address;
	if (!address_parse(text, &address))
		return slice_starts_with(text, "unix:");
	return IN6_IS_ADDR_LOOPBACK(&address) ||
	       (IN6_IS_ADDR_V4MAPPED(&address) &&
		address.s6_addr[MAPPED_IPV4_AT] == IN_LOOPBACKNET);
}

void address_print_client(struct buf *out, struct slice text)
{
	struct in6_addr address;
	char printed[INET6_ADDRSTRLEN];
	if (!address_parse(text, &address)) {
		buf_add_slice(out, text);
		return;
	}
	if (!IN6_IS_ADDR_V4MAPPED(&address))
		memset(address.s6_addr + IPV6_NETWORK_BYTES, 0,
		       sizeof(address) - IPV6_NETWORK_BYTES);
	buf_add_text(out, inet_ntop(AF_INET6, &address, printed, sizeof(printed)));
}
