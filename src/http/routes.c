#include "http/routes.h"

#include <string.h>

#include "http/job_lookup.h"
#include "http/origin.h"
#include "http/query.h"

/* A final slash makes no difference. */
static bool path_matches(const char *pattern, struct slice path, struct slice *value)
{
	struct slice wanted = slice_of(pattern);
	struct slice wanted_part;
	struct slice part;
	while (slice_split(&wanted, '/', &wanted_part)) {
		if (!slice_split(&path, '/', &part))
			return false;
		if (slice_starts_with(wanted_part, "{"))
			*value = part;
		else if (!slice_equal(wanted_part, part))
			return false;
	}
	return !path.len;
}

/* The methods of the routes that have this path but another method go to `allow`. */
static const struct route *find_route(const struct front_end *front_end, struct slice method,
				      struct slice path, struct slice *value, struct buf *allow)
{
	for (size_t i = 0; i < front_end->route_count; i++) {
		const struct route *route = &front_end->routes[i];
		if (!path_matches(route->path, path, value))
			continue;
		if (slice_is(method, route->method))
			return route;
		buf_printf(allow, "%s, %s", route->method,
			   strcmp(route->method, "GET") == 0 ? "HEAD, " : "");
	}
	return NULL;
}

static void answer_unrouted(struct exchange *exchange, struct slice method, const struct buf *allow)
{
	if (!allow->len) {
		exchange_fail(exchange, API_NOT_FOUND,
			      "there is no such route; /openapi.json lists them");
		return;
	}
	exchange_header(exchange, "Allow: %sOPTIONS", buf_text(allow));
	if (slice_is(method, "OPTIONS"))
		origin_preflight(exchange);
	else
		exchange_fail(exchange, API_METHOD_NOT_ALLOWED,
			      "the method of this route must be one of %sOPTIONS", buf_text(allow));
}

static struct slice key_in_headers(const struct exchange *exchange)
{
	struct slice key = slice_trim(exchange_param(exchange, "HTTP_X_API_KEY"));
	struct slice credentials = exchange_param(exchange, "HTTP_AUTHORIZATION");
	struct slice scheme;
	if (!key.len && slice_split(&credentials, ' ', &scheme) &&
	    slice_is_nocase(scheme, "Bearer"))
		key = slice_trim(credentials);
	return key;
}

static bool identify_caller(struct exchange *exchange)
{
	struct error err;
	struct slice key = key_in_headers(exchange);
	auto_free char *key_in_query = NULL;
	if (!key.len) {
		if (query_text(exchange->query, "api_key", &key_in_query, &err) < 0) {
			exchange_fail(exchange, API_BAD_REQUEST, "%s", err.message);
			return false;
		}
		key = slice_of(key_in_query);
	}
	int r = keyring_identify(exchange->api->keyring, key, &exchange->caller, &err);
	if (r == -EKEYREJECTED) {
		exchange_fail_unauthorized(exchange, key.len);
	} else if (r < 0) {
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
	}
	return r == 0;
}

static bool admit_caller(struct exchange *exchange, const struct route *route)
{
	if (exchange->is_public || exchange->has_turn)
		return true;
	if (!identify_caller(exchange))
		return false;
	if (exchange->caller.api_is_open)
		return origin_admit_to_open_api(exchange);
	if (route->access == ACCESS_OPERATOR && !exchange->caller.is_operator) {
		exchange_fail(exchange, API_FORBIDDEN, "%s needs one of the operator's keys",
			      route->path);
		return false;
	}
	return true;
}

void routes_dispatch(struct exchange *exchange)
{
	struct slice method = exchange_param(exchange, "REQUEST_METHOD");
	if (slice_is(method, "HEAD"))
		method = SLICE("GET");
	if (!origin_admit(exchange, slice_is(method, "GET")))
		return;

	struct slice path = exchange_param(exchange, "DOCUMENT_URI");
	slice_skip(&path, exchange_param(exchange, "CEE_PREFIX").len);
	struct slice value = { 0 };
	auto_buf struct buf allow = { 0 };
	const struct route *route =
		find_route(exchange->api->front_end, method, path, &value, &allow);
	if (!route) {
		answer_unrouted(exchange, method, &allow);
		return;
	}
	exchange->is_public = route->access == ACCESS_PUBLIC;
	if (!admit_caller(exchange, route))
		return;
	if (route->is_streamed && !exchange->connection) {
		exchange->needs_turn = TURN_IN_BLOB_PROCESS;
		return;
	}
	/* No public route reads a body, so the rest of one is taken only from a known caller. */
	if (exchange->body_is_incomplete && !exchange->is_public) {
		exchange->needs_turn = TURN_FOR_OWN_ANSWER;
		return;
	}
	/* A handler never sees an id, only the record of a job that its caller may see. */
	if (!strstr(route->path, "{id}"))
		exchange->path_value = value;
	else if (!job_lookup(exchange, value))
		return;
	route->handle(exchange);
}
