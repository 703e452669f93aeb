#include "supervisor/run.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "supervisor/frame_writer.h"
#include "supervisor/gvisor.h"
#include "supervisor/meter.h"
#include "supervisor/program.h"
#include "supervisor/streams.h"
#include "supervisor/terminal.h"

#define STALL_MS 1000
/* A run this short is reported in one write: each one wakes three processes under Docker. */
#define QUIET_MS 5
/* After SIGXCPU, a program gets this much wall time, or CPU time, to flush its output. */
#define FLUSH_MS 200
#define FLUSH_CPU_NS (15 * NS_PER_MS)
/* How often to look whether the program lacks input, or has closed a joined stdout. */
#define WATCH_MS 20
/* A main thread can exit and leave others running, which looks like an exit that never ends. */
#define MAX_EXITING_MS 1000

/* A run with live input is looked at soon after anything has moved, and then ever more seldom. */
#define FIRST_LOOK_MS 40
#define MAX_LOOK_GAP_MS 3000

struct run {
	const struct run_context *context;
	const struct frame_run *step;
	struct frame_options options;
	struct streams streams;
	/* The child writes here why it could not apply a limit. */
	int failure_fd;

	pid_t pid; /* 0 once it is reaped */
	bool childless;
	int64_t began_ns;
	int64_t quiet_until_ms; /* 0 once that is over */
	int64_t flowing_ms;	/* when the slot last kept up with the output */
	/* The program's CPU time, by the count that the slot sent last. */
	int64_t counted_cpu_ns;
	/*
	 * Under gVisor, if we feed the program while it runs, our own CPU time can only be
	 * estimated. `rough_cpu_ns` is meter_rough_cpu_ns() at the run's start.
	 */
	bool estimates_cpu;
	int64_t rough_cpu_ns;
	int64_t watched_ms;	  /* when watch_streams() last looked */
	int64_t stdout_closed_ms; /* when it first saw that, or 0 */
	bool eof_passed_on;
	/* With live input: when anything last moved, and when to look at the program next. */
	int64_t moved_ms, look_ms;
	bool waits_for_terminal;
	size_t waiting_frames;
	struct meter meter;
	struct frame_usage usage;
	struct frame_exit ending;
};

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
	run->childless = pid < 0;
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

/* The run ends with its main process, unless the others are being given time to flush. */
static bool is_waited_for(const struct run *run)
{
	return run->ending.flags & EXIT_STOPPED ? !run->childless : run->pid != 0;
}

static void reap_ended(struct run *run)
{
	struct signalfd_siginfo info;
	if (read(run->context->child_signal_fd, &info, sizeof(info)) < 0 && errno != EAGAIN)
		return;
	while (is_waited_for(run) && reap_one(run, WNOHANG))
		continue;
}

/* The supervisor's own CPU time since the run before. */
static int64_t own_cpu_ns(const struct run *run)
{
	if (!run->estimates_cpu)
		return meter_own_cpu_ns() - *run->context->own_cpu_ns;
	/* On a busy host the estimate includes waiting for a core, and would lift the CPU limit. */
	const struct program_input *input = &run->streams.input;
	uint64_t most_ns = input->total_bytes * GVISOR_FEED_NS_PER_BYTE +
			   input->write_count * GVISOR_FEED_NS_PER_WRITE;
	return MIN(meter_rough_cpu_ns() - run->rough_cpu_ns, (int64_t)most_ns);
}

static void take_frame(struct run *run, const struct frame *frame)
{
	struct streams *streams = &run->streams;
	uint64_t number = 0;
	switch (frame->type) {
	case FRAME_STOP:
		run->ending.flags |= EXIT_STOPPED_BY_SLOT;
		break;
	case FRAME_CPU_COUNT:
		/* The cgroup's count includes our time. */
		if (frame_parse_number(frame->payload, &number) == 0)
			run->counted_cpu_ns = (int64_t)number - own_cpu_ns(run);
		break;
	case FRAME_INPUT:
		streams_add_input(streams, frame->payload);
		break;
	case FRAME_INPUT_END:
		streams_end_input(streams);
		break;
	case FRAME_OUTPUT_TAKEN:
		if (frame_parse_number(frame->payload, &number) == 0)
			streams->untaken_bytes -= MIN(number, streams->untaken_bytes);
		break;
	case FRAME_REFUSE_OUTPUT:
		close_fd(&streams->ours[STDOUT_FILENO]);
		break;
	default:
		break;
	}
}

static void take_frames(struct run *run)
{
	struct frame frame;
	while (frame_reader_next(run->context->reader, &frame) == 0)
		take_frame(run, &frame);
}

/*
 * A joined program that closes its stdout and lives on must give the other EOF. One that closes it
 * on its way out must not, until the slot has heard of its end.
 */
static void watch_stdout(struct run *run, int64_t now_ms)
{
	if (!run->stdout_closed_ms) {
		if (streams_stdout_is_closed(&run->streams))
			run->stdout_closed_ms = now_ms;
	} else if (meter_has_memory(run->pid) || now_ms - run->stdout_closed_ms > MAX_EXITING_MS) {
		streams_pass_on_eof(&run->streams);
		run->eof_passed_on = true;
	}
}

/* Returns when to call it again. */
static int64_t watch_streams(struct run *run)
{
	bool watches_stdout = run->streams.joined && !run->eof_passed_on;
	if (!watches_stdout && run->streams.input.watched_fd < 0)
		return INT64_MAX;
	int64_t now_ms = clock_ms();
	if (now_ms >= run->watched_ms + WATCH_MS) {
		program_input_sample(&run->streams.input, now_ms - run->watched_ms);
		if (watches_stdout)
			watch_stdout(run, now_ms);
		run->watched_ms = now_ms;
	}
	return run->watched_ms + WATCH_MS;
}

static void wait_and_serve(struct run *run, int64_t until_ms)
{
	enum {
		CHILDREN = STREAM_COUNT,
		TO_SLOT,
		FROM_SLOT,
		COUNT
	};
	bool sending = run->context->unsent->len > 0 && !run->quiet_until_ms;
	struct pollfd fds[COUNT] = {
		[CHILDREN] = { run->context->child_signal_fd, POLLIN },
		[TO_SLOT] = { sending ? STDOUT_FILENO : -1, POLLOUT },
		[FROM_SLOT] = { STDIN_FILENO, POLLIN },
	};
	int64_t resume_ms = streams_wanted(&run->streams, fds);
	if (poll(fds, COUNT, clock_left_ms(MIN(until_ms, resume_ms))) <= 0)
		return;
	run->moved_ms = clock_ms();
	run->look_ms = MIN(run->look_ms, run->moved_ms + FIRST_LOOK_MS);
	if (fds[FROM_SLOT].revents) {
		frame_reader_fill(run->context->reader);
		take_frames(run);
	}
	streams_serve(&run->streams, fds);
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

/* The flags that say how the run has passed its output limit, or 0. */
static uint64_t printed_too_much(const struct run *run)
{
	uint64_t limit_bytes = run->options.output_limit_bytes;
	uint64_t apart_bytes =
		run->options.flags & OPTION_LIMIT_EACH_STREAM ? run->streams.stderr_bytes : 0;
	if (!limit_bytes)
		return 0;
	if (run->streams.printed_bytes - apart_bytes > limit_bytes)
		return EXIT_OUT_OF_OUTPUT;
	return apart_bytes > limit_bytes ? EXIT_OUT_OF_OUTPUT | EXIT_OUT_OF_STDERR : 0;
}

/* The flag of the limit that the run has reached, or 0. */
static uint64_t limit_reached(const struct run *run, int64_t deadline_ms)
{
	if (printed_too_much(run))
		return printed_too_much(run);
	if (run->options.cpu_limit_ns && run->counted_cpu_ns > (int64_t)run->options.cpu_limit_ns)
		return EXIT_OUT_OF_CPU;
	return clock_ms() >= deadline_ms ? EXIT_TIMED_OUT : 0;
}

static void report_waiting(struct run *run)
{
	bool waits = run->streams.terminal_size && terminal_is_waited_on(run->streams.terminal_fd);
	/* The cap is even, so the last frame says that the program runs. */
	if (waits == run->waits_for_terminal || run->waiting_frames == FRAME_MAX_WAITING_COUNT)
		return;
	run->waits_for_terminal = waits;
	run->waiting_frames++;
	frame_add_number(run->context->unsent, FRAME_WAITING, waits);
}

/* Samples the program's memory when that is due. Returns when to call it again. */
static int64_t look_at_program(struct run *run)
{
	if (!run->streams.live) {
		meter_update(&run->meter, &run->usage);
		return run->meter.next_sample_ms;
	}
	int64_t now_ms = clock_ms();
	if (now_ms >= run->look_ms) {
		meter_update(&run->meter, &run->usage);
		report_waiting(run);
		int64_t gap_ms = MIN(now_ms - run->moved_ms, MAX_LOOK_GAP_MS);
		run->look_ms = MAX(now_ms + gap_ms, run->meter.next_sample_ms);
	}
	return run->look_ms;
}

static void serve_until_end(struct run *run)
{
	int64_t limit_ns = (int64_t)run->step->wall_ms * NS_PER_MS;
	int64_t deadline_ms = (run->began_ns + limit_ns) / NS_PER_MS + 1;
	run->flowing_ms = run->watched_ms = run->moved_ms = clock_ms();
	run->quiet_until_ms = run->context->stream_flags ? 0 : run->flowing_ms + QUIET_MS;
	take_frames(run);
	while (run->pid != 0) {
		run->ending.flags |= limit_reached(run, deadline_ms);
		if (run->ending.flags & EXIT_STOPPED)
			break;
		int64_t watch_ms = watch_streams(run);
		push_output(run);
		int64_t look_ms = look_at_program(run);
		int64_t next_ms = MIN(MIN(deadline_ms, watch_ms), look_ms);
		wait_and_serve(run,
			       run->quiet_until_ms ? MIN(next_ms, run->quiet_until_ms) : next_ms);
	}
	run->ending.wall_ns = (uint64_t)(clock_ns() - run->began_ns);
	if ((uint64_t)run->streams.input.starved_ms * 2 > run->step->wall_ms)
		run->ending.flags |= EXIT_STARVED;
	if (run->streams.joined) {
		frame_add(run->context->unsent, FRAME_ENDED, SLICE(""));
		frame_writer_push(run->context->unsent);
	}
}

/* The languages' images catch SIGXCPU in a fully buffered program, flush its output, and die. */
static void let_program_flush(struct run *run)
{
	int64_t deadline_ms = clock_ms() + FLUSH_MS;
	int64_t cpu_deadline_ns = run->options.cpu_limit_ns
					  ? (int64_t)run->options.cpu_limit_ns + FLUSH_CPU_NS
					  : INT64_MAX;
	if (run->ending.flags & EXIT_OUT_OF_CPU)
		cpu_deadline_ns = run->counted_cpu_ns + FLUSH_CPU_NS;
	kill(-1, SIGXCPU);
	run->quiet_until_ms = 0;
	while (!run->childless && clock_ms() < deadline_ms &&
	       run->counted_cpu_ns < cpu_deadline_ns) {
		frame_writer_push(run->context->unsent);
		wait_and_serve(run, deadline_ms);
	}
}

static int conclude(struct run *run, struct error *err)
{
	struct frame_exit *ending = &run->ending;
	bool flushing = (ending->flags & (EXIT_TIMED_OUT | EXIT_OUT_OF_CPU)) &&
			(run->options.flags & OPTION_FLUSH);
	if (flushing)
		let_program_flush(run);
	/* Again before each wait: not every kernel holds off fork() while it signals. */
	do
		kill(-1, SIGKILL);
	while (reap_one(run, 0));
	if (flushing) {
		/* However it took the warning, a program that was stopped is reported as killed. */
		ending->code = 0;
		ending->signal = SIGKILL;
	}

	char failure[256];
	ssize_t len = read(run->failure_fd, failure, sizeof(failure));
	if (len > 0)
		return error_set(err, EPERM, "%.*s", (int)len, failure);

	streams_drain(&run->streams);
	ending->flags |= (run->streams.cut[STDOUT_FILENO] ? EXIT_STDOUT_CUT : 0) |
			 (run->streams.cut[STDERR_FILENO] ? EXIT_STDERR_CUT : 0) |
			 printed_too_much(run);
	meter_finish(&run->meter, &run->usage);
	run->usage.own_cpu_ns = (uint64_t)own_cpu_ns(run);
	if (!run->estimates_cpu)
		*run->context->own_cpu_ns += (int64_t)run->usage.own_cpu_ns;
	if (run->context->options)
		frame_add_usage(run->context->unsent, &run->usage);
	frame_add_exit(run->context->unsent, ending);
	return 0;
}

static void wake(struct run *run)
{
	/* It may well end before the next sample, and its libraries must have been seen. */
	meter_sample(&run->meter, &run->usage);
	run->began_ns = clock_ns();
	run->pid = run->context->waiting->pid;
	kill(-1, SIGCONT);
}

static int spawn(struct run *run, struct error *err)
{
	/* Unlike a pipe, a socket cannot be opened through /proc, even under gVisor. */
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return error_errno(err, "cannot make a socket");
	run->failure_fd = ends[0];
	auto_close int child_failure_fd = ends[1];

	run->began_ns = clock_ns();
	run->pid = fork_small(run->context);
	if (run->pid < 0)
		return error_errno(err, "cannot start the program");
	if (run->pid == 0 && *run->context->obstacle) {
		dprintf(run->streams.theirs[STDERR_FILENO], "cee: %s\n", run->context->obstacle);
		_exit(EXIT_FAILURE);
	}
	if (run->pid == 0 && (run->context->stream_flags & STREAMS_IGNORE_SIGPIPE))
		signal(SIGPIPE, SIG_IGN);
	if (run->pid == 0)
		program_exec(run->step, &run->options, run->streams.theirs, child_failure_fd);
	return 0;
}

static int start(struct run *run, struct error *err)
{
	int rc = streams_open(&run->streams, run->options.flags & OPTION_MERGE_STDERR, err);
	if (rc < 0)
		return rc;
	meter_start(&run->meter, &run->usage);
	run->estimates_cpu = run->streams.input.open && under_gvisor();
	if (run->estimates_cpu)
		run->rough_cpu_ns = meter_rough_cpu_ns();
	if (run->context->waiting)
		wake(run);
	else if ((rc = spawn(run, err)) < 0)
		return rc;
	streams_close_theirs(&run->streams);
	frame_add(run->context->unsent, FRAME_STARTED, SLICE(""));
	program_input_report(&run->streams.input);
	return 0;
}

int run_program(const struct run_context *context, const struct frame_run *step, struct error *err)
{
	struct run run = {
		.context = context,
		.step = step,
		.options = context->options ? *context->options : (struct frame_options){ 0 },
		.streams = {
			.input = { .pending = context->input,
				   .open = context->stream_flags & STREAMS_OPEN_INPUT,
				   .unsent = context->unsent },
			.passed = context->pipes,
			.made_pipes = context->waiting ? context->waiting->pipes : NULL,
			.terminal_size = context->terminal_size,
			.live = context->stream_flags & STREAMS_LIVE,
			.joined = context->stream_flags & STREAMS_JOINED,
			.unsent = context->unsent,
		},
		.failure_fd = -1,
	};
	run.streams.room_bytes[STDOUT_FILENO] =
		run.streams.joined ? UINT64_MAX
				   : MAX(step->max_output_bytes, run.options.max_stdout_bytes);
	run.streams.room_bytes[STDERR_FILENO] = step->max_output_bytes;
	int rc = start(&run, err);
	if (rc == 0) {
		serve_until_end(&run);
		rc = conclude(&run, err);
	}
	streams_close(&run.streams);
	close_fd(&run.failure_fd);
	return rc;
}
