#include "supervisor/streams.h"

#include <fcntl.h>
#include <sys/param.h>

#include "base/clock.h"
#include "supervisor/frame_writer.h"

/*
 * A program that writes line by line would wake the supervisor for each one, and pay for that. So
 * after a small read the pipes are left alone for a moment, which is too short for them to fill.
 */
#define SMALL_READ_BYTES (4 * KIB)
#define PAUSE_MS 2
/*
 * A program that buffers its output writes 4 KiB at a time, and fills a default pipe sooner than
 * the pause ends. So a stream that prints much gets a larger pipe, with a pause after every read
 * that empties it. Not every pipe starts so, because the kernel caps the pipe memory of a user.
 */
#define ENLARGE_AFTER_BYTES (64 * KIB)
#define LARGE_PIPE_BYTES (512 * KIB)
/* A program that fills even that pipe in a pause would be slowed, so it gets none for this long. */
#define FAST_MS 20

static void feed_input(struct streams *streams)
{
	int *fd = &streams->ours[STDIN_FILENO];
	struct slice *input = &streams->input;
	ssize_t written = input->len ? write(*fd, input->data, input->len) : 0;
	if (written > 0)
		slice_skip(input, (size_t)written);
	if (input->len == 0 || (written < 0 && errno != EAGAIN))
		close_fd(fd);
}

int streams_open(struct streams *streams, bool merged, struct error *err)
{
	for (int i = 0; i < STREAM_COUNT; i++)
		streams->ours[i] = streams->theirs[i] = -1;
	for (int i = 0; i < (merged ? STDERR_FILENO : STREAM_COUNT); i++) {
		int ends[2];
		if (pipe2(ends, O_CLOEXEC) < 0)
			return error_errno(err, "cannot make a pipe");
		streams->ours[i] = ends[i == STDIN_FILENO];
		streams->theirs[i] = ends[i != STDIN_FILENO];
		if (fcntl(streams->ours[i], F_SETFL, O_NONBLOCK) < 0)
			return error_errno(err, "cannot set up a pipe");
	}
	if (merged) {
		streams->theirs[STDERR_FILENO] =
			fcntl(streams->theirs[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0);
		if (streams->theirs[STDERR_FILENO] < 0)
			return error_errno(err, "cannot set up a pipe");
	}
	feed_input(streams);
	return 0;
}

void streams_close_theirs(struct streams *streams)
{
	for (int i = 0; i < STREAM_COUNT; i++)
		close_fd(&streams->theirs[i]);
}

void streams_close(struct streams *streams)
{
	streams_close_theirs(streams);
	for (int i = 0; i < STREAM_COUNT; i++)
		close_fd(&streams->ours[i]);
}

/* Returns the number of bytes read. */
static size_t forward_output(struct streams *streams, int stream)
{
	static char chunk[FRAME_CHUNK_BYTES];
	if (streams->ours[stream] < 0)
		return 0;
	ssize_t len = read(streams->ours[stream], chunk, sizeof(chunk));
	if (len == 0)
		close_fd(&streams->ours[stream]);
	if (len <= 0)
		return 0;

	size_t kept = MIN((size_t)len, streams->room_bytes[stream]);
	streams->room_bytes[stream] -= kept;
	streams->printed_bytes += (size_t)len;
	streams->cut[stream] |= kept < (size_t)len;
	frame_add_chunks(streams->unsent, stream == STDOUT_FILENO ? FRAME_STDOUT : FRAME_STDERR,
			 (struct slice){ chunk, kept });
	return (size_t)len;
}

int64_t streams_wanted(const struct streams *streams, struct pollfd fds[STREAM_COUNT])
{
	bool paused = clock_ms() < streams->resume_ms;
	bool reading = !paused && streams->unsent->len < FRAME_WRITER_FULL_BYTES;
	fds[STDIN_FILENO] = (struct pollfd){ streams->ours[STDIN_FILENO], POLLOUT };
	for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
		fds[stream] = (struct pollfd){ reading ? streams->ours[stream] : -1, POLLIN };
	return paused ? streams->resume_ms : INT64_MAX;
}

static void enlarge_if_busy(struct streams *streams, int stream)
{
	if (streams->tried_enlarging[stream] || streams->printed_bytes < ENLARGE_AFTER_BYTES)
		return;
	streams->tried_enlarging[stream] = true;
	streams->enlarged[stream] =
		fcntl(streams->ours[stream], F_SETPIPE_SZ, (int)LARGE_PIPE_BYTES) >= 0;
}

/* Whether a read of `len` bytes shows that the stream's pipe can be left alone for a pause. */
static bool can_wait(struct streams *streams, int stream, size_t len)
{
	if (!streams->enlarged[stream] || clock_ms() < streams->fast_until_ms)
		return len < SMALL_READ_BYTES;
	streams->backlog_bytes += len;
	if (streams->backlog_bytes < LARGE_PIPE_BYTES * 3 / 4)
		return len < FRAME_CHUNK_BYTES;
	streams->backlog_bytes = 0;
	streams->fast_until_ms = clock_ms() + FAST_MS;
	return false;
}

void streams_serve(struct streams *streams, const struct pollfd fds[STREAM_COUNT])
{
	if (fds[STDIN_FILENO].revents)
		feed_input(streams);
	bool any_read = false;
	bool all_can_wait = true;
	for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
		size_t len = fds[stream].revents ? forward_output(streams, stream) : 0;
		if (len == 0)
			continue;
		enlarge_if_busy(streams, stream);
		any_read = true;
		all_can_wait &= can_wait(streams, stream, len);
	}
	if (any_read && all_can_wait) {
		streams->resume_ms = clock_ms() + PAUSE_MS;
		streams->backlog_bytes = 0;
	}
}

void streams_drain(struct streams *streams)
{
	for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
		while (forward_output(streams, stream) > 0)
			continue;
}
