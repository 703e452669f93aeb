#include "worker/sandbox/sandbox_connection.h"

#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/packet.h"
#include "base/utf8.h"

/* The launcher may make this many calls to its backend for one request. */
#define CALLS_PER_REQUEST 6
#define CANCELLED_CALL_MS 500
/* More than the time between two notices that a job is waiting for memory. */
#define MEMORY_NOTICE_MS 1000
/* The slowest transfer that is still taken for progress. */
#define MIN_BYTES_PER_MS 4000
/* Of the supervisor's reason for a fault: what a struct error has room for, beside our words. */
#define MAX_REASON_BYTES 900
#define PROBE_MS 2000
/* Dozens of jobs with live input may be quiet for minutes. */
#define INTERACTIVE_PROBE_MS 15000
#define READ_BYTES (64 * KIB)

static enum sandbox_status tick(struct sandbox_connection *sandbox)
{
	sandbox->ticked_ms = clock_ms();
	enum job_decision decision = sandbox->hooks->tick(sandbox->hooks->context);
	if (decision == JOB_ABANDON)
		return sandbox_error(sandbox, SANDBOX_ABANDONED, "the job was abandoned");
	sandbox->cancelled = decision == JOB_CANCEL;
	if (sandbox->feed && !sandbox->cancelled)
		sandbox->feed(sandbox->feed_context);
	return sandbox->cancelled ? SANDBOX_CANCELLED : SANDBOX_OK;
}

/* Fills in `revents`. Events count even after the deadline, since we may be the slow side. */
static enum sandbox_status await_two(struct sandbox_connection *sandbox, struct pollfd *wanted,
				     struct pollfd second, int64_t deadline_ms)
{
	const struct job_hooks *hooks = sandbox->hooks;
	bool ticking = hooks->tick && !sandbox->cancelled;
	for (;;) {
		struct pollfd fds[] = { *wanted, { -1, POLLIN }, { -1, POLLIN }, second };
		for (size_t i = 0; ticking && i < ARRAY_SIZE(hooks->wake_fds); i++)
			fds[i + 1].fd = hooks->wake_fds[i] > 0 ? hooks->wake_fds[i] : -1;
		bool periodic = ticking && hooks->tick_ms > 0;
		int64_t tick_ms = periodic ? sandbox->ticked_ms + hooks->tick_ms : INT64_MAX;

		int ready = poll(fds, ARRAY_SIZE(fds), clock_left_ms(MIN(deadline_ms, tick_ms)));
		if (ready < 0 && errno != EINTR)
			return sandbox_error(sandbox, SANDBOX_FAILED,
					     "cannot wait for the sandbox: %s", strerror(errno));
		if (ticking && (fds[1].revents || fds[2].revents || clock_ms() >= tick_ms)) {
			enum sandbox_status status = tick(sandbox);
			if (status != SANDBOX_OK)
				return status;
		}
		wanted->revents = fds[0].revents;
		if (wanted->revents || fds[3].revents)
			return SANDBOX_OK;
		if (ready >= 0 && clock_ms() >= deadline_ms)
			return SANDBOX_SILENT;
	}
}

static enum sandbox_status await(struct sandbox_connection *sandbox, struct pollfd *wanted,
				 int64_t deadline_ms)
{
	return await_two(sandbox, wanted, (struct pollfd){ -1 }, deadline_ms);
}

static enum sandbox_status await_reply(struct sandbox_connection *sandbox, enum launcher_verb verb)
{
	int64_t timeout_ms =
		sandbox->cancelled ? CANCELLED_CALL_MS
				   : CALLS_PER_REQUEST * sandbox->settings->docker_call_timeout_ms +
					     MEMORY_NOTICE_MS;
	struct pollfd answer = { sandbox->launcher->fd, POLLIN };
	enum sandbox_status status = await(sandbox, &answer, clock_ms() + timeout_ms);
	/* Closing the connection would destroy the sandbox before its figures are read. */
	if (status == SANDBOX_CANCELLED && verb != LAUNCHER_ACQUIRE)
		status = await(sandbox, &answer, clock_ms() + CANCELLED_CALL_MS);
	/* A late answer must not be taken for that of the next request. */
	if (status != SANDBOX_OK)
		launcher_client_close(sandbox->launcher);
	return status == SANDBOX_SILENT
		       ? sandbox_error(sandbox, SANDBOX_AWAY, "the launcher does not answer")
		       : status;
}

static enum sandbox_status call_launcher(struct sandbox_connection *sandbox,
					 struct launcher_request request,
					 struct launcher_reply *reply, int *sandbox_fd)
{
	LAUNCHER_COPY_TEXT(request.language, sandbox->language->id);
	request.role = sandbox->role;
	if (sandbox->interactive)
		LAUNCHER_COPY_TEXT(request.interactive_tenant, sandbox->blobs.tenant);
	bool was_cancelled = sandbox->cancelled;
	int rc = launcher_send(sandbox->launcher, &request, sandbox->err);
	/* -EAGAIN says that the job is still waiting for memory. */
	for (bool waiting = rc == 0; waiting; waiting = rc == -EAGAIN && !reply->error.message[0]) {
		enum sandbox_status status = await_reply(sandbox, request.verb);
		if (status != SANDBOX_OK)
			return sandbox->cancelled ? SANDBOX_CANCELLED : status;
		rc = launcher_receive(sandbox->launcher, reply, sandbox_fd, sandbox->err);
	}
	if (sandbox->cancelled && !was_cancelled)
		return SANDBOX_CANCELLED;
	if (rc == 0)
		return SANDBOX_OK;
	return rc == -EHOSTDOWN ? SANDBOX_AWAY : SANDBOX_FAILED;
}

static struct launcher_request with_limits(const struct sandbox_connection *sandbox,
					   enum launcher_verb verb, struct sandbox_limits limits)
{
	uint64_t max_held_bytes = sandbox_max_held_bytes(sandbox->settings, sandbox->language);
	return (struct launcher_request){
		.verb = verb,
		.memory_mb = (uint32_t)limits.memory_mb,
		.held_bytes = MIN(limits.held_bytes, max_held_bytes),
		.processes = (uint32_t)limits.processes,
		.job_memory_mb = (uint32_t)sandbox->job_memory_mb,
		.slot = sandbox->interactive ? 0 : (uint32_t)sandbox->slot,
		.wants_direct = sandbox->wants_direct,
		.wants_runtime = sandbox->wants_runtime,
		.room_bytes = sandbox->room_bytes,
		.partner_bytes = sandbox->partner_bytes,
	};
}

void sandbox_disconnect(struct sandbox_connection *sandbox)
{
	close_fd(&sandbox->fd);
	buf_free(&sandbox->out);
	buf_free(&sandbox->in);
	sandbox->out_sent = sandbox->in_taken = 0;
	sandbox->stream = (struct docker_stream){ 0 };
	sandbox->alive = sandbox->greeted = sandbox->resetting = sandbox->spent = false;
	sandbox->send_failed = sandbox->runtime_waits = false;
}

enum sandbox_status sandbox_acquire(struct sandbox_connection *sandbox,
				    struct sandbox_limits limits)
{
	sandbox_disconnect(sandbox);
	struct launcher_reply reply = { 0 };
	enum sandbox_status status = call_launcher(
		sandbox, with_limits(sandbox, LAUNCHER_ACQUIRE, limits), &reply, &sandbox->fd);
	sandbox->wants_runtime = false;
	/* -ENOENT: the image has just been removed. */
	if (status != SANDBOX_OK)
		return reply.code == -ENOENT ? SANDBOX_AWAY : status;
	if (sandbox->fd < 0)
		return sandbox_error(sandbox, SANDBOX_FAILED,
				     "the sandbox's socket did not arrive");
	sandbox->alive = true;
	sandbox->direct = !reply.multiplexed;
	sandbox->oom_is_fatal = reply.oom_is_fatal;
	sandbox->lacks_cpu_clock = reply.lacks_cpu_clock;
	sandbox->pinned = reply.pinned;
	sandbox->runtime_waits = reply.runtime_waits;
	sandbox->head_start = reply.head_start;
	sandbox->limits = limits;
	sandbox->probed_ms = clock_ms();
	sandbox->nproc = reply.nproc;
	sandbox->image = reply.image;
	sandbox->usage = reply.usage;
	return SANDBOX_OK;
}

enum sandbox_status sandbox_set_limits(struct sandbox_connection *sandbox,
				       struct sandbox_limits limits)
{
	sandbox->limits = limits;
	struct launcher_reply reply;
	return call_launcher(sandbox, with_limits(sandbox, LAUNCHER_SET_LIMITS, limits), &reply,
			     NULL);
}

static enum sandbox_status ask_usage(struct sandbox_connection *sandbox, enum launcher_verb verb)
{
	struct launcher_reply reply = { 0 };
	enum sandbox_status status =
		call_launcher(sandbox, (struct launcher_request){ verb }, &reply, NULL);
	if (status == SANDBOX_OK || (status == SANDBOX_CANCELLED && reply.usage.counted))
		sandbox->usage = reply.usage;
	return status;
}

enum sandbox_status sandbox_measure_cpu(struct sandbox_connection *sandbox)
{
	return ask_usage(sandbox, LAUNCHER_CPU_USAGE);
}

enum sandbox_status sandbox_measure(struct sandbox_connection *sandbox)
{
	return ask_usage(sandbox, LAUNCHER_USAGE);
}

enum sandbox_status sandbox_measure_ended(struct sandbox_connection *sandbox)
{
	sandbox->alive = false;
	return ask_usage(sandbox, LAUNCHER_FINAL_USAGE);
}

void sandbox_kill(struct sandbox_connection *sandbox)
{
	sandbox->alive = false;
	launcher_send(sandbox->launcher,
		      &(struct launcher_request){ LAUNCHER_KILL, .role = sandbox->role }, NULL);
}

int64_t sandbox_deadline_ms(const struct sandbox_connection *sandbox, uint64_t extra_bytes)
{
	return clock_ms() + sandbox->settings->docker_call_timeout_ms +
	       (sandbox->resetting ? SANDBOX_CLEARING_MS : 0) +
	       (int64_t)((sandbox->out.len + extra_bytes) / MIN_BYTES_PER_MS);
}

enum sandbox_status sandbox_broke_protocol(struct sandbox_connection *sandbox, const char *what)
{
	return sandbox_error(sandbox, SANDBOX_BROKEN, "the sandbox sent %s", what);
}

size_t sandbox_unsent_bytes(const struct sandbox_connection *sandbox)
{
	return sandbox->out.len - sandbox->out_sent;
}

/* A failure to send is no error here: what the sandbox said last will tell why. */
void sandbox_send_now(struct sandbox_connection *sandbox)
{
	struct slice left = slice_at(buf_slice(&sandbox->out), sandbox->out_sent, SIZE_MAX);
	if (left.len == 0 || sandbox->fd < 0)
		return;
	ssize_t sent = send(sandbox->fd, left.data, left.len, MSG_DONTWAIT | MSG_NOSIGNAL);
	if (sent < 0 && errno == EAGAIN)
		return;
	sandbox->send_failed |= sent < 0;
	sandbox->out_sent += sent < 0 ? left.len : (size_t)sent;
	if (sandbox->out_sent == sandbox->out.len) {
		buf_free(&sandbox->out);
		sandbox->out_sent = 0;
	} else if (sandbox->out_sent > sandbox->out.len / 2) {
		/* While input flows, the queue may never be empty. */
		buf_consume(&sandbox->out, sandbox->out_sent);
		sandbox->out_sent = 0;
	}
}

enum sandbox_status sandbox_flush(struct sandbox_connection *sandbox)
{
	int64_t deadline_ms = sandbox_deadline_ms(sandbox, 0);
	for (sandbox_send_now(sandbox); sandbox->out.len; sandbox_send_now(sandbox)) {
		enum sandbox_status status =
			await(sandbox, &(struct pollfd){ sandbox->fd, POLLOUT }, deadline_ms);
		if (status != SANDBOX_OK)
			return status;
	}
	return SANDBOX_OK;
}

enum sandbox_status sandbox_pass_pipe(struct sandbox_connection *sandbox, enum frame_type type,
				      int *fd)
{
	auto_close int passed_fd = take_fd(fd);
	auto_buf struct buf frame = { 0 };
	frame_add(&frame, type, SLICE(""));
	enum sandbox_status status = sandbox_flush(sandbox);
	int64_t deadline_ms = sandbox_deadline_ms(sandbox, 0);
	while (status == SANDBOX_OK) {
		/* So few bytes go whole or not at all. */
		int rc = packet_send(sandbox->fd, frame.data, frame.len, passed_fd);
		if (rc == 0 || rc == -EPIPE || rc == -ECONNRESET)
			break;
		if (rc != -EAGAIN)
			return sandbox_error(sandbox, SANDBOX_FAILED,
					     "cannot pass a pipe to the sandbox: %s",
					     strerror(-rc));
		status = await(sandbox, &(struct pollfd){ sandbox->fd, POLLOUT }, deadline_ms);
	}
	return status;
}

static enum sandbox_status receive(struct sandbox_connection *sandbox)
{
	char bytes[READ_BYTES];
	ssize_t len = recv(sandbox->fd, bytes, sizeof(bytes), MSG_DONTWAIT);
	if (len < 0 && errno == EAGAIN)
		return SANDBOX_OK;
	if (len <= 0)
		return SANDBOX_CLOSED;

	buf_consume(&sandbox->in, sandbox->in_taken);
	sandbox->in_taken = 0;
	struct slice received = { bytes, (size_t)len };
	if (sandbox->direct)
		buf_add_slice(&sandbox->in, received);
	else if (docker_stream_decode(&sandbox->stream, received, &sandbox->in) < 0)
		return sandbox_broke_protocol(sandbox, "something that is not its output");
	return SANDBOX_OK;
}

static struct pollfd wanted_events(const struct sandbox_connection *sandbox)
{
	return (struct pollfd){ sandbox->fd, sandbox->out.len ? POLLIN | POLLOUT : POLLIN };
}

static int64_t next_probe_ms(const struct sandbox_connection *sandbox)
{
	return sandbox->probed_ms + (sandbox->interactive ? INTERACTIVE_PROBE_MS : PROBE_MS);
}

/* A quiet program looks the same as a hung Docker daemon, so ask the launcher now and then. */
static enum sandbox_status probe(struct sandbox_connection *sandbox)
{
	sandbox->probed_ms = clock_ms();
	struct launcher_reply reply;
	return call_launcher(sandbox, (struct launcher_request){ LAUNCHER_PROBE }, &reply, NULL);
}

enum sandbox_status sandbox_await_either(struct sandbox_connection *sandbox,
					 const struct sandbox_connection *first,
					 const struct sandbox_connection *second, int64_t wake_ms)
{
	int64_t probe_ms = next_probe_ms(sandbox);
	struct pollfd stream = wanted_events(first);
	enum sandbox_status status =
		await_two(sandbox, &stream, wanted_events(second), MIN(wake_ms, probe_ms));
	if (status != SANDBOX_SILENT)
		return status;
	return clock_ms() >= probe_ms ? probe(sandbox) : SANDBOX_OK;
}

static enum sandbox_status send_and_receive(struct sandbox_connection *sandbox, int64_t deadline_ms)
{
	sandbox_send_now(sandbox);
	for (;;) {
		int64_t probe_ms = next_probe_ms(sandbox);
		struct pollfd stream = wanted_events(sandbox);
		enum sandbox_status status = await(sandbox, &stream, MIN(deadline_ms, probe_ms));
		if (status == SANDBOX_OK && (stream.revents & ~POLLOUT)) {
			sandbox->probed_ms = clock_ms();
			return receive(sandbox);
		}
		if (status != SANDBOX_SILENT || deadline_ms <= probe_ms)
			return status;
		status = probe(sandbox);
		if (status != SANDBOX_OK)
			return status;
	}
}

static enum sandbox_status next_of_any_type(struct sandbox_connection *sandbox, int64_t deadline_ms,
					    struct frame *out)
{
	for (;;) {
		struct slice rest = slice_at(buf_slice(&sandbox->in), sandbox->in_taken, SIZE_MAX);
		int rc = frame_next(&rest, out);
		sandbox->in_taken = sandbox->in.len - rest.len;
		if (rc != -EAGAIN)
			return rc < 0 ? sandbox_broke_protocol(sandbox, "a frame that is too long")
				      : SANDBOX_OK;
		enum sandbox_status status = send_and_receive(sandbox, deadline_ms);
		if (status != SANDBOX_OK)
			return status;
	}
}

static enum sandbox_status next_unless_fault(struct sandbox_connection *sandbox,
					     int64_t deadline_ms, struct frame *out)
{
	enum sandbox_status status = next_of_any_type(sandbox, deadline_ms, out);
	if (status == SANDBOX_OK && out->type == FRAME_SPENT && sandbox->resetting) {
		sandbox->alive = false;
		sandbox->spent = true;
		return SANDBOX_CLOSED;
	}
	if (status != SANDBOX_OK || out->type != FRAME_FAULT)
		return status;
	auto_buf struct buf reason = { 0 };
	utf8_printable(&reason, utf8_cut(out->payload, MAX_REASON_BYTES));
	return sandbox_error(sandbox, SANDBOX_BROKEN, "the sandbox failed: %.*s",
			     SLICE_ARGS(utf8_cut(buf_slice(&reason), MAX_REASON_BYTES)));
}

static enum sandbox_status take_greeting(struct sandbox_connection *sandbox, int64_t deadline_ms)
{
	struct frame frame;
	enum sandbox_status status = next_unless_fault(sandbox, deadline_ms, &frame);
	if (status != SANDBOX_OK)
		return status;
	uint64_t version;
	if (frame.type != FRAME_HELLO || frame_parse_number(frame.payload, &version) < 0 ||
	    version != FRAME_VERSION)
		return sandbox_broke_protocol(sandbox, "no greeting of this version");
	sandbox->greeted = true;
	return SANDBOX_OK;
}

enum sandbox_status sandbox_await_start(struct sandbox_connection *sandbox)
{
	enum sandbox_status status = take_greeting(sandbox, sandbox_deadline_ms(sandbox, 0));
	return status == SANDBOX_OK ? sandbox_measure_cpu(sandbox) : status;
}

enum sandbox_status sandbox_dismiss_runtime(struct sandbox_connection *sandbox)
{
	if (!sandbox->runtime_waits)
		return SANDBOX_OK;
	sandbox->runtime_waits = false;
	frame_add(&sandbox->out, FRAME_DISMISS, SLICE(""));
	enum sandbox_status status =
		sandbox->greeted ? SANDBOX_OK
				 : take_greeting(sandbox, sandbox_deadline_ms(sandbox, 0));
	return status == SANDBOX_OK ? sandbox_await_start(sandbox) : status;
}

enum sandbox_status sandbox_next_frame(struct sandbox_connection *sandbox, int64_t deadline_ms,
				       struct frame *out)
{
	enum sandbox_status status =
		sandbox->greeted ? SANDBOX_OK : take_greeting(sandbox, deadline_ms);
	return status == SANDBOX_OK ? next_unless_fault(sandbox, deadline_ms, out) : status;
}

enum sandbox_status sandbox_await_answer(struct sandbox_connection *sandbox)
{
	/* A request for no files changes nothing, and is answered. */
	frame_add_collect(&sandbox->out, &(struct frame_collect){ 0 });
	struct frame frame;
	enum sandbox_status status =
		sandbox_next_frame(sandbox, sandbox_deadline_ms(sandbox, 0), &frame);
	if (status != SANDBOX_OK)
		return status;
	return frame.type == FRAME_END ? SANDBOX_OK
				       : sandbox_broke_protocol(sandbox, "a frame out of place");
}

enum sandbox_status sandbox_await_idle(struct sandbox_connection *sandbox)
{
	enum sandbox_status status = sandbox_await_answer(sandbox);
	return status == SANDBOX_OK ? sandbox_measure(sandbox) : status;
}
