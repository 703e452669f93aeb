#include "callback/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/utf8.h"

#define HOST_NAME_BYTES "abcdefghijklmnopqrstuvwxyz0123456789._-"

/* A URL's host and port. Starts zeroed. */
struct endpoint {
	/* In lower case. An IPv6 address has brackets, and its shortest form. */
	char *host;
	/* NULL if none is written. */
	char *port;
	bool is_link_local;
};

static void endpoint_free(struct endpoint *endpoint)
{
	free(endpoint->host);
	free(endpoint->port);
}

#define auto_endpoint CLEANUP(endpoint_free)

void callback_url_free(struct callback_url *url)
{
	curl_url_cleanup(url->parsed);
	free(url->receiver);
	*url = (struct callback_url){ 0 };
}

static bool ipv4_is_link_local(const void *address)
{
	return memcmp(address, (const unsigned char[]){ 169, 254 }, 2) == 0;
}

static bool ipv6_is_link_local(const struct in6_addr *address)
{
	/* 64:ff9b::/96, which a NAT64 gateway turns into the IPv4 address at its end. */
	static const unsigned char nat64[12] = { 0x00, 0x64, 0xff, 0x9b };
	bool holds_ipv4 = IN6_IS_ADDR_V4MAPPED(address) || IN6_IS_ADDR_V4COMPAT(address) ||
			  memcmp(address, nat64, sizeof(nat64)) == 0;
	return holds_ipv4 ? ipv4_is_link_local(address->s6_addr + sizeof(nat64))
			  : IN6_IS_ADDR_LINKLOCAL(address);
}

bool address_is_link_local(const struct sockaddr *address)
{
	const struct sockaddr_in *ipv4 = (const void *)address;
	const struct sockaddr_in6 *ipv6 = (const void *)address;
	if (address->sa_family == AF_INET6)
		return ipv6_is_link_local(&ipv6->sin6_addr);
	return address->sa_family == AF_INET && ipv4_is_link_local(&ipv4->sin_addr);
}

/* A copy that the caller frees, or NULL if the URL has no such part. */
static char *part_of(CURLU *url, CURLUPart which, unsigned flags)
{
	char *part = NULL;
	char *copy = curl_url_get(url, which, &part, flags) == CURLUE_OK ? xstrdup(part) : NULL;
	curl_free(part);
	return copy;
}

static bool has_part(CURLU *url, CURLUPart which)
{
	auto_free char *part = part_of(url, which, 0);
	return part;
}

static bool read_ipv6_host(struct endpoint *endpoint)
{
	auto_free char *inner =
		slice_dup(slice_at(slice_of(endpoint->host), 1, strlen(endpoint->host) - 2));
	struct in6_addr address;
	char text[INET6_ADDRSTRLEN];
	if (inet_pton(AF_INET6, inner, &address) != 1 ||
	    !inet_ntop(AF_INET6, &address, text, sizeof(text)))
		return false;
	free(endpoint->host);
	endpoint->host = xasprintf("[%s]", text);
	endpoint->is_link_local = ipv6_is_link_local(&address);
	return true;
}

/* False if the host is no plain name or address. */
static bool read_endpoint(CURLU *url, unsigned port_flags, struct endpoint *out)
{
	out->host = part_of(url, CURLUPART_HOST, 0);
	out->port = part_of(url, CURLUPART_PORT, port_flags);
	if (!out->host || has_part(url, CURLUPART_ZONEID) || slice_is(slice_of(out->port), "0"))
		return false;
	if (*out->host == '[')
		return read_ipv6_host(out);
	for (char *at = out->host; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	struct in_addr address;
	out->is_link_local = inet_aton(out->host, &address) && ipv4_is_link_local(&address);
	return *out->host != '.' && !out->host[strspn(out->host, HOST_NAME_BYTES)];
}

static bool parse(const char *text, struct callback_url *out)
{
	out->parsed = curl_url();
	if (!out->parsed)
		abort();
	return curl_url_set(out->parsed, CURLUPART_URL, text, 0) == CURLUE_OK;
}

static bool read_entry(const char *entry, struct endpoint *out)
{
	bool is_bare_ipv6 = *entry != '[' && strchr(entry, ':') != strrchr(entry, ':');
	auto_free char *text = xasprintf(is_bare_ipv6 ? "http://[%s]" : "http://%s", entry);
	auto_callback_url struct callback_url url = { 0 };
	return !strpbrk(entry, "/@?#") && parse(text, &url) && read_endpoint(url.parsed, 0, out);
}

int callback_hosts_check(const struct strv *allowed_hosts, struct error *err)
{
	for (size_t i = 0; i < allowed_hosts->count; i++) {
		auto_endpoint struct endpoint entry = { 0 };
		/* Only the entry's place is given: a whole URL may have a token in it. */
		if (!read_entry(allowed_hosts->items[i], &entry))
			return error_set(
				err, EINVAL,
				"CALLBACK_ALLOWED_HOSTS: entry %zu is no host; write it as "
				"hooks.example.org or 10.0.0.7:8443, with no scheme, path or "
				"wildcard, and with commas between entries",
				i + 1);
	}
	return 0;
}

static struct slice without_last_dot(const char *host)
{
	struct slice name = slice_of(host);
	name.len -= slice_ends_with(name, ".");
	return name;
}

/*
 * The host as the list spells it, or NULL if it is not there. The caller frees it. That spelling is
 * the one to call, since with search domains a last dot can make a name another host's.
 */
static char *listed_host(const struct strv *allowed_hosts, const struct endpoint *wanted)
{
	for (size_t i = 0; i < allowed_hosts->count; i++) {
		auto_endpoint struct endpoint entry = { 0 };
		if (read_entry(allowed_hosts->items[i], &entry) &&
		    slice_equal(without_last_dot(entry.host), without_last_dot(wanted->host)) &&
		    (!entry.port || slice_is(slice_of(wanted->port), entry.port)))
			return TAKE_PTR(entry.host);
	}
	return NULL;
}

static int check_text(struct slice text, struct error *err)
{
	if (text.len > CALLBACK_MAX_URL_BYTES)
		return error_set(err, EINVAL, "is longer than %d bytes", CALLBACK_MAX_URL_BYTES);
	for (size_t i = 0; i < text.len; i++)
		if ((unsigned char)text.data[i] <= ' ' || (unsigned char)text.data[i] > '~')
			return error_set(err, EINVAL,
					 "has a space, a control character or one that is not "
					 "ASCII; percent-encode it");
	if (!slice_is_nocase(slice_at(text, 0, strlen("http://")), "http://") &&
	    !slice_is_nocase(slice_at(text, 0, strlen("https://")), "https://"))
		return error_set(err, EINVAL, "must start with http:// or https://");
	return 0;
}

int callback_url_parse(const struct strv *allowed_hosts, struct slice text,
		       struct callback_url *out, struct error *err)
{
	int r = check_text(text, err);
	if (r < 0)
		return r;
	auto_free char *terminated = slice_dup(text);
	auto_endpoint struct endpoint wanted = { 0 };
	if (!parse(terminated, out) || !read_endpoint(out->parsed, CURLU_DEFAULT_PORT, &wanted))
		return error_set(err, EINVAL, "is not a URL with a valid host and port");
	if (has_part(out->parsed, CURLUPART_USER) || has_part(out->parsed, CURLUPART_PASSWORD))
		return error_set(err, EINVAL, "must not hold a user name or a password");
	if (wanted.is_link_local)
		return error_set(err, EACCES, "names a link-local address, which is never called");
	auto_free char *host = listed_host(allowed_hosts, &wanted);
	if (!host || curl_url_set(out->parsed, CURLUPART_HOST, host, 0) != CURLUE_OK)
		return error_set(err, EACCES,
				 "names %s:%s, which the operator has not listed in "
				 "CALLBACK_ALLOWED_HOSTS",
				 utf8_excerpt(slice_of(wanted.host)).text, wanted.port);
	out->receiver = xasprintf("%s:%s", host, wanted.port);
	return 0;
}

int callback_url_accept(const struct settings *settings, struct slice text,
			const struct callback_form *form, struct job_callback *out,
			struct error *err)
{
	text = slice_trim(text);
	if (!text.len)
		return 0;
	auto_callback_url struct callback_url url = { 0 };
	int r = callback_url_parse(&settings->callback_allowed_hosts, text, &url, err);
	if (r == 0)
		*out = (struct job_callback){ slice_dup(text), TAKE_PTR(url.receiver), form };
	return r;
}
