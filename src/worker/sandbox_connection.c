#include "worker/sandbox_connection.h"

#include <poll.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/utf8.h"

/* The launcher may make this many calls to its backend for one request. */
#define CALLS_PER_REQUEST 6
#define CANCELLED_CALL_MS 500
/* The slowest transfer that is still taken for progress. */
#define MIN_BYTES_PER_MS 4000
#define PROBE_MS 2000
#define READ_BYTES (64 * KIB)

static int tick(struct link *link)
{
	link->ticked_ms = clock_ms();
	enum execute_order order = link->hooks->tick(link->hooks->context);
	if (order == EXECUTE_ABANDON)
		return error_set(link->err, ECANCELED, "the job was abandoned");
	if (order != EXECUTE_CANCEL)
		return 0;
	link->cancelled = true;
	return LINK_CANCELLED;
}

/* Returns the events. What is ready counts even after the deadline: we may be the slow side. */
static int await(struct link *link, int fd, short events, int64_t deadline_ms)
{
	const struct execute_hooks *hooks = link->hooks;
	bool ticking = hooks->tick && !link->cancelled;
	for (;;) {
		struct pollfd fds[] = { { fd, events }, { -1, POLLIN }, { -1, POLLIN } };
		for (size_t i = 0; ticking && i < ARRAY_SIZE(hooks->wake_fds); i++)
			fds[i + 1].fd = hooks->wake_fds[i] > 0 ? hooks->wake_fds[i] : -1;
		bool periodic = ticking && hooks->tick_ms > 0;
		int64_t tick_ms = periodic ? link->ticked_ms + hooks->tick_ms : INT64_MAX;

		int ready = poll(fds, ARRAY_SIZE(fds), clock_left_ms(MIN(deadline_ms, tick_ms)));
		if (ready < 0 && errno != EINTR)
			return error_errno(link->err, "cannot wait for the sandbox");
		if (ticking && (fds[1].revents || fds[2].revents || clock_ms() >= tick_ms)) {
			int rc = tick(link);
			if (rc < 0)
				return rc;
		}
		if (fds[0].revents)
			return fds[0].revents;
		if (ready >= 0 && clock_ms() >= deadline_ms)
			return LINK_SILENT;
	}
}

static int call(struct link *link, struct launcher_request request, struct launcher_reply *reply,
		int *sandbox_fd)
{
	snprintf(request.language, sizeof(request.language), "%s", link->language->id);
	int rc = launcher_send(link->launcher, &request, link->err);
	if (rc < 0)
		return rc;
	int64_t timeout_ms = link->cancelled
				     ? CANCELLED_CALL_MS
				     : CALLS_PER_REQUEST * link->settings->docker_call_timeout_ms;
	rc = await(link, link->launcher->fd, POLLIN, clock_ms() + timeout_ms);
	if (rc < 0) {
		/* A late answer must not be taken for that of the next request. */
		launcher_client_close(link->launcher);
		return rc != LINK_SILENT
			       ? rc
			       : error_set(link->err, EHOSTDOWN, "the launcher does not answer");
	}
	rc = launcher_receive(link->launcher, reply, sandbox_fd, link->err);
	return rc == 0 || rc == -EHOSTDOWN ? rc : -EIO;
}

static struct launcher_request with_limit(const struct link *link, enum launcher_verb verb,
					  int64_t memory_mb, uint64_t held_bytes)
{
	uint64_t max_held_bytes = sandbox_max_held_bytes(link->settings, link->language);
	return (struct launcher_request){ verb, (uint32_t)memory_mb,
					  MIN(held_bytes, max_held_bytes) };
}

void link_close(struct link *link)
{
	close_fd(&link->fd);
	buf_free(&link->out);
	buf_free(&link->in);
	link->out_sent = link->in_taken = 0;
	link->stream = (struct docker_stream){ 0 };
	link->alive = link->greeted = false;
}

int link_acquire(struct link *link, int64_t memory_mb, uint64_t held_bytes)
{
	link_close(link);
	struct launcher_reply reply = { 0 };
	int rc = call(link, with_limit(link, LAUNCHER_ACQUIRE, memory_mb, held_bytes), &reply,
		      &link->fd);
	if (rc < 0)
		return reply.code == -ENOENT ? -EHOSTDOWN : rc;
	if (link->fd < 0)
		return error_set(link->err, EMFILE, "the sandbox's socket did not arrive");
	link->alive = true;
	link->multiplexed = reply.multiplexed;
	link->oom_is_fatal = reply.oom_is_fatal;
	link->nproc = reply.nproc;
	link->usage = reply.usage;
	return 0;
}

int link_set_memory(struct link *link, int64_t memory_mb, uint64_t held_bytes)
{
	struct launcher_reply reply;
	return call(link, with_limit(link, LAUNCHER_SET_MEMORY, memory_mb, held_bytes), &reply,
		    NULL);
}

static int ask_usage(struct link *link, enum launcher_verb verb)
{
	struct launcher_reply reply;
	int rc = call(link, (struct launcher_request){ verb }, &reply, NULL);
	if (rc == 0)
		link->usage = reply.usage;
	return rc;
}

int link_measure(struct link *link)
{
	return ask_usage(link, LAUNCHER_USAGE);
}

int link_autopsy(struct link *link)
{
	link->alive = false;
	return ask_usage(link, LAUNCHER_FINAL_USAGE);
}

void link_kill(struct link *link)
{
	link->alive = false;
	launcher_send(link->launcher, &(struct launcher_request){ LAUNCHER_KILL }, NULL);
}

int64_t link_deadline_ms(const struct link *link, uint64_t extra_bytes)
{
	return clock_ms() + link->settings->docker_call_timeout_ms +
	       (int64_t)((link->out.len + extra_bytes) / MIN_BYTES_PER_MS);
}

int link_violation(struct link *link, const char *what)
{
	return error_set(link->err, LINK_BROKEN, "the sandbox sent %s", what);
}

/* If the sandbox takes no more, what it said last may tell why: so that is no error here. */
static void send_queued(struct link *link)
{
	struct slice left = slice_at(buf_slice(&link->out), link->out_sent, SIZE_MAX);
	if (left.len == 0)
		return;
	ssize_t sent = send(link->fd, left.data, left.len, MSG_DONTWAIT | MSG_NOSIGNAL);
	if (sent < 0 && errno == EAGAIN)
		return;
	link->out_sent += sent < 0 ? left.len : (size_t)sent;
	if (link->out_sent == link->out.len) {
		buf_free(&link->out);
		link->out_sent = 0;
	}
}

static int receive(struct link *link)
{
	char bytes[READ_BYTES];
	ssize_t len = recv(link->fd, bytes, sizeof(bytes), MSG_DONTWAIT);
	if (len < 0 && errno == EAGAIN)
		return 0;
	if (len <= 0)
		return LINK_ENDED;

	buf_consume(&link->in, link->in_taken);
	link->in_taken = 0;
	struct slice received = { bytes, (size_t)len };
	if (!link->multiplexed)
		buf_add_slice(&link->in, received);
	else if (docker_stream_decode(&link->stream, received, &link->in) < 0)
		return link_violation(link, "something that is not its output");
	return 0;
}

/* Silence may be the program's or the backend's, and the launcher knows which. */
static int await_sandbox(struct link *link, int64_t deadline_ms)
{
	for (;;) {
		int64_t probe_ms = clock_ms() + PROBE_MS;
		int rc = await(link, link->fd, link->out.len ? POLLIN | POLLOUT : POLLIN,
			       MIN(deadline_ms, probe_ms));
		if (rc != LINK_SILENT || deadline_ms <= probe_ms)
			return rc;
		struct launcher_reply reply;
		rc = call(link, (struct launcher_request){ LAUNCHER_PROBE }, &reply, NULL);
		if (rc < 0)
			return rc;
	}
}

static int next_of_any_type(struct link *link, int64_t deadline_ms, struct frame *out)
{
	for (;;) {
		struct slice rest = slice_at(buf_slice(&link->in), link->in_taken, SIZE_MAX);
		int rc = frame_next(&rest, out);
		link->in_taken = link->in.len - rest.len;
		if (rc != -EAGAIN)
			return rc < 0 ? link_violation(link, "a frame that is too long") : 0;

		send_queued(link);
		rc = await_sandbox(link, deadline_ms);
		if (rc > 0 && (rc & ~POLLOUT))
			rc = receive(link);
		if (rc < 0)
			return rc;
	}
}

int link_next(struct link *link, int64_t deadline_ms, struct frame *out)
{
	for (;;) {
		int rc = next_of_any_type(link, deadline_ms, out);
		if (rc < 0)
			return rc;
		if (out->type == FRAME_FAULT)
			return error_set(link->err, LINK_BROKEN, "the sandbox failed: %s",
					 utf8_excerpt(out->payload).text);
		if (link->greeted)
			return 0;
		uint64_t version;
		if (out->type != FRAME_HELLO || frame_parse_number(out->payload, &version) < 0 ||
		    version != FRAME_VERSION)
			return link_violation(link, "no greeting of this version");
		link->greeted = true;
	}
}
