#include "http/transfer/channel.h"

#include <sys/socket.h>

int channel_open(struct channel *channel, struct error *err)
{
	int fds[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, fds) < 0)
		return error_errno(err, "cannot make a pair of sockets");
	*channel = (struct channel){ fds[0], fds[1] };
	/* A packet must fit the buffer. The kernel doubles this figure. */
	int bytes = CHANNEL_MAX_PACKET_BYTES;
	if (setsockopt(channel->sending, SOL_SOCKET, SO_SNDBUF, &bytes, sizeof(bytes)) < 0)
		return error_errno(err, "cannot set the size of a socket's buffer");
	return 0;
}

void channel_close(struct channel *channel)
{
	close_fd(&channel->sending);
	close_fd(&channel->receiving);
}
