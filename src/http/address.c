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

static bool may_be_address(struct slice word)
{
	size_t dots = 0;
	bool only_digits = true;
	for (size_t i = 0; i < word.len; i++) {
		char byte = word.data[i];
		if (byte == '/' || byte == ':' || byte == '@')
			return true;
		dots += byte == '.';
		only_digits &= byte == '.' || (byte >= '0' && byte <= '9');
	}
	/* A number may have one. */
	return dots > (only_digits ? 1 : 0);
}

void address_print_masked(struct buf *out, struct slice text)
{
	struct slice word;
	for (bool first = true; slice_split(&text, ' ', &word); first = false) {
		size_t len = word.len;
		while (len && strchr(".,:;)", word.data[len - 1]))
			len--;
		if (!first)
			buf_add_byte(out, ' ');
		if (may_be_address(slice_at(word, 0, len))) {
			buf_add_text(out, "...");
			slice_skip(&word, len);
		}
		buf_add_slice(out, word);
	}
}
