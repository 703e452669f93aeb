#include "supervisor/frame_reader.h"

#include "base/io.h"
#include "base/packet.h"

static ssize_t receive(struct frame_reader *reader)
{
	ssize_t len = -ENOTSOCK;
	int fd = -1;
	if (!reader->is_pipe)
		len = packet_receive(STDIN_FILENO,
				     buf_reserve(&reader->received, FRAME_CHUNK_BYTES),
				     FRAME_CHUNK_BYTES, &fd);
	reader->is_pipe = len == -ENOTSOCK;
	if (reader->is_pipe)
		return io_read_some(STDIN_FILENO, &reader->received, FRAME_CHUNK_BYTES);
	buf_commit(&reader->received, len > 0 ? (size_t)len : 0);
	if (fd >= 0 && reader->passed_count < ARRAY_SIZE(reader->passed_fds))
		reader->passed_fds[reader->passed_count++] = take_fd(&fd);
	close_fd(&fd);
	return len;
}

void frame_reader_fill(struct frame_reader *reader)
{
	buf_consume(&reader->received, reader->taken);
	reader->taken = 0;
	ssize_t len = receive(reader);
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

int frame_reader_take_fd(struct frame_reader *reader)
{
	if (reader->passed_count == 0)
		return -1;
	int fd = reader->passed_fds[0];
	reader->passed_fds[0] = reader->passed_fds[1];
	reader->passed_count--;
	return fd;
}
