/* SHA-256, by libcrypto. */
#pragma once

#include "base/slice.h"

/* In lower-case hex: digest_hex(bytes).text. */
struct digest {
	char text[65];
};

struct digest digest_hex(struct slice bytes);
