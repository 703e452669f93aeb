#include "supervisor/direct_socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "protocol/frame.h"

static int connect_to_launcher(void)
{
	static const struct sockaddr_un address = { AF_UNIX, SANDBOX_DIRECT_SOCKET };
	if (access(address.sun_path, F_OK) < 0)
		return -1;
	auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof(address)) < 0)
		return -1;
	return take_fd(&fd);
}

int direct_socket_open(struct slice greeting)
{
	auto_close int fd = connect_to_launcher();
	return fd >= 0 && send(fd, greeting.data, greeting.len, MSG_NOSIGNAL) >= 0 ? take_fd(&fd)
										   : -1;
}

void direct_socket_take(int *offered_fd)
{
	auto_close int fd = take_fd(offered_fd);
	char first;
	if (recv(fd, &first, 1, MSG_PEEK) <= 0)
		return;
	for (int stream = STDIN_FILENO; stream <= STDOUT_FILENO; stream++)
		/* The daemon's streams stay open, or it would take the container to be ending. */
		if (fcntl(stream, F_DUPFD_CLOEXEC, 0) < 0 || dup2(fd, stream) < 0)
			_exit(EXIT_FAILURE);
}
