#include "http/outlet.h"

#include <assert.h>
#include <sys/socket.h>

#include "base/alloc.h"
#include "http/fastcgi.h"

struct payload {
	size_t holders;
	struct buf records;
};

static size_t total_bytes;

struct payload *payload_new(struct slice bytes, bool last)
{
	struct payload *payload = xcalloc(1, sizeof(*payload));
	payload->holders = 1;
	fastcgi_frame(&payload->records, bytes);
	if (last)
		fastcgi_frame_end(&payload->records);
	total_bytes += payload->records.len;
	return payload;
}

void payload_drop(struct payload **payload)
{
	struct payload *dropped = TAKE_PTR(*payload);
	if (!dropped || --dropped->holders)
		return;
	total_bytes -= dropped->records.len;
	buf_free(&dropped->records);
	free(dropped);
}

size_t payload_total_bytes(void)
{
	return total_bytes;
}

static void enqueue(struct outlet *outlet, struct payload *payload)
{
	assert(outlet->count < OUTLET_PAYLOADS);
	outlet->queue[outlet->count++] = payload;
}

static void dequeue(struct outlet *outlet)
{
	payload_drop(&outlet->queue[0]);
	outlet->count--;
	for (size_t i = 0; i < outlet->count; i++)
		outlet->queue[i] = outlet->queue[i + 1];
	outlet->sent_bytes = 0;
}

void outlet_share(struct outlet *outlet, struct payload *payload)
{
	payload->holders++;
	enqueue(outlet, payload);
}

void outlet_add(struct outlet *outlet, struct slice bytes, bool last)
{
	enqueue(outlet, payload_new(bytes, last));
}

int outlet_flush(struct outlet *outlet)
{
	while (outlet->count) {
		struct iovec pieces[OUTLET_PAYLOADS];
		for (size_t i = 0; i < outlet->count; i++) {
			const struct buf *records = &outlet->queue[i]->records;
			size_t skipped = i ? 0 : outlet->sent_bytes;
			pieces[i] =
				(struct iovec){ records->data + skipped, records->len - skipped };
		}
		struct msghdr message = { .msg_iov = pieces, .msg_iovlen = outlet->count };
		ssize_t sent = sendmsg(outlet->fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
		if (sent < 0)
			return -errno;
		size_t done = outlet->sent_bytes + (size_t)sent;
		while (outlet->count && done >= outlet->queue[0]->records.len) {
			done -= outlet->queue[0]->records.len;
			dequeue(outlet);
		}
		outlet->sent_bytes = done;
	}
	return 0;
}

void outlet_close(struct outlet *outlet)
{
	while (outlet->count)
		dequeue(outlet);
	close_fd(&outlet->fd);
}
