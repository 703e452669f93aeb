/* The bytes of a file, an input or an expected output: in the spec itself, or in a blob. */
#pragma once

#include "base/digest.h"

struct content {
	/* Where it starts in the spec's bytes, unless it is a blob: see spec_content(). */
	size_t offset;
	size_t len;
	/* A blob's SHA-256 in lower-case hex, else "". Empty content is never a blob. */
	struct digest_text blob;
};

static inline bool content_is_blob(struct content content)
{
	return content.blob.text[0];
}

/* Reads a SHA-256 in hex of either letter case. -EINVAL for all else. */
int content_parse_digest(struct slice hex, struct digest_text *out);
