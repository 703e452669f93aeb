#include "host/serve_log.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/folder.h"
#include "base/io.h"
#include "base/log.h"
#include "base/prefork.h"

#define NAME "serve.log"
#define OLD_NAME "serve.log.1"
/* Some 5,000 lines, and by default the most that an unprivileged process may ask for. */
#define PIPE_BYTES MIB

struct writer {
	const struct serve_log *log;
	int fd;
	size_t lost_lines;
};

/* Takes the file's room in advance, so that a full disk cannot keep its own report out of it. */
static int open_reserved(const struct serve_log *log, const char *name)
{
	int fd = folder_claim_file(log->state_fd, name, O_WRONLY | O_APPEND, 0640);
	if (fd >= 0)
		fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, log->max_bytes);
	return fd;
}

int serve_log_open(const struct settings *settings, int state_fd, struct serve_log *out,
		   struct error *err)
{
	struct serve_log log = { state_fd, settings->max_log_mb * (int64_t)MIB };
	auto_close int fd = open_reserved(&log, NAME);
	/* A rotation replaces the old file, which frees the room for a new one. */
	auto_close int old_fd = fd < 0 ? fd : open_reserved(&log, OLD_NAME);
	if (old_fd < 0)
		return error_set(err, old_fd, "cannot open %s/%s: %s", settings->cee_state_dir,
				 fd < 0 ? NAME : OLD_NAME, strerror(-old_fd));

	/* Non-blocking: if the writer hangs, lines are dropped and the parts go on. */
	int ends[2];
	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return error_errno(err, "cannot make a pipe for the log");
	auto_close int read_fd = ends[0];
	auto_close int write_fd = ends[1];
	fcntl(read_fd, F_SETPIPE_SZ, (int)PIPE_BYTES);
	if (dup2(write_fd, STDOUT_FILENO) < 0 || dup2(write_fd, STDERR_FILENO) < 0)
		return error_errno(err, "cannot redirect the log");
	log.pipe_fd = take_fd(&read_fd);
	*out = log;
	return 0;
}

/* Leaves a file open that has room for `len` more bytes, and returns its size or -1. */
static off_t make_room(struct writer *writer, size_t len)
{
	const struct serve_log *log = writer->log;
	for (int tries = 0; tries < 3; tries++) {
		struct stat status;
		if (writer->fd >= 0 && fstat(writer->fd, &status) == 0 && status.st_nlink) {
			if (status.st_size + (off_t)len <= log->max_bytes)
				return status.st_size;
			folder_remove(log->state_fd, OLD_NAME);
			renameat(log->state_fd, NAME, log->state_fd, OLD_NAME);
		}
		close_fd(&writer->fd);
		writer->fd = open_reserved(log, NAME);
	}
	return -1;
}

static void write_line(struct writer *writer, struct slice line)
{
	off_t size = make_room(writer, line.len);
	if (size >= 0 && io_write_all(writer->fd, line, 0) == 0) {
		if (writer->lost_lines)
			log_warn("%zu lines could not be written to " NAME, writer->lost_lines);
		writer->lost_lines = 0;
		return;
	}
	writer->lost_lines++;
	/* Take back the part that was written. */
	if (size >= 0 && ftruncate(writer->fd, size) < 0)
		close_fd(&writer->fd);
}

/* Each line enters the pipe in one write, so a read that empties the pipe ends with a line. */
static void copy_lines(struct writer *writer)
{
	auto_buf struct buf text = { 0 };
	io_read_some(writer->log->pipe_fd, &text, PIPE_BYTES);
	for (struct slice rest = buf_slice(&text); rest.len;) {
		const char *end = memchr(rest.data, '\n', rest.len);
		struct slice line = { rest.data, end ? (size_t)(end - rest.data) + 1 : rest.len };
		write_line(writer, line);
		slice_skip(&rest, line.len);
	}
}

int serve_log_run(void *context, UNUSED size_t index)
{
	struct writer writer = { .log = context, .fd = -1 };
	struct pollfd fds[] = { { writer.log->pipe_fd, POLLIN }, { prefork_stop_fd(), POLLIN } };
	for (bool last = false; !last;) {
		poll(fds, ARRAY_SIZE(fds), -1);
		last = prefork_stopping();
		copy_lines(&writer);
	}
	close_fd(&writer.fd);
	return 0;
}
