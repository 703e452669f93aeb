#include "launcher/spawn.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/paths.h"
#include "base/prefork.h"
#include "config/settings_load.h"
#include "launcher/client.h"

/* Above every descriptor that the launcher starts with. */
#define FIRST_SPARE_FD (LAUNCHER_REPORT_FD + 1)

int launcher_program_open(struct error *err)
{
	auto_free char *path = paths_helper("cee-launcher");
	int fd = open(path, O_PATH | O_CLOEXEC);
	return fd < 0 ? error_errno(err, "cannot open %s, which the package cee-worker has", path)
		      : fd;
}

/* Gives `fds` the numbers from LAUNCHER_SOCKET_FD up, and keeps them open across exec. */
static int arrange_descriptors(int *fds, int count)
{
	/* First out of the way, since one may have a number that another is to get. */
	for (int i = 0; i < count; i++) {
		fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
		if (fds[i] < 0)
			return -1;
	}
	for (int i = 0; i < count; i++)
		if (dup2(fds[i], LAUNCHER_SOCKET_FD + i) < 0)
			return -1;
	return 0;
}

int launcher_exec(int program_fd, const struct settings *settings,
		  const struct languages *languages, int launcher_fd, int report_fd,
		  struct error *err)
{
	/* Blocked, a stop signal waits for the launcher to read it. One may have come already. */
	sigset_t stop;
	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_SETMASK, &stop, NULL);
	if (prefork_stopping())
		raise(SIGTERM);

	settings_export_for_launcher(settings);
	int languages_fd = memfd_create("languages", MFD_CLOEXEC);
	int program = fcntl(program_fd, F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
	int fds[] = { launcher_fd, languages_fd, report_fd };
	if (languages_fd < 0 || program < 0 ||
	    io_write_all(languages_fd, buf_slice(&languages->source), 0) < 0 ||
	    lseek(languages_fd, 0, SEEK_SET) < 0 ||
	    arrange_descriptors(fds, report_fd < 0 ? 2 : 3) < 0)
		return error_errno(err, "cannot prepare cee-launcher");

	const char *const argv[] = { "cee-launcher", report_fd < 0 ? NULL : LAUNCHER_PRIVATE_OPTION,
				     NULL };
	fexecve(program, (char *const *)argv, environ);
	return error_errno(err, "cannot run cee-launcher");
}

static int await_report(int report_fd, struct error *err)
{
	auto_buf struct buf report = { 0 };
	while (io_read_some(report_fd, &report, sizeof(err->message)) == -EINTR)
		continue;
	if (slice_starts_with(buf_slice(&report), LAUNCHER_READY_MARK))
		return 0;
	return error_set(err, EHOSTDOWN, "%s",
			 report.len > 0 ? buf_text(&report) : "the launcher ended as it started");
}

int launcher_start_private(const struct settings *settings, const struct languages *languages,
			   struct launcher_private *out, struct error *err)
{
	auto_close int program_fd = launcher_program_open(err);
	if (program_fd < 0)
		return program_fd;
	int report[2];
	if (pipe2(report, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");
	auto_close int read_fd = report[0];
	auto_close int write_fd = report[1];
	CLEANUP(launcher_socket_close) struct launcher_socket launcher_socket = { -1, -1 };
	int rc = launcher_socket_open(&launcher_socket, err);
	if (rc < 0)
		return rc;

	pid_t pid = fork();
	if (pid < 0)
		return error_errno(err, "cannot start the launcher");
	if (pid == 0) {
		launcher_exec(program_fd, settings, languages, launcher_socket.launcher_fd,
			      write_fd, err);
		io_write_all(write_fd, slice_of(err->message), 0);
		_exit(EXIT_FAILURE);
	}
	close_fd(&write_fd);

	struct launcher_private launcher = { pid, take_fd(&launcher_socket.client_fd) };
	rc = await_report(read_fd, err);
	if (rc < 0)
		launcher_stop_private(&launcher);
	else
		*out = launcher;
	return rc;
}

void launcher_stop_private(struct launcher_private *launcher)
{
	if (launcher->pid <= 0)
		return;
	close_fd(&launcher->client_fd);
	kill(launcher->pid, SIGTERM);
	while (waitpid(launcher->pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	launcher->pid = 0;
}
