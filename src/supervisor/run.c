#include "supervisor/run.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "supervisor/frame_writer.h"
#include "supervisor/meter.h"
#include "supervisor/program.h"

#define STALL_MS 1000
/* A run this short is reported in one write: each one wakes three processes under Docker. */
#define QUIET_MS 5

/* The first three are the program's descriptors. */
enum {
	PIPE_STDIN,
	PIPE_STDOUT,
	PIPE_STDERR,
	PIPE_REPORT,
	PIPE_COUNT
};

struct run {
	const struct run_context *context;
	const struct frame_run *step;
	int ours[PIPE_COUNT];
	int theirs[PIPE_COUNT];
	struct slice input;
	uint64_t sent_bytes[PIPE_COUNT];

	pid_t pid; /* 0 once it is reaped */
	int64_t began_ns;
	int64_t quiet_until_ms; /* 0 once that is over */
	int64_t flowing_ms;	/* when the unsent last had room */
	struct meter meter;
	struct frame_exit ending;
};

static void close_pipes(int *fds)
{
	for (int i = 0; i < PIPE_COUNT; i++)
		close_fd(&fds[i]);
}

static int open_pipes(struct run *run, struct error *err)
{
	for (int i = 0; i < PIPE_COUNT; i++)
		run->ours[i] = run->theirs[i] = -1;
	for (int i = 0; i < PIPE_COUNT; i++) {
		int ends[2];
		/* Unlike a pipe, a socket cannot be opened through /proc, even under gVisor. */
		int rc = i == PIPE_REPORT ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)
					  : pipe2(ends, O_CLOEXEC);
		if (rc < 0)
			return error_errno(err, "cannot make a pipe");
		run->ours[i] = ends[i == PIPE_STDIN];
		run->theirs[i] = ends[i != PIPE_STDIN];
		if (fcntl(run->ours[i], F_SETFL, O_NONBLOCK) < 0)
			return error_errno(err, "cannot set up a pipe");
	}
	return 0;
}

static void advise(const struct buf *buf, int advice)
{
	size_t page = (size_t)getpagesize();
	size_t skipped = -(uintptr_t)buf->data % page;
	if (buf->len >= skipped + page)
		madvise(buf->data + skipped, (buf->len - skipped) / page * page, advice);
}

/* What a child inherits counts toward its peak memory even after exec, so leave out the bulk. */
static pid_t fork_small(const struct run_context *context)
{
	advise(context->input, MADV_DONTFORK);
	advise(context->snapshot, MADV_DONTFORK);
	pid_t pid = fork();
	if (pid != 0) {
		int saved = errno;
		advise(context->input, MADV_DOFORK);
		advise(context->snapshot, MADV_DOFORK);
		errno = saved;
	}
	return pid;
}

static void feed_input(struct run *run)
{
	int *fd = &run->ours[PIPE_STDIN];
	ssize_t written = run->input.len ? write(*fd, run->input.data, run->input.len) : 0;
	if (written > 0)
		slice_skip(&run->input, (size_t)written);
	if (run->input.len == 0 || (written < 0 && errno != EAGAIN))
		close_fd(fd);
}

/* False when there was nothing to read. */
static bool forward_output(struct run *run, int stream)
{
	static char chunk[FRAME_CHUNK_BYTES];
	if (run->ours[stream] < 0)
		return false;
	ssize_t len = read(run->ours[stream], chunk, sizeof(chunk));
	if (len == 0)
		close_fd(&run->ours[stream]);
	if (len <= 0)
		return false;

	size_t kept = MIN((size_t)len, run->step->max_output_bytes - run->sent_bytes[stream]);
	run->sent_bytes[stream] += kept;
	if (kept < (size_t)len)
		run->ending.flags |= stream == PIPE_STDOUT ? EXIT_STDOUT_CUT : EXIT_STDERR_CUT;
	frame_add_chunks(run->context->unsent, stream == PIPE_STDOUT ? FRAME_STDOUT : FRAME_STDERR,
			 (struct slice){ chunk, kept });
	return true;
}

static uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

/* As pid 1 we inherit every orphan, so the sum over what we reap is the whole run's. */
static bool reap_one(struct run *run, int options)
{
	int status;
	struct rusage usage;
	pid_t pid = wait4(-1, &status, options | __WALL, &usage);
	if (pid <= 0)
		return false;

	struct frame_exit *ending = &run->ending;
	ending->cpu_ns += timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
	ending->peak_bytes = MAX(ending->peak_bytes, (uint64_t)usage.ru_maxrss * KIB);
	if (pid == run->pid) {
		run->pid = 0;
		ending->code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
		ending->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	}
	return true;
}

static void reap_ended(struct run *run)
{
	struct signalfd_siginfo info;
	if (read(run->context->child_signal_fd, &info, sizeof(info)) < 0 && errno != EAGAIN)
		return;
	while (run->pid != 0 && reap_one(run, WNOHANG))
		continue;
}

static void wait_and_serve(struct run *run, int64_t until_ms)
{
	enum {
		CHILDREN = PIPE_REPORT,
		SLOT_WRITABLE,
		SLOT_GONE,
		COUNT
	};
	struct buf *unsent = run->context->unsent;
	bool room = unsent->len < FRAME_WRITER_FULL_BYTES;
	struct pollfd fds[COUNT] = {
		[PIPE_STDIN] = { run->ours[PIPE_STDIN], POLLOUT },
		[PIPE_STDOUT] = { room ? run->ours[PIPE_STDOUT] : -1, POLLIN },
		[PIPE_STDERR] = { room ? run->ours[PIPE_STDERR] : -1, POLLIN },
		[CHILDREN] = { run->context->child_signal_fd, POLLIN },
		[SLOT_WRITABLE] = { unsent->len > 0 && !run->quiet_until_ms ? STDOUT_FILENO : -1,
				    POLLOUT },
		[SLOT_GONE] = { STDIN_FILENO, POLLRDHUP },
	};
	if (poll(fds, COUNT, clock_left_ms(until_ms)) <= 0)
		return;
	if (fds[SLOT_GONE].revents)
		_exit(EXIT_SUCCESS); /* the end of pid 1 is the end of every process */
	if (fds[PIPE_STDIN].revents)
		feed_input(run);
	for (int stream = PIPE_STDOUT; stream <= PIPE_STDERR; stream++)
		if (fds[stream].revents)
			forward_output(run, stream);
	if (fds[CHILDREN].revents)
		reap_ended(run);
}

static void push_output(struct run *run)
{
	struct buf *unsent = run->context->unsent;
	if (clock_ms() < run->quiet_until_ms && unsent->len < FRAME_WRITER_FULL_BYTES)
		return;
	run->quiet_until_ms = 0;
	frame_writer_push(unsent);
	if (unsent->len < FRAME_WRITER_FULL_BYTES)
		run->flowing_ms = clock_ms();
	else if (clock_ms() - run->flowing_ms >= STALL_MS)
		run->ending.flags |= EXIT_STALLED;
}

static void serve_until_end(struct run *run)
{
	int64_t limit_ns = (int64_t)run->step->wall_ms * NS_PER_MS;
	int64_t deadline_ms = (run->began_ns + limit_ns) / NS_PER_MS + 1;
	meter_start(&run->meter);
	run->flowing_ms = clock_ms();
	run->quiet_until_ms = run->flowing_ms + QUIET_MS;
	while (run->pid != 0) {
		if (clock_ms() >= deadline_ms) {
			run->ending.flags |= EXIT_TIMED_OUT;
			break;
		}
		push_output(run);
		meter_update(&run->meter);
		int64_t next_ms =
			run->quiet_until_ms ? run->quiet_until_ms : run->meter.next_sample_ms;
		wait_and_serve(run, MIN(deadline_ms, next_ms));
	}
	run->ending.wall_ns = (uint64_t)(clock_ns() - run->began_ns);
}

static int conclude(struct run *run, struct error *err)
{
	/* Again before each wait: not every kernel holds off fork() while it signals. */
	do
		kill(-1, SIGKILL);
	while (reap_one(run, 0));

	char report[256];
	ssize_t len = read(run->ours[PIPE_REPORT], report, sizeof(report));
	if (len > 0)
		return error_set(err, EPERM, "%.*s", (int)len, report);

	for (int stream = PIPE_STDOUT; stream <= PIPE_STDERR; stream++)
		while (forward_output(run, stream))
			continue;
	run->ending.peak_bytes = MAX(run->ending.peak_bytes, run->meter.peak_bytes);
	frame_add_exit(run->context->unsent, &run->ending);
	return 0;
}

static int start(struct run *run, struct error *err)
{
	int rc = open_pipes(run, err);
	if (rc < 0)
		return rc;
	feed_input(run);
	run->began_ns = clock_ns();
	run->pid = fork_small(run->context);
	if (run->pid < 0)
		return error_errno(err, "cannot start the program");
	if (run->pid == 0)
		program_exec(run->step, run->theirs, run->theirs[PIPE_REPORT]);
	frame_add(run->context->unsent, FRAME_STARTED, SLICE(""));
	return 0;
}

int run_program(const struct run_context *context, const struct frame_run *step, struct error *err)
{
	struct run run = { .context = context, .step = step, .input = buf_slice(context->input) };
	int rc = start(&run, err);
	close_pipes(run.theirs);
	if (rc == 0) {
		serve_until_end(&run);
		rc = conclude(&run, err);
	}
	close_pipes(run.ours);
	return rc;
}
