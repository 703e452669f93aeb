#include "http/credentials.h"

#include "http/origin.h"
#include "http/query.h"

static const struct key_place common_places[] = {
	{ .header = "HTTP_X_API_KEY" },
	{ .header = "HTTP_AUTHORIZATION" },
	{ .parameter = "api_key" },
	{ 0 },
};

/* Authorization holds a key only after "Bearer", unless `may_be_bare`. */
static struct slice key_in_header(const struct exchange *exchange, const char *name,
				  bool may_be_bare)
{
	struct slice value = slice_trim(exchange_param(exchange, name));
	if (!slice_is(slice_of(name), "HTTP_AUTHORIZATION"))
		return value;
	struct slice rest = value;
	struct slice scheme;
	if (slice_split(&rest, ' ', &scheme) && slice_is_nocase(scheme, "Bearer"))
		return slice_trim(rest);
	return may_be_bare && !slice_contains(value, ' ') ? value : SLICE("");
}

/* Leaves `key` alone if it is not empty. False if it has answered. */
static bool find_key(struct exchange *exchange, const struct key_place *places, struct buf *key)
{
	for (const struct key_place *place = places;
	     place && !key->len && (place->header || place->parameter); place++) {
		if (place->header)
			buf_add_slice(key, key_in_header(exchange, place->header,
							 places != common_places));
		if (key->len || !place->parameter)
			continue;
		struct error err;
		auto_free char *text = NULL;
		if (query_text(exchange->query, place->parameter, &text, &err) < 0) {
			exchange_fail(exchange, API_BAD_REQUEST, "%s", err.message);
			return false;
		}
		buf_add_slice(key, slice_of(text));
	}
	return true;
}

static bool identify_caller(struct exchange *exchange)
{
	auto_buf struct buf key = { 0 };
	if (!find_key(exchange, exchange->served->front_end->key_places, &key) ||
	    !find_key(exchange, common_places, &key))
		return false;
	struct error err;
	int r = keyring_identify(exchange->api->keyring, buf_slice(&key), &exchange->caller, &err);
	if (r == -EKEYREJECTED)
		exchange_fail_unauthorized(exchange, key.len);
	else if (r < 0)
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
	return r == 0;
}

static bool admit_operator(struct exchange *exchange, const struct route *route)
{
	const struct key_place *places = exchange->served->front_end->operator_key_places;
	auto_buf struct buf key = { 0 };
	if (!find_key(exchange, places, &key))
		return false;
	if (places ? keyring_identify_operator(exchange->api->keyring, buf_slice(&key),
					       &exchange->caller)
		   : exchange->caller.is_operator)
		return true;
	exchange_fail(exchange, API_FORBIDDEN, "%s needs one of the operator's keys", route->path);
	return false;
}

bool credentials_admit(struct exchange *exchange, const struct route *route)
{
	if (!identify_caller(exchange))
		return false;
	if (exchange->caller.api_is_open)
		return origin_admit_to_open_api(exchange);
	return route->access != ACCESS_OPERATOR || admit_operator(exchange, route);
}
