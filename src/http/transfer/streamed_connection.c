#include "http/transfer/streamed_connection.h"

#include <poll.h>
#include <sys/socket.h>

#include "base/packet.h"

#define READ_BYTES (128 * KIB)
/* nginx closes the connection of a stalled client much sooner. This is for an nginx that hangs. */
#define MAX_STALL_MS 900000

static int wait_until_ready(const struct streamed_connection *connection, short events,
			    int timeout_ms)
{
	struct pollfd sources[] = { { connection->control, POLLIN, 0 },
				    { connection->fd, (short)(events | POLLRDHUP), 0 } };
	int count = (int)TEMP_FAILURE_RETRY(poll(sources, ARRAY_SIZE(sources), timeout_ms));
	if (sources[0].revents) {
		char reason = CANCEL_NO_ROOM;
		packet_receive(connection->control, &reason, 1, NULL);
		return reason == CANCEL_REVOKED ? -EKEYREVOKED : -ECANCELED;
	}
	bool has_closed = sources[1].revents & ~events;
	return count < 0 || has_closed || (count == 0 && events) ? -ENOLINK : 0;
}

int streamed_check(const struct streamed_connection *connection)
{
	return wait_until_ready(connection, 0, 0);
}

int streamed_read(struct streamed_connection *connection, struct slice *out)
{
	buf_truncate(&connection->piece, 0);
	buf_add_slice(&connection->piece, connection->start);
	connection->start = SLICE("");
	while (!connection->piece.len && !connection->input.complete) {
		int r = wait_until_ready(connection, POLLIN, MAX_STALL_MS);
		if (r < 0)
			return r;
		char chunk[READ_BYTES];
		ssize_t count = recv(connection->fd, chunk, sizeof(chunk), 0);
		if (count <= 0)
			return -ENOLINK;
		fastcgi_input_add(&connection->input, (struct slice){ chunk, (size_t)count }, NULL,
				  &connection->piece);
	}
	*out = buf_slice(&connection->piece);
	return 0;
}

static int send_records(const struct streamed_connection *connection, struct slice records)
{
	while (records.len) {
		int r = wait_until_ready(connection, POLLOUT, MAX_STALL_MS);
		if (r < 0)
			return r;
		ssize_t count = send(connection->fd, records.data, records.len, MSG_NOSIGNAL);
		if (count < 0 && errno != EAGAIN)
			return -ENOLINK;
		slice_skip(&records, count < 0 ? 0 : (size_t)count);
	}
	return 0;
}

int streamed_send(struct exchange *exchange, struct slice bytes)
{
	struct streamed_connection *connection = exchange->connection;
	buf_truncate(&connection->piece, 0);
	if (!connection->answer_has_begun) {
		auto_buf struct buf head = { 0 };
		exchange_print_head(&head, exchange->status, exchange->content_type,
				    exchange->content_length, buf_slice(&exchange->headers));
		fastcgi_frame(&connection->piece, buf_slice(&head));
		connection->answer_has_begun = true;
	}
	fastcgi_frame(&connection->piece, bytes);
	return send_records(connection, buf_slice(&connection->piece));
}

int streamed_end(struct streamed_connection *connection)
{
	buf_truncate(&connection->piece, 0);
	fastcgi_frame_end(&connection->piece);
	return send_records(connection, buf_slice(&connection->piece));
}

bool streamed_fail(struct exchange *exchange, int code)
{
	if (code == -EKEYREVOKED)
		exchange_fail_unauthorized(exchange, true);
	else if (code == -ECANCELED)
		exchange_fail_transfers_full(exchange);
	else if (code == -ENOLINK)
		exchange_fail(exchange, API_BAD_REQUEST, "the connection was cut");
	else
		return false;
	return true;
}
