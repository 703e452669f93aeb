/* The forms of REDIS_URL. */
#include <assert.h>

#include "fuzz.h"
#include "store/redis/address.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct redis_address address;
	struct error err;
	int r = redis_address_parse((struct slice){ (const char *)data, size }, &address, &err);
	/* An address names a socket or some servers, never both or neither. */
	assert(r < 0 || (address.socket_path != NULL) != (address.endpoint_count > 0));
	redis_address_free(&address);
	return 0;
}
