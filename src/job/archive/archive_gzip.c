#include "job/archive/archive_gzip.h"

#include <limits.h>
#include <sys/param.h>

#define BLOCK_BYTES (64 * KIB)
/* zlib's way to ask for a gzip header and trailer. */
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

static void end_member(struct gzip_reader *reader)
{
	if (reader->in_member)
		inflateEnd(&reader->stream);
	reader->in_member = false;
}

void gzip_reader_free(struct gzip_reader *reader)
{
	end_member(reader);
	buf_free(&reader->block);
}

bool gzip_has_signature(struct slice bytes)
{
	return slice_starts_with(bytes, "\x1F\x8B");
}

static int inflate_some(struct gzip_reader *reader, struct error *err)
{
	z_stream *stream = &reader->stream;
	if (!reader->in_member && inflateInit2(stream, GZIP_WINDOW_BITS) != Z_OK)
		return error_set(err, ENOMEM, "zlib could not start");
	reader->in_member = true;

	size_t offered = MIN(reader->rest.len, UINT_MAX);
	size_t room = BLOCK_BYTES - reader->block.len;
	stream->next_in = (const Bytef *)reader->rest.data;
	stream->avail_in = (uInt)offered;
	stream->next_out = (Bytef *)buf_reserve(&reader->block, room);
	stream->avail_out = (uInt)room;
	int status = inflate(stream, Z_NO_FLUSH);
	slice_skip(&reader->rest, offered - stream->avail_in);
	buf_commit(&reader->block, room - stream->avail_out);

	if (status == Z_STREAM_END)
		end_member(reader);
	else if (status != Z_OK)
		return error_set(err, EINVAL, "the gzip data is damaged: %s",
				 stream->msg ? stream->msg : "it ends too early");
	return 0;
}

int gzip_read(struct gzip_reader *reader, struct slice *block, struct error *err)
{
	buf_truncate(&reader->block, 0);
	/*
	 * Like gzip, this joins members and ignores what follows the last, such as tar's padding.
	 */
	while (reader->block.len < BLOCK_BYTES &&
	       (reader->in_member || gzip_has_signature(reader->rest))) {
		int r = inflate_some(reader, err);
		if (r < 0)
			return r;
	}
	if (reader->block.len > reader->bytes_left)
		return error_set(err, E2BIG, "the gzip data unpacks to far more than the limit");
	reader->bytes_left -= reader->block.len;
	*block = buf_slice(&reader->block);
	return 0;
}
