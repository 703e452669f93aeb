#include "http/origin.h"

#include <string.h>

#include "base/utf8.h"
#include "http/address.h"

#define PREFLIGHT_CACHE_SECONDS 600

static struct slice without_suffix(struct slice text, const char *suffix)
{
	return slice_ends_with(text, suffix) ? slice_at(text, 0, text.len - strlen(suffix)) : text;
}

static bool is_allowed(struct slice origin, const struct strv *allowed)
{
	for (size_t i = 0; origin.len && i < allowed->count; i++) {
		struct slice entry = without_suffix(slice_of(allowed->items[i]), "/");
		if (slice_is(entry, "*") || slice_equal_nocase(entry, origin))
			return true;
	}
	return false;
}

/* No page can set either header. Sec-Fetch-Site is right even if a proxy has rewritten Host. */
static bool is_foreign(const struct exchange *exchange, struct slice origin)
{
	struct slice site = exchange_param(exchange, "HTTP_SEC_FETCH_SITE");
	if (site.len)
		return !slice_is(site, "same-origin") && !slice_is(site, "none");
	if (!origin.len)
		return false;
	if (!slice_consume(&origin, "http://") && !slice_consume(&origin, "https://"))
		return true;
	return !slice_equal_nocase(origin, exchange_param(exchange, "HTTP_HOST"));
}

/* A page can do no harm with a key that it has been given. */
static bool admits_any_origin(const struct exchange *exchange)
{
	return exchange->served->front_end->admits_any_origin &&
	       exchange_param(exchange, "HTTP_ORIGIN").len &&
	       keyring_has_keys(exchange->api->keyring);
}

bool origin_admit(struct exchange *exchange, bool is_read)
{
	const struct strv *allowed = &exchange->api->settings->cors_allowed_origins;
	struct slice origin = exchange_param(exchange, "HTTP_ORIGIN");
	if (allowed->count)
		exchange_header(exchange, "Vary: Origin");
	bool admits_any = admits_any_origin(exchange);
	if (admits_any || is_allowed(origin, allowed)) {
		struct slice granted =
			admits_any || strv_contains(allowed, "*") ? SLICE("*") : origin;
		exchange_header(exchange, "Access-Control-Allow-Origin: %.*s", SLICE_ARGS(granted));
		exchange_header(exchange,
				"Access-Control-Expose-Headers: Location, Retry-After, "
				"RateLimit-Limit, RateLimit-Remaining, RateLimit-Reset, "
				"Idempotency-Replayed, History-Unavailable, Input-Length");
		return true;
	}
	if (is_read || !is_foreign(exchange, origin))
		return true;
	exchange_fail(exchange, API_FOREIGN_ORIGIN,
		      "the page's Origin, \"%s\", is not in CORS_ALLOWED_ORIGINS",
		      utf8_excerpt(origin).text);
	return false;
}

void origin_preflight(struct exchange *exchange)
{
	const struct settings *settings = exchange->api->settings;
	if (admits_any_origin(exchange) ||
	    is_allowed(exchange_param(exchange, "HTTP_ORIGIN"), &settings->cors_allowed_origins)) {
		auto_free char *methods = strv_join(&settings->cors_allowed_methods, ", ");
		struct slice asked =
			exchange_param(exchange, "HTTP_ACCESS_CONTROL_REQUEST_HEADERS");
		auto_free char *headers =
			exchange->served->front_end->admits_any_header && asked.len
				? slice_dup(asked)
				: strv_join(&settings->cors_allowed_headers, ", ");
		exchange_header(exchange, "Access-Control-Allow-Methods: %s", methods);
		exchange_header(exchange, "Access-Control-Allow-Headers: %s", headers);
		exchange_header(exchange, "Access-Control-Max-Age: %d", PREFLIGHT_CACHE_SECONDS);
	}
	exchange_reply(exchange, 204, NULL);
}

/* Without its port, brackets and final dot. */
static struct slice host_name(struct slice host)
{
	struct slice name = { 0 };
	char end = slice_consume(&host, "[") ? ']' : ':';
	slice_split(&host, end, &name);
	return without_suffix(name, ".");
}

bool origin_host_is_ours(struct slice host, const struct strv *allowed_hosts)
{
	/* A browser always sends Host, and nobody can point an address at another machine. */
	struct slice name = host_name(host);
	struct in6_addr address;
	if (!host.len || address_parse(name, &address) || slice_is_nocase(name, "localhost") ||
	    slice_ends_with(name, ".localhost"))
		return true;
	for (size_t i = 0; i < allowed_hosts->count; i++) {
		struct slice entry = slice_of(allowed_hosts->items[i]);
		if (slice_is(entry, "*") || slice_equal_nocase(host_name(entry), name))
			return true;
	}
	return false;
}

bool origin_admit_to_open_api(struct exchange *exchange)
{
	const struct settings *settings = exchange->api->settings;
	/* LISTEN_ADDRESS does not bind a site that includes the snippet, or a trusted proxy. */
	if (!settings->allow_open_access &&
	    !address_is_local(exchange_param(exchange, "REMOTE_ADDR"))) {
		exchange_fail(exchange, API_FORBIDDEN,
			      "no API key is configured, so only this host may call; the operator "
			      "can set API_KEYS or ALLOW_OPEN_ACCESS");
		return false;
	}
	struct slice host = exchange_param(exchange, "HTTP_HOST");
	if (!origin_host_is_ours(host, &settings->allowed_hosts)) {
		exchange_fail(
			exchange, API_FOREIGN_HOST,
			"no API key is configured, and the Host \"%s\" is not in ALLOWED_HOSTS",
			utf8_excerpt(host).text);
		return false;
	}
	return true;
}
