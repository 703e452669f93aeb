/* A packet is the struct, in which only the lengths of slices count, and then their bytes. */
#include "http/transfer/transfer_request.h"

#include <poll.h>
#include <stddef.h>
#include <string.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/packet.h"
#include "http/transfer/channel.h"

#define SEND_TIMEOUT_MS 5000
#define SLICE_COUNT 5

struct slices {
	struct slice *items[SLICE_COUNT];
};

static struct slices slices_of(struct transfer_request *request)
{
	return (struct slices){ { &request->head, &request->body, &request->answer_name,
				  &request->if_full, &request->if_revoked } };
}

static void add_slices(struct transfer_request request, struct buf *out)
{
	struct slices slices = slices_of(&request);
	for (size_t i = 0; i < SLICE_COUNT; i++)
		buf_add_slice(out, *slices.items[i]);
}

static void point_slices_at(struct transfer_request *request, struct slice bytes)
{
	struct slices slices = slices_of(request);
	for (size_t i = 0; i < SLICE_COUNT; i++) {
		*slices.items[i] = slice_at(bytes, 0, slices.items[i]->len);
		slice_skip(&bytes, slices.items[i]->len);
	}
}

struct transfer_request transfer_request_copy(const struct transfer_request *request,
					      struct buf *bytes)
{
	struct transfer_request copy = *request;
	add_slices(copy, bytes);
	point_slices_at(&copy, buf_slice(bytes));
	return copy;
}

static int send_packet(int channel, struct slice packet, int fd)
{
	if (packet.len > CHANNEL_MAX_PACKET_BYTES)
		return -EMSGSIZE;
	int64_t deadline_ms = clock_ms() + SEND_TIMEOUT_MS;
	for (;;) {
		int r = packet_send(channel, packet.data, packet.len, fd);
		if (r != -EAGAIN)
			return r;
		r = io_wait(channel, POLLOUT, deadline_ms);
		if (r < 0)
			return r;
	}
}

int transfer_request_send(int channel, const struct transfer_request *request, int fd)
{
	auto_buf struct buf packet = { 0 };
	buf_add(&packet, request, sizeof(*request));
	add_slices(*request, &packet);
	int r = send_packet(channel, buf_slice(&packet), fd);
	if (r < 0)
		log_warn("cannot pass a large request on: %s", strerror(-r));
	return r;
}

int transfer_request_receive(int channel, char *packet, struct transfer_request *out)
{
	auto_close int fd = -1;
	ssize_t len = packet_receive(channel, packet, CHANNEL_MAX_PACKET_BYTES, &fd);
	if (len < 0)
		return (int)len;
	/* The kernel drops a descriptor for which there is no room. */
	if (fd < 0)
		return -EMFILE;
	if ((size_t)len < sizeof(*out) || (size_t)len > CHANNEL_MAX_PACKET_BYTES)
		return -EPROTO;
	memcpy(out, packet, sizeof(*out));
	point_slices_at(out, (struct slice){ packet + sizeof(*out), (size_t)len - sizeof(*out) });
	return take_fd(&fd);
}
