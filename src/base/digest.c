#include "base/digest.h"

#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>

struct digest digest_hex(struct slice bytes)
{
	unsigned char hash[SHA256_DIGEST_LENGTH];
	if (!SHA256((const unsigned char *)bytes.data, bytes.len, hash))
		abort();
	struct digest digest;
	for (size_t i = 0; i < sizeof(hash); i++)
		snprintf(digest.text + 2 * i, 3, "%02x", hash[i]);
	return digest;
}
