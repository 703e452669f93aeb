#include "base/prefork.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <systemd/sd-daemon.h>
#include <time.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"

#define DEFAULT_GRACE_MS 10000
/* Each time that a child dies younger than this, the delay before its restart doubles. */
#define STABLE_AFTER_MS 2000
#define FIRST_RESTART_DELAY_MS 50
#define MAX_RESTART_DELAY_MS 2000
#define IDLE_MS 60000
#define TEND_MS 1000

struct child {
	const struct prefork_group *group;
	size_t index;
	/* 0 while it is not running. */
	pid_t pid;
	int64_t started_ms;
	int64_t restart_delay_ms;
	bool told_to_stop;
	/* When to start it, or when to kill it once it has been told to stop. */
	int64_t due_ms;
};

struct master {
	struct child *children;
	size_t count;
	bool stopping;
	int exit_code;
};

static volatile sig_atomic_t stop_requested;
static int stop_fd = -1;

static void on_stop_signal(UNUSED int number)
{
	int saved = errno;
	uint64_t one = 1;
	stop_requested = 1;
	UNUSED ssize_t written = write(stop_fd, &one, sizeof(one));
	errno = saved;
}

void prefork_catch_stop(bool restart)
{
	struct sigaction action = { .sa_handler = on_stop_signal,
				    .sa_flags = restart ? SA_RESTART : 0 };
	sigaction(SIGTERM, &action, NULL);
}

bool prefork_stopping(void)
{
	return stop_requested;
}

int prefork_stop_fd(void)
{
	return stop_fd;
}

bool prefork_sleep_ms(int64_t ms)
{
	io_wait(stop_fd, POLLIN, clock_ms() + ms);
	return !stop_requested;
}

pid_t prefork_fork(void)
{
	pid_t parent_pid = getpid();
	fflush(NULL);
	pid_t pid = fork();
	if (pid != 0)
		return pid;
	close_fd(&stop_fd);
	stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (stop_fd < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent_pid)
		_exit(1);
	return 0;
}

static _Noreturn void run_child(const struct child *child)
{
	/* In a new session Ctrl-C cannot reach it, even once an exec has reset its signals. */
	setsid();
	unsetenv("NOTIFY_SOCKET");
	signal(SIGINT, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	/* Some children are stopped with it, and a shell starts background jobs with it ignored. */
	signal(SIGQUIT, SIG_DFL);
	prefork_catch_stop(false);
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);

	char title[16];
	snprintf(title, sizeof(title), "cee-%s", child->group->name);
	prctl(PR_SET_NAME, title);
	log_set_component(child->group->name);
	int exit_code = child->group->run(child->group->context, child->index);
	fflush(NULL);
	_exit(exit_code);
}

static void start_child(struct child *child)
{
	pid_t pid = prefork_fork();
	if (pid == 0)
		run_child(child);
	if (pid < 0) {
		log_error("cannot start %s: %s", child->group->name, strerror(errno));
		child->due_ms = clock_ms() + MAX_RESTART_DELAY_MS;
		return;
	}
	child->pid = pid;
	child->started_ms = clock_ms();
	child->told_to_stop = false;
	child->due_ms = INT64_MAX;
	if (child->group->started)
		child->group->started(child->group->context, child->index, pid);
}

static void tell_to_stop(struct child *child)
{
	const struct prefork_group *group = child->group;
	if (!child->pid || child->told_to_stop)
		return;
	child->told_to_stop = true;
	child->due_ms =
		clock_ms() + (group->stop_grace_ms ? group->stop_grace_ms : DEFAULT_GRACE_MS);
	kill(child->pid, group->stop_signal ? group->stop_signal : SIGTERM);
	kill(child->pid, SIGCONT);
}

static void begin_stop(struct master *master)
{
	if (!master->stopping)
		sd_notify(0, "STOPPING=1");
	master->stopping = true;
}

static void handle_child_exit(struct master *master, struct child *child, int status)
{
	const struct prefork_group *group = child->group;
	pid_t pid = child->pid;
	child->pid = 0;
	if (group->ended)
		group->ended(group->context, child->index, pid);

	if (WIFEXITED(status) && WEXITSTATUS(status) == PREFORK_EXIT_FATAL) {
		log_error("%s cannot run as it is set up; stopping", group->name);
		master->exit_code = PREFORK_EXIT_FATAL;
		begin_stop(master);
	} else if (!child->told_to_stop && WIFSIGNALED(status)) {
		log_warn("%s (pid %d) was ended by signal %d", group->name, pid, WTERMSIG(status));
	} else if (!child->told_to_stop) {
		log_warn("%s (pid %d) exited with code %d", group->name, pid, WEXITSTATUS(status));
	}

	if (child->told_to_stop || clock_ms() - child->started_ms >= STABLE_AFTER_MS)
		child->restart_delay_ms = 0;
	else if (child->restart_delay_ms * 2 <= MAX_RESTART_DELAY_MS)
		child->restart_delay_ms = child->restart_delay_ms ? child->restart_delay_ms * 2
								  : FIRST_RESTART_DELAY_MS;
	child->due_ms = clock_ms() + child->restart_delay_ms;
}

static void reap_children(struct master *master)
{
	int status = 0;
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
		for (size_t i = 0; i < master->count; i++)
			if (master->children[i].pid == pid)
				handle_child_exit(master, &master->children[i], status);
}

static void stop_stage(struct master *master, int stage)
{
	for (size_t i = 0; i < master->count; i++)
		if (master->children[i].group->stop_stage == stage)
			tell_to_stop(&master->children[i]);
}

/* The lowest stage with a live child, or -1. */
static int lowest_live_stage(const struct master *master)
{
	int stage = -1;
	for (size_t i = 0; i < master->count; i++) {
		const struct child *child = &master->children[i];
		if (child->pid && (stage < 0 || child->group->stop_stage < stage))
			stage = child->group->stop_stage;
	}
	return stage;
}

/*
 * Starts the children whose restart is due, and kills those whose grace has run out. Returns the
 * time of the next such event, or `next_ms` if that is sooner.
 */
static int64_t start_and_kill_due(struct master *master, int64_t next_ms)
{
	/* During a stop, later stages are still restarted: the one that is stopping needs them. */
	int stopped_stage = master->stopping ? lowest_live_stage(master) : -1;
	for (size_t i = 0; i < master->count; i++) {
		struct child *child = &master->children[i];
		if (!child->pid && (child->group->stop_stage <= stopped_stage || master->exit_code))
			continue;
		if (child->due_ms <= clock_ms() && child->pid) {
			log_warn("%s (pid %d) did not stop in time; killing it", child->group->name,
				 child->pid);
			kill(child->pid, SIGKILL);
			child->due_ms = INT64_MAX;
		} else if (child->due_ms <= clock_ms()) {
			start_child(child);
		}
		if (child->due_ms < next_ms)
			next_ms = child->due_ms;
	}
	return next_ms;
}

/* Returns when to call it again, or `next_ms` if that is sooner. */
static int64_t tend_children(const struct master *master, int64_t next_ms)
{
	for (size_t i = 0; i < master->count; i++) {
		const struct child *child = &master->children[i];
		if (!child->pid || !child->group->tend)
			continue;
		child->group->tend(child->group->context, child->index, child->pid);
		next_ms = MIN(next_ms, clock_ms() + TEND_MS);
	}
	return next_ms;
}

static void wait_for_signal(struct master *master, const sigset_t *signals, int64_t deadline_ms)
{
	int64_t left_ms = clock_left_ms(deadline_ms);
	struct timespec timeout = { left_ms / 1000, left_ms % 1000 * NS_PER_MS };
	int number = sigtimedwait(signals, NULL, &timeout);
	if (number == SIGTERM || number == SIGINT)
		begin_stop(master);
	else if (number == SIGHUP)
		stop_stage(master, 0);
	reap_children(master);
}

static void supervise(struct master *master, const sigset_t *signals)
{
	uint64_t watchdog_us = 0;
	bool has_watchdog = sd_watchdog_enabled(0, &watchdog_us) > 0;
	int64_t period_ms = has_watchdog ? (int64_t)(watchdog_us / 3000) + 1 : IDLE_MS;

	start_and_kill_due(master, 0);
	sd_notify(0, "READY=1");
	while (!master->stopping || lowest_live_stage(master) >= 0) {
		if (master->stopping)
			stop_stage(master, lowest_live_stage(master));
		if (has_watchdog)
			sd_notify(0, "WATCHDOG=1");
		int64_t next_ms = start_and_kill_due(master, clock_ms() + period_ms);
		wait_for_signal(master, signals, tend_children(master, next_ms));
	}
}

int prefork_run(const struct prefork_group *groups, size_t count)
{
	struct master master = { 0 };
	for (size_t g = 0; g < count; g++) {
		master.children = xreallocarray(master.children, master.count + groups[g].count,
						sizeof(*master.children));
		for (size_t i = 0; i < groups[g].count; i++)
			master.children[master.count++] = (struct child){ &groups[g], i };
	}

	sigset_t signals;
	sigemptyset(&signals);
	static const int handled[] = { SIGTERM, SIGINT, SIGHUP, SIGCHLD };
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		sigaddset(&signals, handled[i]);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);

	supervise(&master, &signals);
	free(master.children);
	return master.exit_code;
}
