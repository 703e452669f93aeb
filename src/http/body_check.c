#include "http/body_check.h"

#include <inttypes.h>
#include <string.h>

#include "job/archive/archive_gzip.h"

/* NULL if there is none. Other values are let through: some clients send a charset here. */
static const char *compression_in(struct slice content_encoding)
{
	static const char *const compressions[] = { "gzip", "x-gzip",	"deflate",   "br",
						    "zstd", "compress", "x-compress" };
	struct slice item;
	while (slice_split(&content_encoding, ',', &item))
		for (size_t i = 0; i < ARRAY_SIZE(compressions); i++)
			if (slice_is_nocase(slice_trim(item), compressions[i]))
				return compressions[i];
	return NULL;
}

static bool refuse_compressed(struct exchange *exchange, const char *sign, const char *compression)
{
	exchange_header(exchange, "Accept-Encoding: identity");
	exchange_fail(exchange, API_UNSUPPORTED_ENCODING,
		      "%s %s, and this server takes no compressed body; send it uncompressed", sign,
		      compression);
	return false;
}

bool body_admit(struct exchange *exchange, const struct route *route)
{
	if (strcmp(route->method, "POST") != 0 && strcmp(route->method, "PUT") != 0)
		return true;
	const char *compression = compression_in(exchange_param(exchange, "HTTP_CONTENT_ENCODING"));
	if (compression)
		return refuse_compressed(exchange, "Content-Encoding names", compression);
	if (route->takes_raw_bytes)
		return true;
	if (gzip_has_signature(exchange->body))
		return refuse_compressed(exchange, "the body's first bytes are those of", "gzip");
	/* nginx has this limit too, but its site may have been written from other settings. */
	int64_t max_bytes = exchange->api->settings->max_request_bytes;
	if (exchange->body.len <= (size_t)max_bytes)
		return true;
	exchange_fail(exchange, API_TOO_LARGE,
		      "the body is larger than %" PRId64 " bytes (MAX_REQUEST_BYTES)", max_bytes);
	return false;
}
