#include "worker/interactive_slots.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/prefork.h"
#include "worker/slot.h"

/* After a slot has failed to start, or has ended without a job. */
#define RETRY_MS 1000

struct slots {
	const struct worker *worker;
	/*
	 * By index. A slot writes a byte to its socket as it takes a job, and closes the socket as
	 * it ends.
	 */
	pid_t pids[MAX_INTERACTIVE_SLOTS];
	int fds[MAX_INTERACTIVE_SLOTS];
	size_t count;
	/* The index of the one that has no job, or -1. */
	ssize_t idle;
	int64_t start_at_ms;
};

static void start_slot(struct slots *slots)
{
	size_t index = 0;
	while (slots->pids[index])
		index++;
	int ends[2] = { -1, -1 };
	pid_t pid =
		socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ? -1 : prefork_fork();
	auto_close int ours = ends[0];
	auto_close int theirs = ends[1];
	if (pid == 0)
		_exit(slot_run_interactive(slots->worker, index, theirs));
	if (pid < 0) {
		log_error("cannot start an interactive slot: %s", strerror(errno));
		slots->start_at_ms = clock_ms() + RETRY_MS;
		return;
	}
	slots->pids[index] = pid;
	slots->fds[index] = take_fd(&ours);
	slots->idle = (ssize_t)index;
	slots->count++;
}

static void hear_from(struct slots *slots, size_t index)
{
	char byte;
	ssize_t len = read(slots->fds[index], &byte, 1);
	if (len < 0 && errno == EINTR)
		return;
	bool was_idle = slots->idle == (ssize_t)index;
	if (was_idle)
		slots->idle = -1;
	if (len > 0)
		return;
	int status = 0;
	while (waitpid(slots->pids[index], &status, 0) < 0 && errno == EINTR)
		continue;
	if (WIFSIGNALED(status))
		log_error("an interactive slot was killed by signal %d", WTERMSIG(status));
	if (was_idle)
		slots->start_at_ms = clock_ms() + RETRY_MS;
	close_fd(&slots->fds[index]);
	slots->pids[index] = 0;
	slots->count--;
}

static void await_slots(struct slots *slots, int stop_fd, int timeout_ms)
{
	struct pollfd fds[MAX_INTERACTIVE_SLOTS + 1];
	for (size_t i = 0; i < MAX_INTERACTIVE_SLOTS; i++)
		fds[i] = (struct pollfd){ slots->pids[i] ? slots->fds[i] : -1, POLLIN };
	fds[MAX_INTERACTIVE_SLOTS] = (struct pollfd){ stop_fd, POLLIN };
	poll(fds, ARRAY_SIZE(fds), timeout_ms);
	for (size_t i = 0; i < MAX_INTERACTIVE_SLOTS; i++)
		if (fds[i].revents)
			hear_from(slots, i);
}

int interactive_slots_run(const struct worker *worker)
{
	struct slots slots = { worker, .idle = -1 };
	while (!prefork_stopping()) {
		bool wanted = slots.idle < 0 &&
			      slots.count < (size_t)worker->settings->max_interactive_jobs;
		if (wanted && clock_ms() >= slots.start_at_ms)
			start_slot(&slots);
		else
			await_slots(&slots, prefork_stop_fd(),
				    wanted ? clock_left_ms(slots.start_at_ms) : -1);
	}
	for (size_t i = 0; i < MAX_INTERACTIVE_SLOTS; i++)
		if (slots.pids[i])
			kill(slots.pids[i], SIGTERM);
	while (slots.count)
		await_slots(&slots, -1, -1);
	return 0;
}
