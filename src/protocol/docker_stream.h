/* Docker's attach stream: pieces of output, each behind a header of 8 bytes. Pure. */
#pragma once

#include "base/buf.h"

#define DOCKER_STREAM_HEADER 8

/* Starts zeroed. */
struct docker_stream {
	unsigned char header[DOCKER_STREAM_HEADER];
	size_t header_len;
	uint32_t piece_left;
};

/*
 * Adds the container's stdout to `out`, however `in` is cut. -EBADMSG for anything else, since no
 * other stream is attached.
 */
int docker_stream_decode(struct docker_stream *stream, struct slice in, struct buf *out);
