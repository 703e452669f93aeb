/*
 * A program can hold a pipe's lock for as long as it runs, by a splice() that blocks. Every other
 * use of the pipe then blocks too, even with O_NONBLOCK. So once the program may have the pipe,
 * only a thread that nobody waits for touches it.
 */
#include "worker/sandbox/input_pipe.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/thread.h"

/* The most that Linux allows by default. */
#define PIPE_BYTES MIB
#define PAUSE_MS 1

struct writer {
	int file_fd, pipe_fd;
	/* A socket to the slot, which closes it to stop the thread. An error is sent there. */
	int slot_fd;
	off_t offset, len;
	int pipe_bytes;
};

/* Fills the pipe with references to the file's cached pages. A full pipe is no error. */
static int fill(struct writer *writer)
{
	while (writer->offset < writer->len) {
		ssize_t count = splice(writer->file_fd, &writer->offset, writer->pipe_fd, NULL,
				       (size_t)(writer->len - writer->offset), SPLICE_F_NONBLOCK);
		if (count == 0)
			return -ENODATA;
		if (count < 0 && errno != EINTR)
			return errno == EAGAIN ? 0 : -errno;
	}
	return 0;
}

static void writer_free(struct writer **writer)
{
	if (!*writer)
		return;
	close_fd(&(*writer)->file_fd);
	close_fd(&(*writer)->pipe_fd);
	close_fd(&(*writer)->slot_fd);
	free(TAKE_PTR(*writer));
}

static void *write_rest(void *context)
{
	CLEANUP(writer_free) struct writer *writer = context;
	struct pollfd fds[] = { { writer->slot_fd, POLLIN }, { writer->pipe_fd, POLLOUT } };
	int rc = 0;
	while (rc == 0 && writer->offset < writer->len) {
		if (poll(fds, ARRAY_SIZE(fds), -1) > 0 && fds[0].revents)
			break;
		off_t before = writer->offset;
		rc = fill(writer);
		/* A program that reads a page at a time would pay for waking us after each. */
		if (writer->offset - before < writer->pipe_bytes / 4)
			poll(fds, 1, PAUSE_MS);
	}
	/* Before the pipe is closed, so the slot has this by the time that the program ends. */
	if (rc < 0 && rc != -EPIPE)
		send(writer->slot_fd, &rc, sizeof(rc), MSG_NOSIGNAL);
	return NULL;
}

static int start_thread(struct writer **writer, int *writer_fd)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return -errno;
	auto_close int ours = ends[0];
	(*writer)->slot_fd = ends[1];

	/* The thread must not take the slot's signals, nor die of SIGPIPE. */
	pthread_t thread;
	int code = thread_start_without_signals(&thread, write_rest, *writer);
	if (code != 0)
		return -code;
	pthread_detach(thread);
	*writer = NULL;
	*writer_fd = take_fd(&ours);
	return 0;
}

int input_pipe_open(const struct byte_source *file, int *read_fd, int *writer_fd)
{
	*writer_fd = -1;
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return -errno;
	auto_close int theirs = ends[0];
	CLEANUP(writer_free) struct writer *writer = xcalloc(1, sizeof(*writer));
	*writer = (struct writer){ .file_fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0),
				   .pipe_fd = ends[1],
				   .slot_fd = -1,
				   .len = (off_t)file->file_len };
	/* The program has another uid. It may open /dev/stdin again, but only to read. */
	if (writer->file_fd < 0 || fchmod(theirs, 0444) < 0)
		return -errno;
	/* If the kernel refuses, feeding is only slower. */
	fcntl(theirs, F_SETPIPE_SZ, (int)MIN(file->file_len, PIPE_BYTES));
	writer->pipe_bytes = fcntl(theirs, F_GETPIPE_SZ);

	int rc = fill(writer);
	if (rc == 0 && writer->offset < writer->len)
		rc = start_thread(&writer, writer_fd);
	if (rc == 0)
		*read_fd = take_fd(&theirs);
	return rc;
}

int input_pipe_stop(int *writer_fd)
{
	int rc = 0;
	if (*writer_fd >= 0 && recv(*writer_fd, &rc, sizeof(rc), 0) != sizeof(rc))
		rc = 0;
	close_fd(writer_fd);
	return rc;
}
