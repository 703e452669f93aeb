#include "supervisor/outbox.h"

#include <poll.h>

void outbox_push(struct buf *outbox)
{
	if (outbox->len == 0)
		return;
	ssize_t written = write(STDOUT_FILENO, outbox->data, outbox->len);
	if (written >= 0)
		buf_consume(outbox, (size_t)written);
	else if (errno != EAGAIN && errno != EINTR)
		_exit(EXIT_SUCCESS);
}

void outbox_flush(struct buf *outbox)
{
	for (outbox_push(outbox); outbox->len > 0; outbox_push(outbox)) {
		struct pollfd slot = { .fd = STDOUT_FILENO, .events = POLLOUT };
		poll(&slot, 1, -1);
	}
}
