/* The forms of REDIS_URL. */
#include <assert.h>

#include "fuzz.h"
#include "store/redis/address.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct redis_address address;
	struct error err;
	struct slice url = { (const char *)data, size };
	int r = redis_address_parse(url, &address, &err);
	/* An address names a socket or some servers, never both or neither. */
	assert(r < 0 || (address.socket_path != NULL) != (address.endpoint_count > 0));
	/* The scheme alone decides on TLS: no option turns it on or off. */
	bool wants_tls = slice_starts_with(slice_trim(url), "rediss://") ||
			 slice_starts_with(slice_trim(url), "rediss+sentinel://");
	assert(r < 0 || address.tls == wants_tls);
	assert(r < 0 || !(address.tls && address.socket_path));
	redis_address_free(&address);
	return 0;
}
