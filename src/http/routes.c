#include "http/routes.h"

#include <string.h>

#include "http/body_check.h"
#include "http/credentials.h"
#include "http/job_lookup.h"
#include "http/origin.h"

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
	return !path.len || (!*pattern && slice_is(path, "/"));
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
		exchange_fail(exchange, API_NOT_FOUND, "there is no such route%s",
			      *exchange->base_path ? "" : "; /openapi.json lists them");
		return;
	}
	exchange_header(exchange, "Allow: %sOPTIONS", buf_text(allow));
	if (slice_is(method, "OPTIONS"))
		origin_preflight(exchange);
	else
		exchange_fail(exchange, API_METHOD_NOT_ALLOWED,
			      "the method of this route must be one of %sOPTIONS", buf_text(allow));
}

void routes_dispatch(struct exchange *exchange)
{
	exchange->query = exchange_param(exchange, "QUERY_STRING");
	struct slice path = exchange_param(exchange, "DOCUMENT_URI");
	slice_skip(&path, exchange_param(exchange, "CEE_PREFIX").len);
	exchange->served = served_api_at(exchange->api->apis, path, &exchange->base_path);
	slice_skip(&path, strlen(exchange->base_path));

	struct slice method = exchange_param(exchange, "REQUEST_METHOD");
	if (slice_is(method, "HEAD"))
		method = SLICE("GET");
	if (!origin_admit(exchange, slice_is(method, "GET")))
		return;

	struct slice value = { 0 };
	auto_buf struct buf allow = { 0 };
	const struct route *route =
		find_route(exchange->served->front_end, method, path, &value, &allow);
	if (!route) {
		answer_unrouted(exchange, method, &allow);
		return;
	}
	exchange->is_public = route->access == ACCESS_PUBLIC;
	if (!exchange->is_public && !exchange->has_turn && !credentials_admit(exchange, route))
		return;
	if (!body_admit(exchange, route))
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
