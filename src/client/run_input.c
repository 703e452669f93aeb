#include "client/run_input.h"

#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/thread.h"
#include "client/local_terminal.h"

/* Small enough for the server's request pool to take. */
#define PIECE_BYTES (32 * KIB)
/* Short, since a person may be waiting to see what they typed. */
#define RETRY_PAUSE_MS 100

static ssize_t read_piece(void *context, char *out, size_t count)
{
	struct slice *rest = context;
	size_t len = MIN(count, rest->len);
	if (len)
		memcpy(out, rest->data, len);
	slice_skip(rest, len);
	return (ssize_t)len;
}

/* The offset makes it safe to send again what may have arrived. An empty piece ends the input. */
static int send_piece(struct run_input *input, uint64_t offset, struct slice piece,
		      struct error *err)
{
	auto_free char *path = xasprintf("/jobs/%s/stdin?offset=%" PRIu64 "%s", input->job_id,
					 offset, piece.len ? "" : "&close=true");
	for (int64_t give_up_ms = 0;;) {
		struct slice rest = piece;
		struct http_call call = {
			.method = "POST",
			.path = path,
			.read = read_piece,
			.context = &rest,
			.size = piece.len,
			.stop = &input->stopping,
		};
		int rc = http_client_call(&input->http, &call, NULL, err);
		/* The program may take as long as it likes to read. */
		if (strcmp(input->http.code, "input_full") == 0)
			give_up_ms = 0;
		if (!http_client_may_retry(rc, &give_up_ms, HTTP_CLIENT_RECONNECT_MS))
			return rc;
		if (io_wait(input->stop_fd, POLLIN, clock_ms() + RETRY_PAUSE_MS) == 0)
			return -EINTR;
	}
}

/* Returns 0 once there is no more to send, whatever the reason, unless that is a failure. */
static int send_all(struct run_input *input, struct error *err)
{
	for (uint64_t offset = 0;;) {
		struct pollfd fds[] = { { STDIN_FILENO, POLLIN }, { input->stop_fd, POLLIN } };
		poll(fds, ARRAY_SIZE(fds), -1);
		if (input->stopping)
			return 0;
		auto_buf struct buf piece = { 0 };
		ssize_t len = io_read_some(STDIN_FILENO, &piece, PIECE_BYTES);
		if (len == -EAGAIN || len == -EINTR)
			continue;
		if (input->is_keys && slice_contains(buf_slice(&piece), LOCAL_TERMINAL_CANCEL_KEY))
			return kill(getpid(), SIGINT);
		int rc = send_piece(input, offset, buf_slice(&piece), err);
		if (input->stopping || strcmp(input->http.code, "already_ended") == 0)
			return 0;
		if (rc < 0 || len <= 0)
			return rc;
		offset += piece.len;
	}
}

static void *run_thread(void *context)
{
	struct run_input *input = context;
	struct error err;
	if (send_all(input, &err) < 0) {
		error_format(&input->failure, "cannot send the input: %s", err.message);
		kill(getpid(), SIGINT);
	}
	return NULL;
}

int run_input_start(struct run_input *input, const char *url, const char *job_id, bool is_keys,
		    struct error *err)
{
	*input = (struct run_input){ .job_id = job_id, .is_keys = is_keys, .stop_fd = -1 };
	int rc = http_client_open(&input->http, url, err);
	if (rc < 0)
		return rc;
	input->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (input->stop_fd < 0)
		return error_errno(err, "cannot start a thread");
	rc = thread_start_without_signals(&input->thread, run_thread, input);
	if (rc == 0)
		return 0;
	close_fd(&input->stop_fd);
	return error_set(err, rc, "cannot start a thread: %s", strerror(rc));
}

void run_input_stop(struct run_input *input)
{
	if (input->stop_fd >= 0) {
		input->stopping = true;
		eventfd_write(input->stop_fd, 1);
		pthread_join(input->thread, NULL);
		close_fd(&input->stop_fd);
	}
	http_client_close(&input->http);
}
