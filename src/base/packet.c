#include "base/packet.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

/* Exactly one descriptor long, so that the kernel drops any further ones. */
#define CONTROL_BYTES CMSG_LEN(sizeof(int))

union control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

int packet_send(int fd, const void *data, size_t len, int passed_fd)
{
	struct iovec part = { (void *)data, len };
	struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1 };
	union control control = { .bytes = { 0 } };
	if (passed_fd >= 0) {
		control.header.cmsg_len = CONTROL_BYTES;
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(control.bytes + CMSG_LEN(0), &passed_fd, sizeof(passed_fd));
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}
	return sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : 0;
}

ssize_t packet_receive(int fd, void *data, size_t len, int *passed_fd)
{
	struct iovec part = { data, len };
	union control control = { .bytes = { 0 } };
	struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1 };
	if (passed_fd) {
		*passed_fd = -1;
		message.msg_control = &control;
		message.msg_controllen = CONTROL_BYTES;
	}
	ssize_t received = recvmsg(fd, &message, MSG_DONTWAIT | MSG_TRUNC | MSG_CMSG_CLOEXEC);
	if (received < 0)
		return -errno;
	if (passed_fd && control.header.cmsg_type == SCM_RIGHTS &&
	    control.header.cmsg_len == CONTROL_BYTES)
		memcpy(passed_fd, control.bytes + CMSG_LEN(0), sizeof(*passed_fd));
	return received;
}
