#include "host/redis_log.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "host/redis_failure.h"

/* A line that came longer than this before the end does not explain it. */
#define RELEVANT_US INT64_C(10000000)
#define READY_WORDS "to accept connections"
#define STOPPED_WORDS "is now ready to exit"

/* A line starts with "PID:ROLE DAY MONTH YEAR TIME", and then # for a warning or * for news. */
static const char *without_prefix(const char *line, bool *is_news)
{
	const char *mark = line + strspn(line, "0123456789");
	mark = *mark == ':' ? strpbrk(mark, "#*") : NULL;
	*is_news = mark && *mark == '*';
	return mark && mark[1] == ' ' ? mark + 2 : line;
}

static bool is_known(const char *reason)
{
	return redis_failure_kind_of(reason) != REDIS_FAILURE_OTHER;
}

static bool is_recent(const struct redis_failure *failure)
{
	return clock_unix_us() - failure->unix_us < RELEVANT_US;
}

/* Keeps the latest warning, unless one just before it gave a known cause. */
static void note_line(struct redis_failure *failure, const char *line, bool is_news)
{
	if (strstr(line, STOPPED_WORDS))
		line = "";
	else if (is_news || (!is_known(line) && is_known(failure->reason) && is_recent(failure)))
		return;
	failure->unix_us = clock_unix_us();
	snprintf(failure->reason, sizeof(failure->reason), "%.*s", (int)sizeof(failure->reason) - 1,
		 line);
}

static void report(const struct settings *settings, const struct redis_failure *failure)
{
	auto_free char *remedy = redis_failure_remedy(settings, failure);
	if (is_known(failure->reason))
		log_error("Redis died: \"%s\". To repair it, %s", failure->reason, remedy);
	else if (*failure->reason)
		log_warn("Redis died; its last line was: %s", failure->reason);
}

static _Noreturn void read_log(const struct settings *settings, int read_fd)
{
	/* It must outlast the signals that end Redis's process group, or its systemd unit. */
	signal(SIGTERM, SIG_IGN);
	prctl(PR_SET_NAME, "cee-redis-log");
	dup2(read_fd, STDIN_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	closefrom(STDERR_FILENO + 1);

	int record_fd = redis_failure_open(settings);
	struct redis_failure failure = { 0 };
	bool was_ready = false;
	for (char line[1024]; fgets(line, sizeof(line), stdin);) {
		line[strcspn(line, "\n")] = '\0';
		if (!*line)
			continue;
		bool is_news = false;
		const char *text = without_prefix(line, &is_news);
		log_line(is_news ? LEVEL_DEBUG : LEVEL_INFO, "%s", text);
		note_line(&failure, text, is_news);
		was_ready |= is_news && strstr(text, READY_WORDS);
	}
	if (!is_recent(&failure))
		*failure.reason = '\0';
	/* A Redis that was stopped as it started has not shown that the last fault is mended. */
	struct redis_failure last;
	bool last_stands = !was_ready && !is_known(failure.reason) &&
			   redis_failure_load(settings, &last) && is_known(last.reason);
	if (record_fd >= 0 && !last_stands)
		redis_failure_save(record_fd, &failure);
	report(settings, &failure);
	_exit(0);
}

int redis_log_start(const struct settings *settings, struct error *err)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe for Redis's log");
	auto_close int read_fd = ends[0];
	auto_close int write_fd = ends[1];

	/* Fork twice, since Redis takes any child of its own for one that saves its data. */
	pid_t pid = fork();
	if (pid == 0) {
		setsid();
		pid = fork();
		if (pid == 0)
			read_log(settings, read_fd);
		_exit(pid < 0);
	}
	int status = 0;
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || status != 0)
		log_warn("cannot start the reader of Redis's log; its lines come as they are");
	else if (io_set_nonblocking(write_fd, true) < 0 || dup2(write_fd, STDOUT_FILENO) < 0)
		return error_errno(err, "cannot redirect Redis's log");
	return 0;
}
