#include "supervisor/streams.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "supervisor/frame_writer.h"
#include "supervisor/terminal.h"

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

static int open_stream(struct streams *streams, int stream)
{
	int *theirs = &streams->theirs[stream];
	if (stream == STDIN_FILENO && streams->passed->input_fd >= 0)
		return *theirs = fcntl(streams->passed->input_fd, F_DUPFD_CLOEXEC, 0);
	if (stream == STDOUT_FILENO && streams->passed->output_fd >= 0)
		return *theirs = passed_pipes_open_output(streams->passed);
	int ends[2];
	if (streams->made_pipes)
		memcpy(ends, streams->made_pipes[stream], sizeof(ends));
	else if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	int *ours = stream == STDIN_FILENO ? &streams->input.write_fd : &streams->ours[stream];
	*ours = ends[stream == STDIN_FILENO];
	*theirs = ends[stream != STDIN_FILENO];
	return fcntl(*ours, F_SETFL, O_NONBLOCK);
}

static int open_terminal(struct streams *streams, struct error *err)
{
	struct terminal terminal;
	int rc = terminal_open(&terminal, streams->terminal_size, err);
	streams->ours[STDOUT_FILENO] = terminal.master_fd;
	streams->theirs[STDIN_FILENO] = terminal.program_fd;
	streams->terminal_fd = terminal.probe_fd;
	if (rc < 0)
		return rc;
	streams->input.write_fd = fcntl(terminal.master_fd, F_DUPFD_CLOEXEC, 0);
	for (int i = STDOUT_FILENO; i <= STDERR_FILENO; i++)
		streams->theirs[i] = fcntl(terminal.program_fd, F_DUPFD_CLOEXEC, 0);
	return streams->input.write_fd < 0 || streams->theirs[STDERR_FILENO] < 0
		       ? error_errno(err, "cannot set up the terminal")
		       : 0;
}

void streams_add_input(struct streams *streams, struct slice bytes)
{
	struct slice kept = streams->terminal_size
				    ? terminal_interrupt_under_gvisor(streams->terminal_fd, bytes)
				    : bytes;
	streams->input.unreported_bytes += bytes.len - kept.len;
	program_input_add(&streams->input, kept);
}

void streams_end_input(struct streams *streams)
{
	/* A terminal has no end. The first Ctrl-D may only hand over an unfinished line. */
	if (streams->terminal_size)
		program_input_add(&streams->input, SLICE(TERMINAL_EOF TERMINAL_EOF));
	program_input_end(&streams->input);
}

int streams_open(struct streams *streams, bool merged, struct error *err)
{
	struct program_input *input = &streams->input;
	input->write_fd = input->watched_fd = streams->terminal_fd = -1;
	for (int i = 0; i < STREAM_COUNT; i++)
		streams->ours[i] = streams->theirs[i] = -1;
	if (streams->terminal_size)
		return open_terminal(streams, err);
	for (int i = 0; i < (merged ? STDERR_FILENO : STREAM_COUNT); i++)
		if (open_stream(streams, i) < 0)
			return error_errno(err, "cannot make a pipe");
	/* Waiting for another program, or for a person, is no fault of ours. */
	if (!streams->joined && !streams->live && (input->open || streams->passed->input_fd >= 0)) {
		input->watched_fd = fcntl(streams->theirs[STDIN_FILENO], F_DUPFD_CLOEXEC, 0);
		if (input->watched_fd < 0)
			return error_errno(err, "cannot set up a pipe");
	}
	if (input->open && !streams->joined && !streams->live)
		fcntl(input->write_fd, F_SETPIPE_SZ, (int)LARGE_PIPE_BYTES);
	/* As with a passed pipe, a writer notices nothing when the program closes its stdin. */
	if (input->open && streams->joined)
		streams->passed->input_fd =
			fcntl(streams->theirs[STDIN_FILENO], F_DUPFD_CLOEXEC, 0);
	if (merged) {
		streams->theirs[STDERR_FILENO] =
			fcntl(streams->theirs[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0);
		if (streams->theirs[STDERR_FILENO] < 0)
			return error_errno(err, "cannot set up a pipe");
	}
	program_input_write(input);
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
	close_fd(&streams->input.write_fd);
	close_fd(&streams->input.watched_fd);
	close_fd(&streams->terminal_fd);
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
	if (streams->joined && stream == STDOUT_FILENO)
		streams->untaken_bytes += (size_t)len;
	else
		streams->printed_bytes += (size_t)len;
	if (stream == STDERR_FILENO)
		streams->stderr_bytes += (size_t)len;
	streams->cut[stream] |= kept < (size_t)len;
	frame_add_chunks(streams->unsent, stream == STDOUT_FILENO ? FRAME_STDOUT : FRAME_STDERR,
			 (struct slice){ chunk, kept });
	return (size_t)len;
}

int64_t streams_wanted(const struct streams *streams, struct pollfd fds[STREAM_COUNT])
{
	bool paused = clock_ms() < streams->resume_ms;
	bool reading = !paused && streams->unsent->len < FRAME_WRITER_FULL_BYTES;
	bool feeding = program_input_is_pending(&streams->input);
	fds[STDIN_FILENO] = (struct pollfd){ feeding ? streams->input.write_fd : -1, POLLOUT };
	for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
		fds[stream] = (struct pollfd){ reading ? streams->ours[stream] : -1, POLLIN };
	if (streams->untaken_bytes >= FRAME_WINDOW_BYTES)
		fds[STDOUT_FILENO].fd = -1;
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
		program_input_write(&streams->input);
	program_input_report(&streams->input);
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
	bool relayed = streams->joined && streams->ours[STDOUT_FILENO] >= 0;
	/* A terminal holds only 4 KiB, and so would fill during a pause. */
	if (any_read && all_can_wait && !relayed && !streams->terminal_size) {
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

bool streams_stdout_is_closed(const struct streams *streams)
{
	return streams->passed->output_fd >= 0 ? passed_pipes_output_is_closed(streams->passed)
					       : streams->ours[STDOUT_FILENO] < 0;
}

void streams_pass_on_eof(struct streams *streams)
{
	if (streams->passed->output_fd >= 0)
		close_fd(&streams->passed->output_fd);
	else
		frame_add(streams->unsent, FRAME_STDOUT_CLOSED, SLICE(""));
}
