#include "base/digest.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>

struct digest digest_of(struct slice bytes)
{
	struct digest digest;
	if (!SHA256((const unsigned char *)bytes.data, bytes.len, digest.bytes))
		abort();
	return digest;
}

bool digest_equal(const struct digest *a, const struct digest *b)
{
	return CRYPTO_memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

struct digest_text digest_hex(struct slice bytes)
{
	struct digest digest = digest_of(bytes);
	struct digest_text hex;
	for (size_t i = 0; i < sizeof(digest.bytes); i++)
		snprintf(hex.text + 2 * i, 3, "%02x", digest.bytes[i]);
	return hex;
}
