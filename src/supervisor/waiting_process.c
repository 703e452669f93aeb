#include "supervisor/waiting_process.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/io.h"
#include "supervisor/program.h"
#include "supervisor/scratch.h"

static bool write_note(struct slice note)
{
	auto_close int fd = open(SANDBOX_WAIT_NOTE, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	return fd >= 0 && io_write_all(fd, note, 0) == 0;
}

bool waiting_process_start(struct waiting_process *waiting, const struct frame_run *run)
{
	int theirs[STREAM_COUNT];
	for (int i = 0; i < STREAM_COUNT; i++) {
		if (pipe2(waiting->pipes[i], O_CLOEXEC) < 0)
			return false;
		theirs[i] = waiting->pipes[i][i != STDIN_FILENO];
	}
	waiting->pid = write_note(SLICE("")) ? fork() : -1;
	if (waiting->pid == 0)
		program_exec(run, &(struct frame_options){ 0 }, theirs, STDERR_FILENO);
	int status;
	return waiting->pid > 0 && waitpid(waiting->pid, &status, WUNTRACED) > 0 &&
	       WIFSTOPPED(status);
}

bool waiting_process_tell(const struct waiting_process *waiting, struct slice note)
{
	/* Anything that has ended meanwhile was killed from outside. */
	return waiting->pid > 0 && waitpid(-1, NULL, WNOHANG) == 0 && write_note(note);
}

int waiting_process_dismiss(struct waiting_process *waiting)
{
	if (!waiting->pid)
		return 0;
	waiting->pid = 0;
	do
		kill(-1, SIGKILL);
	while (waitpid(-1, NULL, __WALL) > 0);
	for (int i = 0; i < STREAM_COUNT; i++) {
		close_fd(&waiting->pipes[i][0]);
		close_fd(&waiting->pipes[i][1]);
	}
	return scratch_clear(false);
}
