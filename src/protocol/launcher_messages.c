#include "protocol/launcher_messages.h"

#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

/* The supervisor, the kernel's structures for the sandbox, and up to SMALL_HELD_BYTES of files. */
#define OVERHEAD_BYTES (4 * MIB)
#define SMALL_HELD_BYTES MIB

uint64_t protocol_max_held_bytes(const struct settings *settings, const struct language *language)
{
	return 2 * (uint64_t)language->tmpfs_mb * MIB + (uint64_t)settings->max_request_bytes;
}

uint64_t protocol_memory_bytes(uint64_t memory_mb, uint64_t held_bytes)
{
	/* Most jobs get the very limit that a warm sandbox has already. */
	return memory_mb * MIB + OVERHEAD_BYTES + (held_bytes > SMALL_HELD_BYTES ? held_bytes : 0);
}

static int check_limits(const struct launcher_request *request, const struct settings *settings,
			const struct languages *languages, struct launcher_order *out,
			struct error *err)
{
	struct slice id = { request->language,
			    strnlen(request->language, sizeof(request->language)) };
	const struct language *language = languages_find(languages, id);
	if (!language)
		return error_set(err, EPERM, "the language is not configured");
	int64_t max_mb = MAX(language->memory_mb, language->compile_memory_mb);
	if (request->memory_mb == 0 || request->memory_mb > max_mb ||
	    request->held_bytes > protocol_max_held_bytes(settings, language))
		return error_set(err, EPERM, "the memory limit is outside what %s allows",
				 language->id);
	out->language = (size_t)(language - languages->items);
	out->memory_bytes = protocol_memory_bytes(request->memory_mb, request->held_bytes);
	return 0;
}

int protocol_check(struct slice packet, const struct settings *settings,
		   const struct languages *languages, struct launcher_order *out, struct error *err)
{
	struct launcher_request request;
	if (packet.len != sizeof(request))
		return error_set(err, EPERM, "the request has the wrong length");
	memcpy(&request, packet.data, sizeof(request));
	if (request.verb < LAUNCHER_STATUS || request.verb >= LAUNCHER_VERB_END)
		return error_set(err, EPERM, "there is no request %u", request.verb);

	*out = (struct launcher_order){ .verb = request.verb };
	if (request.verb != LAUNCHER_ACQUIRE && request.verb != LAUNCHER_SET_MEMORY)
		return 0;
	return check_limits(&request, settings, languages, out, err);
}

/* Exactly one descriptor long, so that the kernel drops any further ones. */
#define CONTROL_BYTES CMSG_LEN(sizeof(int))

union control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

int protocol_send(int fd, const void *data, size_t len, int passed_fd)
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

ssize_t protocol_receive(int fd, void *data, size_t len, int *passed_fd)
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
