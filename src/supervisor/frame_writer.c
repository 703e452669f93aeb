#include "supervisor/frame_writer.h"

#include <poll.h>

void frame_writer_push(struct buf *unsent)
{
	if (unsent->len == 0)
		return;
	ssize_t written = write(STDOUT_FILENO, unsent->data, unsent->len);
	if (written >= 0)
		buf_consume(unsent, (size_t)written);
	else if (errno != EAGAIN && errno != EINTR)
		_exit(EXIT_SUCCESS);
}

void frame_writer_flush(struct buf *unsent)
{
	for (frame_writer_push(unsent); unsent->len > 0; frame_writer_push(unsent)) {
		struct pollfd slot = { .fd = STDOUT_FILENO, .events = POLLOUT };
		poll(&slot, 1, -1);
	}
}
