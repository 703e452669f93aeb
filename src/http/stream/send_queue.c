#include "http/stream/send_queue.h"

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

static void enqueue(struct send_queue *queue, struct payload *payload)
{
	assert(queue->count < SEND_QUEUE_PAYLOADS);
	queue->payloads[queue->count++] = payload;
}

static void dequeue(struct send_queue *queue)
{
	payload_drop(&queue->payloads[0]);
	queue->count--;
	for (size_t i = 0; i < queue->count; i++)
		queue->payloads[i] = queue->payloads[i + 1];
	queue->sent_bytes = 0;
}

void send_queue_share(struct send_queue *queue, struct payload *payload)
{
	payload->holders++;
	enqueue(queue, payload);
}

void send_queue_add(struct send_queue *queue, struct slice bytes, bool last)
{
	enqueue(queue, payload_new(bytes, last));
}

size_t send_queue_bytes(const struct send_queue *queue)
{
	size_t bytes = 0;
	for (size_t i = 0; i < queue->count; i++)
		bytes += queue->payloads[i]->records.len;
	return bytes;
}

int send_queue_flush(struct send_queue *queue)
{
	while (queue->count) {
		struct iovec pieces[SEND_QUEUE_PAYLOADS];
		for (size_t i = 0; i < queue->count; i++) {
			const struct buf *records = &queue->payloads[i]->records;
			size_t skipped = i ? 0 : queue->sent_bytes;
			pieces[i] =
				(struct iovec){ records->data + skipped, records->len - skipped };
		}
		struct msghdr message = { .msg_iov = pieces, .msg_iovlen = queue->count };
		ssize_t sent = sendmsg(queue->fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
		if (sent < 0)
			return -errno;
		size_t done = queue->sent_bytes + (size_t)sent;
		while (queue->count && done >= queue->payloads[0]->records.len) {
			done -= queue->payloads[0]->records.len;
			dequeue(queue);
		}
		queue->sent_bytes = done;
	}
	return 0;
}

void send_queue_close(struct send_queue *queue)
{
	while (queue->count)
		dequeue(queue);
	close_fd(&queue->fd);
}
