#include "supervisor/frame_reader.h"

#include "base/io.h"

void frame_reader_fill(struct frame_reader *reader)
{
	buf_consume(&reader->received, reader->taken);
	reader->taken = 0;
	ssize_t len = io_read_some(STDIN_FILENO, &reader->received, FRAME_CHUNK_BYTES);
	/* The slot has gone. When pid 1 exits, the kernel kills every process of the sandbox. */
	if (len <= 0 && len != -EAGAIN && len != -EINTR)
		_exit(EXIT_SUCCESS);
}

int frame_reader_next(struct frame_reader *reader, struct frame *out)
{
	struct slice rest = slice_at(buf_slice(&reader->received), reader->taken, SIZE_MAX);
	int rc = frame_next(&rest, out);
	reader->taken = reader->received.len - rest.len;
	return rc;
}
