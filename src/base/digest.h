/* SHA-256, by libcrypto. */
#pragma once

#include "base/cleanup.h"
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

/* The digest of bytes that come in pieces. */
struct digest_stream;

struct digest_stream *digest_stream_new(void);
void digest_stream_free(struct digest_stream **stream);
#define auto_digest_stream CLEANUP(digest_stream_free)

void digest_stream_add(struct digest_stream *stream, struct slice bytes);
/* Of the bytes so far. More may follow. */
struct digest_text digest_stream_hex(const struct digest_stream *stream);
