/* SHA-256, by libcrypto. */
#pragma once

#include "base/slice.h"

#define DIGEST_BYTES 32

struct digest {
	unsigned char bytes[DIGEST_BYTES];
};

struct digest digest_of(struct slice bytes);
/* Takes the same time wherever they differ, so it may compare secrets. */
bool digest_equal(const struct digest *a, const struct digest *b);

/* The digest of some bytes in lower-case hex: digest_hex(bytes).text. */
struct digest_text {
	char text[2 * DIGEST_BYTES + 1];
};

struct digest_text digest_hex(struct slice bytes);
