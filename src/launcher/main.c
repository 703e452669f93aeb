/*
 * cee-launcher makes sandboxes, keeps some ready, and gives them to slots.
 *
 * It is the one process that holds root or the Docker socket, which comes to the same. So it is a
 * program of its own, without a Redis or Postgres client and without their passwords. It trusts
 * only the settings and languages that it was started with (spawn.h). A client may ask for nothing
 * but what protocol/launcher_messages.c allows, and the launcher never reads what a sandbox writes.
 *
 * The main thread accepts clients. Each client gets a thread (session.c); other threads maintain
 * the warm pool (warm_pool.c) and check the backend (health.c).
 *
 * On SIGTERM, or when no process holds the clients' end of its socket, it destroys every sandbox,
 * also those in use: so stop it after the slots. It ignores SIGINT, which a terminal sends to the
 * whole process group. When a restart cannot help, it exits with PREFORK_EXIT_FATAL.
 */
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

#include "base/io.h"
#include "base/json.h"
#include "base/log.h"
#include "base/packet.h"
#include "base/prefork.h"
#include "base/process.h"
#include "config/settings_load.h"
#include "launcher/session.h"
#include "launcher/spawn.h"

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

static void accept_clients(struct sessions *sessions, int signal_fd)
{
	struct pollfd fds[] = { { LAUNCHER_SOCKET_FD, POLLIN },
				{ signal_fd, POLLIN },
				{ sessions->stop_fd, POLLIN } };
	for (;;) {
		if (poll(fds, ARRAY_SIZE(fds), -1) < 0)
			continue;
		if ((fds[0].revents & ~POLLIN) || fds[1].revents || fds[2].revents)
			return;
		char ignored;
		int fd;
		if (packet_receive(LAUNCHER_SOCKET_FD, &ignored, 1, &fd) >= 0 && fd >= 0)
			session_start(sessions, fd);
	}
}

/* With a `report_fd`, a backend that is away at first is an error, and readiness is told there. */
static int run(const struct settings *settings, const struct languages *languages, int report_fd,
	       struct error *err)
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
	sessions.states = language_states_new(settings, languages, sessions.backend);
	sessions.health =
		health_start(settings, languages, sessions.backend, sessions.states, stop_fd);
	memory_budget_init(&sessions.budget, (uint64_t)settings->worker_memory_mb * MIB);
	sessions.pool = warm_pool_start(settings, languages, sessions.backend, sessions.health,
					&sessions.budget);
	sessions.shared_core = shared_core_start(settings, sessions.backend);

	if (report_fd >= 0 && (rc = health_ready(sessions.health, err)) == 0)
		io_write_all(report_fd, SLICE(LAUNCHER_READY_MARK), 0);
	if (rc == 0)
		accept_clients(&sessions, signal_fd);
	if (rc == 0 && health_ready(sessions.health, err) == -ENOTSUP)
		rc = -ENOTSUP;

	sessions_stop(&sessions);
	shared_core_stop(sessions.shared_core);
	warm_pool_stop(sessions.pool);
	if (!health_stop(sessions.health))
		_exit(rc < 0 ? PREFORK_EXIT_FATAL : EXIT_SUCCESS);
	language_states_free(sessions.states);
	ops->close(sessions.backend);
	return rc;
}

static int run_for_worker(const struct settings *settings, const struct languages *languages)
{
	if (!settings->docker_readonly_rootfs)
		log_warn("DOCKER_READONLY_ROOTFS=false has no effect: a sandbox's root is "
			 "read-only");
	if (settings->sandbox_backend == BACKEND_NATIVE &&
	    (settings->pre_pull_images || settings->pre_pull_languages.count))
		log_warn("PRE_PULL_* have no effect on the native backend: run `cee images pull`");
	struct error err;
	if (run(settings, languages, -1, &err) == 0)
		return EXIT_SUCCESS;
	log_error("the worker cannot go on: %s", err.message);
	return PREFORK_EXIT_FATAL;
}

static int run_private(const struct settings *settings, const struct languages *languages)
{
	struct settings plain = *settings;
	plain.warm_pool_enabled = false;
	plain.pre_pull_images = false;
	plain.pre_pull_languages = (struct strv){ 0 };
	/* Every failure reaches the caller as an error, for it to show in its own way. */
	log_set_level(LEVEL_NONE);

	struct error err;
	if (run(&plain, languages, LAUNCHER_REPORT_FD, &err) == 0)
		return EXIT_SUCCESS;
	io_write_all(LAUNCHER_REPORT_FD, slice_of(err.message), 0);
	return EXIT_FAILURE;
}

static int load(struct settings *settings, struct languages *languages, struct error *err)
{
	int rc = settings_load(settings, NULL, err);
	if (rc < 0)
		return rc;
	auto_close int fd = LAUNCHER_LANGUAGES_FD;
	auto_buf struct buf text = { 0 };
	rc = io_read_all(fd, LANGUAGES_MAX_BYTES, &text);
	if (rc < 0)
		return error_set(err, rc, "cannot read the languages");
	return languages_parse(buf_slice(&text), settings, languages, err);
}

int main(int argc, char **argv)
{
	bool private = argc == 2 && slice_is(slice_of(argv[1]), LAUNCHER_PRIVATE_OPTION);
	if ((argc > 1 && !private) || fcntl(LAUNCHER_SOCKET_FD, F_SETFD, FD_CLOEXEC) < 0 ||
	    fcntl(LAUNCHER_LANGUAGES_FD, F_SETFD, FD_CLOEXEC) < 0 ||
	    (private && fcntl(LAUNCHER_REPORT_FD, F_SETFD, FD_CLOEXEC) < 0)) {
		fputs("cee-launcher is started by `cee worker`, and not by hand\n", stderr);
		return PREFORK_EXIT_FATAL;
	}
	prctl(PR_SET_NAME, "cee-launcher");
	json_init();
	log_set_component("launcher");
	/* The process that started this one has logged the warnings about languages.json. */
	log_set_level(LEVEL_ERROR);

	CLEANUP(settings_free) struct settings settings = { 0 };
	auto_languages struct languages languages = { 0 };
	struct error err;
	if (load(&settings, &languages, &err) < 0) {
		log_error("%s", err.message);
		return PREFORK_EXIT_FATAL;
	}
	log_set_worker(settings.worker_id);
	log_set_level((enum log_level)settings.log_level);
	return private ? run_private(&settings, &languages) : run_for_worker(&settings, &languages);
}
