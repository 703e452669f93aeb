#include "launcher/docker/direct_socket.h"

#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/cleanup.h"
#include "base/clock.h"

#define BACKLOG 8

int docker_socket_listen(int folder_fd, const char *name)
{
	/* The folder's own path may be too long for an address. */
	struct sockaddr_un address = { AF_UNIX };
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s", folder_fd,
		 name);
	auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
	    fchmodat(folder_fd, name, 0666, 0) < 0 || listen(fd, BACKLOG) < 0)
		return -errno;
	return take_fd(&fd);
}

/* Any of the host's users can connect. */
static bool is_supervisor(int fd, pid_t pid, uid_t uid)
{
	struct ucred peer;
	socklen_t len = sizeof(peer);
	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &len) == 0 &&
	       ((pid && peer.pid == pid) || (uid && peer.uid == uid));
}

int docker_socket_accept(int listening_fd, int attached_fd, pid_t pid, uid_t uid,
			 int64_t timeout_ms)
{
	int64_t deadline_ms = clock_ms() + timeout_ms;
	struct pollfd fds[] = { { listening_fd, POLLIN }, { attached_fd, POLLIN } };
	while (clock_ms() < deadline_ms &&
	       poll(fds, ARRAY_SIZE(fds), clock_left_ms(deadline_ms)) > 0) {
		auto_close int fd = accept4(listening_fd, NULL, NULL, SOCK_CLOEXEC);
		if (fd < 0 || is_supervisor(fd, pid, uid))
			return take_fd(&fd);
	}
	return -1;
}
