/*
 * The launcher's process. It holds root or the Docker socket, which comes to the same, and trusts
 * only the settings and languages.json. Clients may ask for nothing but what protocol.c allows, and
 * it never reads what a sandbox writes.
 *
 * This thread answers the door. Each client gets a thread (session.c); others keep the pool
 * (pool.c) and watch the backend (health.c).
 */
#include "launcher/launcher.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/log.h"
#include "base/prefork.h"
#include "base/process.h"
#include "launcher/session.h"
#include "protocol/launcher_messages.h"

#define READY_MARK "\n"

/* Blocked before any thread starts, so that all of them inherit the mask. */
static int open_stop_signal(void)
{
	signal(SIGINT, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

static void answer_door(struct sessions *sessions, int door_fd, int signal_fd)
{
	struct pollfd fds[] = { { door_fd, POLLIN },
				{ signal_fd, POLLIN },
				{ sessions->stop_fd, POLLIN } };
	while (!prefork_stopping()) {
		if (poll(fds, ARRAY_SIZE(fds), -1) < 0)
			continue;
		if ((fds[0].revents & ~POLLIN) || fds[1].revents || fds[2].revents)
			return;
		char knock;
		int fd;
		if (protocol_receive(door_fd, &knock, 1, &fd) >= 0 && fd >= 0)
			session_start(sessions, fd);
	}
}

/* With a `report_fd`, a backend that is away at first is an error, and readiness is told there. */
static int run(const struct settings *settings, const struct languages *languages, int door_fd,
	       int report_fd, struct error *err)
{
	auto_close int signal_fd = open_stop_signal();
	auto_close int stop_fd = eventfd(0, EFD_CLOEXEC);
	if (signal_fd < 0 || stop_fd < 0)
		return error_errno(err, "cannot set up the launcher");
	process_raise_file_limit();
	mallopt(M_ARENA_MAX, 1);

	const struct backend_ops *ops =
		settings->sandbox_backend == BACKEND_NATIVE ? &native_backend : &docker_backend;
	struct sessions sessions = { settings, languages, .stop_fd = stop_fd,
				     .monitor = monitor_new() };
	int rc = ops->open(settings, &sessions.backend, err);
	if (rc < 0)
		return rc;
	sessions.health = health_start(settings, languages, sessions.backend, stop_fd);
	sessions.pool = pool_start(settings, languages, sessions.backend, sessions.health);

	if (report_fd >= 0 && (rc = health_ready(sessions.health, err)) == 0)
		io_write_all(report_fd, SLICE(READY_MARK), 0);
	if (rc == 0)
		answer_door(&sessions, door_fd, signal_fd);
	if (rc == 0 && health_ready(sessions.health, err) == -ENOTSUP)
		rc = -ENOTSUP;

	sessions_stop(&sessions);
	pool_stop(sessions.pool);
	if (!health_stop(sessions.health))
		_exit(rc < 0 ? PREFORK_EXIT_FATAL : EXIT_SUCCESS);
	ops->close(sessions.backend);
	return rc;
}

int launcher_main(const struct settings *settings, const struct languages *languages,
		  int launcher_fd)
{
	if (!settings->docker_readonly_rootfs)
		log_warn("DOCKER_READONLY_ROOTFS=false has no effect: a sandbox's root is "
			 "read-only");
	if (settings->sandbox_backend == BACKEND_NATIVE &&
	    (settings->pre_pull_images || settings->pre_pull_languages.count))
		log_warn("PRE_PULL_* have no effect on the native backend: run `cee images pull`");
	struct error err;
	if (run(settings, languages, launcher_fd, -1, &err) == 0)
		return EXIT_SUCCESS;
	log_error("the worker cannot go on: %s", err.message);
	return PREFORK_EXIT_FATAL;
}

static _Noreturn void run_private(const struct settings *settings,
				  const struct languages *languages, int door_fd, int report_fd)
{
	struct settings plain = *settings;
	plain.warm_pool_enabled = false;
	plain.pre_pull_images = false;
	plain.pre_pull_languages = (struct strv){ 0 };
	/* Every failure reaches the caller as an error, for it to show in its own way. */
	log_set_level(LEVEL_NONE);

	struct error err;
	if (run(&plain, languages, door_fd, report_fd, &err) == 0)
		_exit(EXIT_SUCCESS);
	io_write_all(report_fd, slice_of(err.message), 0);
	_exit(EXIT_FAILURE);
}

static int await_report(int report_fd, struct error *err)
{
	auto_buf struct buf report = { 0 };
	while (io_read_some(report_fd, &report, sizeof(err->message)) == -EINTR)
		continue;
	if (slice_starts_with(buf_slice(&report), READY_MARK))
		return 0;
	return error_set(err, EHOSTDOWN, "%s",
			 report.len > 0 ? buf_text(&report) : "the launcher ended as it started");
}

int launcher_start_private(const struct settings *settings, const struct languages *languages,
			   struct launcher_private *out, struct error *err)
{
	int report[2];
	if (pipe2(report, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");
	auto_close int read_fd = report[0];
	auto_close int write_fd = report[1];
	CLEANUP(launcher_door_close) struct launcher_door door = { -1, -1 };
	int rc = launcher_door_open(&door, err);
	if (rc < 0)
		return rc;

	pid_t pid = fork();
	if (pid < 0)
		return error_errno(err, "cannot start the launcher");
	if (pid == 0) {
		close_fd(&door.client_fd);
		close_fd(&read_fd);
		run_private(settings, languages, door.launcher_fd, write_fd);
	}
	close_fd(&write_fd);

	struct launcher_private launcher = { pid, take_fd(&door.client_fd) };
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
