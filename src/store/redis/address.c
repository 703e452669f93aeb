#include "store/redis/address.h"

#include <ctype.h>
#include <string.h>
#include <sys/un.h>

#define REDIS_PORT 6379
#define SENTINEL_PORT 26379

static int set_decoded(char **field, struct slice text, struct error *err)
{
	auto_buf struct buf plain = { 0 };
	for (size_t i = 0; i < text.len; i++) {
		char byte = text.data[i];
		if (byte == '%') {
			if (text.len - i < 3 || !isxdigit((unsigned char)text.data[i + 1]) ||
			    !isxdigit((unsigned char)text.data[i + 2]))
				return error_set(err, EINVAL,
						 "a literal %% must be written as %%25");
			const char hex[] = { text.data[i + 1], text.data[i + 2], '\0' };
			byte = (char)strtol(hex, NULL, 16);
			i += 2;
		}
		if (byte == '\0')
			return error_set(err, EINVAL, "it holds a NUL");
		buf_add_byte(&plain, byte);
	}
	free(*field);
	*field = plain.len > 0 ? buf_take(&plain) : NULL;
	return 0;
}

/* Takes USER:PASSWORD@ off the front of `rest`. It ends at the last @ before the path. */
static int parse_account(struct slice *rest, struct redis_address *out, struct error *err)
{
	struct slice copy = *rest;
	struct slice authority = { 0 };
	slice_split(&copy, '/', &authority);
	const char *at = authority.len > 0 ? memrchr(authority.data, '@', authority.len) : NULL;
	if (!at)
		return 0;
	struct slice password = slice_at(authority, 0, (size_t)(at - authority.data));
	slice_skip(rest, password.len + 1);
	struct slice user = { 0 };
	if (slice_contains(password, ':'))
		slice_split(&password, ':', &user);
	int r = set_decoded(&out->user, user, err);
	return r < 0 ? r : set_decoded(&out->password, password, err);
}

static int parse_endpoint(struct slice text, int port, struct endpoint *out, struct error *err)
{
	struct slice host = { 0 };
	if (slice_consume(&text, "[")) {
		bool closed = slice_contains(text, ']');
		slice_split(&text, ']', &host);
		if (!closed || (text.len > 0 && !slice_consume(&text, ":")))
			return error_set(err, EINVAL, "an IPv6 address is written as [::1]:6379");
	} else {
		slice_split(&text, ':', &host);
	}
	if (host.len == 0 || host.len >= sizeof(out->host))
		return error_set(err, EINVAL, "the host is missing or too long");
	for (size_t i = 0; i < host.len; i++)
		if (!isgraph((unsigned char)host.data[i]))
			return error_set(err, EINVAL,
					 "the host holds a space or a strange character");
	int64_t number = port;
	if (text.len > 0 && slice_to_int(text, 1, 65535, &number) < 0)
		return error_set(err, EINVAL,
				 "the port is no number from 1 to 65535 (in a password, write / as "
				 "%%2F and ? as %%3F)");
	memcpy(out->host, host.data, host.len);
	out->host[host.len] = '\0';
	out->port = (int)number;
	return 0;
}

static int parse_database(struct slice text, struct redis_address *out, struct error *err)
{
	if (text.len > 0 && slice_to_int(text, 0, INT32_MAX, &out->database) < 0)
		return error_set(err, EINVAL, "the database is no number");
	return 0;
}

static int parse_servers(struct slice rest, bool sentinel, struct redis_address *out,
			 struct error *err)
{
	struct slice hosts = { 0 };
	struct slice piece = { 0 };
	slice_split(&rest, '/', &hosts);
	while (slice_split(&hosts, ',', &piece)) {
		if (!sentinel && out->endpoint_count == 1)
			return error_set(
				err, EINVAL,
				"only redis+sentinel:// and rediss+sentinel:// take several hosts");
		if (out->endpoint_count == ADDRESS_MAX_SENTINELS)
			return error_set(err, EINVAL, "it names more than %d Sentinels",
					 ADDRESS_MAX_SENTINELS);
		int r = parse_endpoint(slice_trim(piece), sentinel ? SENTINEL_PORT : REDIS_PORT,
				       &out->endpoints[out->endpoint_count++], err);
		if (r < 0)
			return r;
	}
	if (out->endpoint_count == 0)
		return error_set(err, EINVAL, "the host is missing");
	if (sentinel) {
		struct slice name = { 0 };
		slice_split(&rest, '/', &name);
		int r = set_decoded(&out->master_name, name, err);
		if (r < 0)
			return r;
		if (!out->master_name)
			return error_set(err, EINVAL,
					 "the primary's name must follow the Sentinels");
	}
	return parse_database(rest, out, err);
}

static int parse_socket(struct slice path, struct redis_address *out, struct error *err)
{
	if (!slice_starts_with(path, "/"))
		return error_set(err, EINVAL, "a socket is written as unix:///absolute/path");
	if (path.len >= sizeof(((struct sockaddr_un *)NULL)->sun_path))
		return error_set(err, EINVAL, "the socket's path is longer than 107 bytes");
	/* No percent-decoding: the private Redis's URL is made from a path without encoding it. */
	out->socket_path = slice_dup(path);
	return 0;
}

/* URLs that were written for redis-py have such options. Those that cee always obeys may stay. */
static int parse_tls_option(struct slice name, struct slice value,
			    const struct redis_address *address, struct error *err)
{
	if (!address->tls)
		return error_set(err, EINVAL, "ssl_ options need rediss://");
	if (!slice_is(name, "ssl_cert_reqs") && !slice_is(name, "ssl_check_hostname"))
		return error_set(err, EINVAL,
				 "in place of ssl_ options, set REDIS_TLS_CA_FILE, "
				 "REDIS_TLS_CERT_FILE and REDIS_TLS_KEY_FILE");
	if (!slice_is_nocase(value, "required") && !slice_is_nocase(value, "CERT_REQUIRED") &&
	    !slice_is_nocase(value, "true"))
		return error_set(
			err, EINVAL,
			"the server's certificate is always verified; set REDIS_TLS_CA_FILE "
			"to trust it, and REDIS_TLS_SERVER_NAME if it has another name");
	return 0;
}

static int parse_option(struct slice value, struct redis_address *out, struct error *err)
{
	struct slice name = { 0 };
	slice_split(&value, '=', &name);
	if (slice_is(name, "db"))
		return parse_database(value, out, err);
	if (slice_is(name, "username"))
		return set_decoded(&out->user, value, err);
	if (slice_is(name, "password"))
		return set_decoded(&out->password, value, err);
	if (slice_is(name, "sentinel_username"))
		return set_decoded(&out->sentinel_user, value, err);
	if (slice_is(name, "sentinel_password"))
		return set_decoded(&out->sentinel_password, value, err);
	if (slice_starts_with(name, "ssl_"))
		return parse_tls_option(name, value, out, err);
	return error_set(err, EINVAL,
			 "the only options are db, username, password, sentinel_username and "
			 "sentinel_password");
}

void endpoint_print(struct buf *out, const struct endpoint *endpoint)
{
	bool ipv6 = strchr(endpoint->host, ':') != NULL;
	buf_printf(out, "%s%s%s:%d", ipv6 ? "[" : "", endpoint->host, ipv6 ? "]" : "",
		   endpoint->port);
}

static char *display_text(const struct redis_address *address)
{
	struct buf text = { 0 };
	if (address->socket_path)
		buf_add_text(&text, address->socket_path);
	if (address->master_name)
		buf_printf(&text, "%s by way of ", address->master_name);
	for (size_t i = 0; i < address->endpoint_count; i++) {
		buf_add_text(&text, i > 0 ? "," : "");
		endpoint_print(&text, &address->endpoints[i]);
	}
	return buf_take(&text);
}

static const struct scheme {
	const char *prefix;
	bool socket, sentinel, tls;
} schemes[] = {
	{ "redis://" },
	{ "rediss://", .tls = true },
	{ "redis+sentinel://", .sentinel = true },
	{ "rediss+sentinel://", .sentinel = true, .tls = true },
	{ "unix://", .socket = true },
	{ "redis+unix://", .socket = true },
};

/* Takes the scheme off the front of `url`. A bare path or host needs none. */
static int parse_scheme(struct slice *url, struct scheme *out, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(schemes); i++) {
		if (slice_consume(url, schemes[i].prefix)) {
			*out = schemes[i];
			return 0;
		}
	}
	*out = (struct scheme){ "", .socket = slice_starts_with(*url, "/") };
	if (!out->socket && url->len > 0 && memmem(url->data, url->len, "://", 3))
		return error_set(err, EINVAL,
				 "it must start with redis://, rediss://, unix://, "
				 "redis+sentinel:// or rediss+sentinel://");
	return 0;
}

static int parse(struct slice url, struct redis_address *out, struct error *err)
{
	struct scheme scheme;
	int r = parse_scheme(&url, &scheme, err);
	if (r < 0)
		return r;
	out->tls = scheme.tls;

	struct slice rest = { 0 };
	slice_split(&url, '?', &rest);
	r = parse_account(&rest, out, err);
	if (r < 0)
		return r;
	r = scheme.socket ? parse_socket(rest, out, err)
			  : parse_servers(rest, scheme.sentinel, out, err);
	struct slice option = { 0 };
	while (r == 0 && slice_split(&url, '&', &option))
		r = parse_option(option, out, err);
	return r;
}

int redis_address_parse(struct slice url, struct redis_address *out, struct error *err)
{
	*out = (struct redis_address){ 0 };
	int r = parse(slice_trim(url), out, err);
	if (r < 0)
		return error_wrap(err, r, "REDIS_URL");
	out->display = display_text(out);
	return 0;
}

void redis_address_free(struct redis_address *address)
{
	free(address->socket_path);
	free(address->master_name);
	free(address->user);
	free(address->password);
	free(address->sentinel_user);
	free(address->sentinel_password);
	free(address->display);
	*address = (struct redis_address){ 0 };
}
