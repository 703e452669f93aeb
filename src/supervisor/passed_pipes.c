#include "supervisor/passed_pipes.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/io.h"

/*
 * While we hold the pipe, its reader cannot see the program close it. A lock can show that, since
 * it lasts until the last copy of its descriptor is closed. A program that meddles with the lock
 * only changes when EOF comes.
 */
int passed_pipes_open_output(const struct passed_pipes *pipes)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", pipes->output_fd);
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd >= 0)
		flock(fd, LOCK_SH | LOCK_NB);
	return fd;
}

bool passed_pipes_output_is_closed(const struct passed_pipes *pipes)
{
	return flock(pipes->output_fd, LOCK_EX | LOCK_NB) == 0;
}

void passed_pipes_release(struct passed_pipes *pipes, bool drain)
{
	close_fd(&pipes->output_fd);
	pipes->draining =
		drain && pipes->input_fd >= 0 && io_set_nonblocking(pipes->input_fd, true) == 0;
	if (!pipes->draining)
		close_fd(&pipes->input_fd);
}

void passed_pipes_drain(struct passed_pipes *pipes)
{
	static char dropped[16 * KIB];
	ssize_t len = read(pipes->input_fd, dropped, sizeof(dropped));
	if (len == 0 || (len < 0 && errno != EAGAIN))
		passed_pipes_release(pipes, false);
}
