#include "client/batch/line_reader.h"

#include <string.h>

#include "base/io.h"
#include "base/utf8.h"

#define CHUNK_BYTES (64 * KIB)

void line_reader_free(struct line_reader *reader)
{
	buf_free(&reader->line);
	buf_free(&reader->chunk);
}

/* 1 if there are bytes to use, 0 at the end. */
static int fill_chunk(struct line_reader *reader, struct error *err)
{
	if (reader->chunk_used < reader->chunk.len)
		return 1;
	buf_truncate(&reader->chunk, 0);
	reader->chunk_used = 0;
	ssize_t len = io_read_some(reader->fd, &reader->chunk, CHUNK_BYTES);
	if (len < 0)
		return error_set(err, (int)len, "cannot read %s: %s", reader->path,
				 strerror((int)-len));
	return len > 0;
}

static int check_start(const struct line_reader *reader, struct error *err)
{
	struct slice start = buf_slice(&reader->line);
	if (utf8_is_wide(start))
		return error_set(err, EILSEQ, "%s is UTF-16 or UTF-32: save it as UTF-8",
				 reader->path);
	if (slice_starts_with(start, "\x1F\x8B"))
		return error_set(err, EILSEQ, "%s is compressed: unpack it with gunzip",
				 reader->path);
	if (slice_is(slice_trim(start), "[") || slice_is(slice_trim(start), UTF8_BOM "["))
		return error_set(
			err, EILSEQ,
			"%s is one JSON array: put a request on each line, as jq -c '.[]' does",
			reader->path);
	if (strstr(buf_text(&reader->line), "}\r{"))
		return error_set(err, EILSEQ,
				 "the lines of %s end in CR alone: save it with LF or CRLF",
				 reader->path);
	return 0;
}

int line_reader_next(struct line_reader *reader, struct error *err)
{
	buf_truncate(&reader->line, 0);
	reader->is_cut = reader->has_newline = false;
	int64_t bytes = 0;
	int r = 0;
	while (!reader->has_newline && (r = fill_chunk(reader, err)) > 0) {
		struct slice rest =
			slice_at(buf_slice(&reader->chunk), reader->chunk_used, SIZE_MAX);
		const char *newline = memchr(rest.data, '\n', rest.len);
		rest.len = newline ? (size_t)(newline - rest.data) + 1 : rest.len;
		reader->has_newline = newline;
		reader->is_cut |= !buf_add_capped(&reader->line, rest, LINE_READER_MAX_BYTES);
		reader->chunk_used += rest.len;
		bytes += (int64_t)rest.len;
	}
	if (r < 0 || !bytes)
		return r;
	if (++reader->number == 1 && check_start(reader, err) < 0)
		return -EILSEQ;
	if (reader->has_newline)
		reader->whole_bytes += bytes;
	reader->text = buf_slice(&reader->line);
	/* In files that were joined, a byte-order mark can start any line. */
	slice_consume(&reader->text, UTF8_BOM);
	reader->text = slice_trim(reader->text);
	return 1;
}
