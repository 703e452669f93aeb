#include "launcher/runtime_start.h"

#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/amount.h"
#include "base/clock.h"
#include "base/io.h"
#include "protocol/docker_stream.h"
#include "protocol/frame.h"
#include "protocol/waiting_runtime.h"

#define GREETING_BYTES (FRAME_HEADER + sizeof(uint64_t))

static int exchange(const struct settings *settings, const struct sandbox *sandbox,
		    struct slice frame)
{
	/* A greeting is written at once, so it is there whole. */
	char greeting[DOCKER_STREAM_HEADER + GREETING_BYTES];
	size_t len = GREETING_BYTES + (sandbox->multiplexed ? DOCKER_STREAM_HEADER : 0);
	if (recv(sandbox->fd, greeting, len, MSG_DONTWAIT) != (ssize_t)len ||
	    send(sandbox->fd, frame.data, frame.len, MSG_DONTWAIT | MSG_NOSIGNAL) !=
		    (ssize_t)frame.len)
		return -EIO;
	int rc = io_wait(sandbox->fd, POLLIN, clock_ms() + settings->docker_call_timeout_ms);
	if (rc < 0)
		return rc;
	return recv(sandbox->fd, greeting, 1, MSG_DONTWAIT | MSG_PEEK) == 1 ? 0 : -ECHILD;
}

int runtime_start(struct backend *backend, const struct settings *settings,
		  const struct language *language, struct sandbox *sandbox, struct head_start *out,
		  struct error *err)
{
	struct sandbox_usage before, after;
	int rc = backend->ops->usage(backend, sandbox, READ_CPU, &before, err);
	if (rc < 0)
		return rc;
	if (!before.counted)
		return error_set(err, ENOTSUP, "its CPU time cannot be read");

	auto_buf struct buf frame = { 0 };
	waiting_runtime_add_start(&frame, language, settings, backend->nproc);
	int64_t began_ns = clock_ns();
	rc = exchange(settings, sandbox, buf_slice(&frame));
	if (rc == -ECHILD)
		return error_set(err, ECHILD,
				 "it ended and did not wait; is its image up to date?");
	if (rc < 0)
		return error_set(err, rc, "it did not come to wait: %s", strerror(-rc));
	int64_t wall_ns = clock_ns() - began_ns;
	rc = backend->ops->usage(backend, sandbox, READ_CPU, &after, err);
	if (rc < 0)
		return rc;
	out->cpu_ns = (int64_t)less(after.cpu_ns, before.cpu_ns);
	/* What it spent waiting for a core or a disk is not the job's to pay for. */
	out->wall_ns = MIN(wall_ns, out->cpu_ns);
	return 0;
}

int runtime_dismiss(const struct settings *settings, struct sandbox *sandbox)
{
	auto_buf struct buf frame = { 0 };
	frame_add(&frame, FRAME_DISMISS, SLICE(""));
	return exchange(settings, sandbox, buf_slice(&frame));
}
