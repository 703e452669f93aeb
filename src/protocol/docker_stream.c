#include "protocol/docker_stream.h"

#include <endian.h>
#include <string.h>

static int begin_piece(struct docker_stream *stream)
{
	static const unsigned char from_stdout[4] = { 1, 0, 0, 0 };
	if (memcmp(stream->header, from_stdout, sizeof(from_stdout)) != 0)
		return -EBADMSG;
	uint32_t wire;
	memcpy(&wire, stream->header + sizeof(from_stdout), sizeof(wire));
	stream->piece_left = be32toh(wire);
	stream->header_len = 0;
	return 0;
}

int docker_stream_decode(struct docker_stream *stream, struct slice in, struct buf *out)
{
	while (in.len > 0) {
		if (stream->piece_left > 0) {
			struct slice part = slice_at(in, 0, stream->piece_left);
			buf_add_slice(out, part);
			stream->piece_left -= (uint32_t)part.len;
			slice_skip(&in, part.len);
			continue;
		}
		struct slice part = slice_at(in, 0, DOCKER_STREAM_HEADER - stream->header_len);
		memcpy(stream->header + stream->header_len, part.data, part.len);
		stream->header_len += part.len;
		slice_skip(&in, part.len);
		if (stream->header_len == DOCKER_STREAM_HEADER && begin_piece(stream) < 0)
			return -EBADMSG;
	}
	return 0;
}
