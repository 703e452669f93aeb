/* Base64 (RFC 4648), by libcrypto. */
#pragma once

#include "base/buf.h"

void base64_encode(struct buf *out, struct slice bytes);
/*
 * Accepts the standard and the URL-safe alphabet, line breaks, and missing padding. Bad input is
 * -EINVAL, and leaves `out` as it was.
 */
int base64_decode(struct buf *out, struct slice text);
