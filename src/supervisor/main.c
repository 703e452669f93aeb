/*
 * The supervisor: pid 1 of a sandbox. It takes a job as frames on stdin, writes its files, runs
 * its programs one after another, and answers in frames on stdout.
 *
 * It has no more privilege than those programs, and shares their uid. Being undumpable keeps them
 * out of its memory and descriptors. It trusts the slot; the slot does not trust it.
 *
 * Usage: cee-supervisor [UID], where UID is the user to become when started as root.
 */
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include "base/io.h"
#include "supervisor/confinement.h"
#include "supervisor/direct_socket.h"
#include "supervisor/frame_writer.h"
#include "supervisor/meter.h"
#include "supervisor/run.h"
#include "supervisor/scratch.h"
#include "supervisor/workdir.h"

struct supervisor {
	int child_signal_fd;
	/* Until the slot has chosen between it and stdin. */
	int direct_fd;
	struct frame_reader reader;
	struct buf unsent;
	/* For the next run. */
	struct buf input;
	struct frame_options options;
	bool has_options;
	uint64_t stream_flags, terminal_size;
	struct passed_pipes next_pipes;
	struct waiting_process waiting;
	bool wakes_waiting;
	/* Those of the last run, until the slot releases them. */
	struct passed_pipes pipes;
	int64_t own_cpu_ns;
	struct workdir workdir;
	struct error err;
};

static int malformed(struct supervisor *self, const struct frame *frame)
{
	return error_set(&self->err, EBADMSG, "a frame of type %d is malformed", frame->type);
}

static int read_number(struct supervisor *self, const struct frame *frame, uint64_t *out)
{
	return frame_parse_number(frame->payload, out) < 0 ? malformed(self, frame) : 0;
}

static int handle_file(struct supervisor *self, const struct frame *frame)
{
	return workdir_receive(&self->workdir, frame, &self->err);
}

static int handle_snapshot(struct supervisor *self, const struct frame *frame)
{
	buf_add_slice(&self->workdir.snapshot, frame->payload);
	return 0;
}

static int handle_stdin(struct supervisor *self, const struct frame *frame)
{
	buf_add_slice(&self->input, frame->payload);
	return 0;
}

static int handle_options(struct supervisor *self, const struct frame *frame)
{
	self->has_options = true;
	return frame_parse_options(frame->payload, &self->options) < 0 ? malformed(self, frame) : 0;
}

static int handle_streams(struct supervisor *self, const struct frame *frame)
{
	return read_number(self, frame, &self->stream_flags);
}

static int handle_terminal(struct supervisor *self, const struct frame *frame)
{
	return read_number(self, frame, &self->terminal_size);
}

static int handle_pipe(struct supervisor *self, const struct frame *frame)
{
	int *fd = frame->type == FRAME_STDIN_PIPE ? &self->next_pipes.input_fd
						  : &self->next_pipes.output_fd;
	close_fd(fd);
	*fd = frame_reader_take_fd(&self->reader);
	return *fd < 0 ? error_set(&self->err, EBADF, "a pipe did not arrive in the sandbox") : 0;
}

static int handle_release_pipes(struct supervisor *self, const struct frame *frame)
{
	uint64_t drain;
	if (frame_parse_number(frame->payload, &drain) < 0)
		return malformed(self, frame);
	passed_pipes_release(&self->pipes, drain);
	return 0;
}

static void greet(struct supervisor *self)
{
	/* The slot counts CPU time from when it is greeted. */
	self->own_cpu_ns = meter_own_cpu_ns();
	frame_add_number(&self->unsent, FRAME_HELLO, FRAME_VERSION);
}

static int handle_start_ahead(struct supervisor *self, const struct frame *frame)
{
	struct frame_run step;
	int rc = frame_parse_run(frame->payload, &step);
	/* The launcher reads no frames, so the stream's end is how it hears of a failure. */
	if (rc < 0 || !waiting_process_start(&self->waiting, &step))
		_exit(EXIT_FAILURE);
	strv_free(&step.args);
	strv_free(&step.env);
	greet(self);
	return 0;
}

static int handle_dismiss(struct supervisor *self, UNUSED const struct frame *frame)
{
	if (waiting_process_dismiss(&self->waiting) < 0)
		_exit(EXIT_FAILURE);
	greet(self);
	return 0;
}

/* A sandbox that ends before its program has started has the job tried again. */
static int handle_wake(struct supervisor *self, const struct frame *frame)
{
	self->wakes_waiting = !*self->workdir.obstacle.message;
	if (self->wakes_waiting && !waiting_process_tell(&self->waiting, frame->payload))
		_exit(EXIT_FAILURE);
	return 0;
}

static int handle_run(struct supervisor *self, const struct frame *frame)
{
	close_fd(&self->direct_fd);
	if (!self->wakes_waiting && waiting_process_dismiss(&self->waiting) < 0)
		_exit(EXIT_FAILURE);
	passed_pipes_release(&self->pipes, false);
	self->pipes = self->next_pipes;
	self->next_pipes = (struct passed_pipes){ -1, -1 };
	struct run_context context = {
		.child_signal_fd = self->child_signal_fd,
		.reader = &self->reader,
		.unsent = &self->unsent,
		.input = &self->input,
		.stream_flags = self->stream_flags,
		.terminal_size = self->terminal_size,
		.pipes = &self->pipes,
		.snapshot = &self->workdir.snapshot,
		.obstacle = self->workdir.obstacle.message,
		.options = self->has_options ? &self->options : NULL,
		.own_cpu_ns = &self->own_cpu_ns,
		.waiting = self->wakes_waiting ? &self->waiting : NULL,
	};
	struct frame_run step;
	int rc = frame_parse_run(frame->payload, &step);
	rc = rc < 0 ? malformed(self, frame) : run_program(&context, &step, &self->err);
	strv_free(&step.args);
	strv_free(&step.env);
	buf_free(&self->input);
	self->has_options = self->wakes_waiting = false;
	self->waiting.pid = 0;
	if (!(self->stream_flags & STREAMS_JOINED))
		passed_pipes_release(&self->pipes, false);
	self->stream_flags = self->terminal_size = 0;
	workdir_take_back(&self->workdir);
	return rc;
}

/* The slot sent it before it heard that the run had ended. */
static int ignore_late_frame(UNUSED struct supervisor *self, UNUSED const struct frame *frame)
{
	return 0;
}

static int handle_remove(struct supervisor *self, const struct frame *frame)
{
	auto_strv struct strv globs = { 0 };
	return frame_parse_list(frame->payload, &globs) < 0
		       ? malformed(self, frame)
		       : workdir_remove(&self->workdir, &globs, &self->err);
}

static int take_seal_flags(struct supervisor *self, const struct frame *frame, uint64_t *flags)
{
	if (frame_parse_number(frame->payload, flags) < 0)
		return malformed(self, frame);
	self->workdir.with_tmp = *flags & SEAL_WITH_TMP;
	return 0;
}

static int handle_seal(struct supervisor *self, const struct frame *frame)
{
	uint64_t flags;
	int rc = take_seal_flags(self, frame, &flags);
	if (rc < 0)
		return rc;
	rc = scratch_clear(self->workdir.with_tmp);
	if (rc < 0)
		rc = workdir_fail(&self->workdir, rc, "clear up after the compilation", &self->err);
	if (rc == 0 && (flags & SEAL_SNAPSHOT))
		rc = workdir_take_snapshot(&self->workdir, &self->err);
	if (rc == 0)
		frame_add_number(&self->unsent, FRAME_SEALED, workdir_bytes(&self->workdir));
	return rc;
}

static int handle_export(struct supervisor *self, UNUSED const struct frame *frame)
{
	struct buf *snapshot = &self->workdir.snapshot;
	bool temporary = snapshot->len == 0;
	/* If a folder cannot be copied, a run can still use it here. */
	struct error obstacle = self->workdir.obstacle;
	int rc = temporary ? workdir_take_snapshot(&self->workdir, &self->err) : 0;
	self->workdir.obstacle = obstacle;
	if (rc < 0)
		return rc;
	for (size_t at = 0; at < snapshot->len; at += FRAME_CHUNK_BYTES) {
		frame_add(&self->unsent, FRAME_SNAPSHOT,
			  slice_at(buf_slice(snapshot), at, FRAME_CHUNK_BYTES));
		frame_writer_flush(&self->unsent);
	}
	if (temporary)
		buf_free(snapshot);
	frame_add_number(&self->unsent, FRAME_END, 0);
	return 0;
}

static int handle_reset(struct supervisor *self, const struct frame *frame)
{
	uint64_t flags;
	int rc = take_seal_flags(self, frame, &flags);
	if (rc < 0)
		return rc;
	rc = workdir_empty(&self->workdir);
	if (rc == 0)
		rc = scratch_clear(self->workdir.with_tmp);
	if (rc == 0)
		return workdir_restore(&self->workdir, &self->err);
	/* Whatever the last run did to cause this, a new sandbox is rid of it. */
	frame_add(&self->unsent, FRAME_SPENT, SLICE(""));
	return error_set(&self->err, rc, "cannot clear up after a run: %s", strerror(-rc));
}

static int handle_collect(struct supervisor *self, const struct frame *frame)
{
	struct frame_collect wanted;
	int rc = frame_parse_collect(frame->payload, &wanted);
	if (rc == 0)
		workdir_collect(&wanted, &self->unsent);
	strv_free(&wanted.globs);
	return rc < 0 ? malformed(self, frame) : 0;
}

static const struct {
	enum frame_type type;
	int (*handle)(struct supervisor *self, const struct frame *frame);
} handlers[] = {
	{ FRAME_ENTRY, handle_file },
	{ FRAME_DATA, handle_file },
	{ FRAME_SNAPSHOT, handle_snapshot },
	{ FRAME_STDIN, handle_stdin },
	{ FRAME_RUN, handle_run },
	{ FRAME_SEAL, handle_seal },
	{ FRAME_EXPORT, handle_export },
	{ FRAME_RESET, handle_reset },
	{ FRAME_COLLECT, handle_collect },
	{ FRAME_OPTIONS, handle_options },
	{ FRAME_CPU_COUNT, ignore_late_frame },
	{ FRAME_STOP, ignore_late_frame },
	{ FRAME_REMOVE, handle_remove },
	{ FRAME_STREAMS, handle_streams },
	{ FRAME_TERMINAL, handle_terminal },
	{ FRAME_STDIN_PIPE, handle_pipe },
	{ FRAME_STDOUT_PIPE, handle_pipe },
	{ FRAME_RELEASE_PIPES, handle_release_pipes },
	{ FRAME_START_AHEAD, handle_start_ahead },
	{ FRAME_DISMISS, handle_dismiss },
	{ FRAME_WAKE, handle_wake },
	{ FRAME_INPUT, ignore_late_frame },
	{ FRAME_INPUT_END, ignore_late_frame },
	{ FRAME_OUTPUT_TAKEN, ignore_late_frame },
	{ FRAME_REFUSE_OUTPUT, ignore_late_frame },
};

static int dispatch(struct supervisor *self, const struct frame *frame)
{
	if (frame->type != FRAME_DATA)
		workdir_close_file(&self->workdir);
	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++)
		if ((int)handlers[i].type == frame->type)
			return handlers[i].handle(self, frame);
	return malformed(self, frame);
}

/* Returns only on a fault. When the slot has gone, the frame reader or writer exits. */
static void serve(struct supervisor *self)
{
	for (;;) {
		frame_writer_flush(&self->unsent);
		struct pollfd fds[] = {
			{ STDIN_FILENO, POLLIN },
			{ self->pipes.draining ? self->pipes.input_fd : -1, POLLIN },
			{ self->direct_fd, POLLIN },
		};
		poll(fds, ARRAY_SIZE(fds), -1);
		if (fds[2].revents) {
			direct_socket_take(&self->direct_fd);
			/* The launcher's frames may have shown stdin to be a pipe. */
			self->reader.is_pipe = false;
			continue;
		}
		if (fds[1].revents)
			passed_pipes_drain(&self->pipes);
		if (!fds[0].revents)
			continue;
		frame_reader_fill(&self->reader);

		struct frame frame;
		int rc;
		while ((rc = frame_reader_next(&self->reader, &frame)) == 0)
			if (dispatch(self, &frame) < 0)
				return;
		if (rc != -EAGAIN) {
			error_format(&self->err, "a frame is too long");
			return;
		}
	}
}

/* Our environment is the image's, with what Docker adds to it. */
static void prepare_environment(void)
{
	setenv("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", 0);
	setenv("LANG", "C.UTF-8", 0);
	setenv("HOME", "/tmp", 1);
	unsetenv("HOSTNAME");
}

static int prepare(struct supervisor *self)
{
	sigset_t signals;
	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	self->child_signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);

	if (self->child_signal_fd < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 ||
	    io_set_nonblocking(STDOUT_FILENO, true) < 0)
		return error_errno(&self->err, "cannot set up the supervisor");
	if (chdir(SANDBOX_WORK_FOLDER) < 0)
		return error_errno(&self->err, "cannot enter " SANDBOX_WORK_FOLDER);
	umask(0);
	prepare_environment();
	return confinement_complete(&self->err);
}

int main(int argc, char **argv)
{
	/* Anywhere else, clearing up after a run would kill and delete what is not ours. */
	if (getpid() != 1) {
		io_write_all(STDERR_FILENO, SLICE("cee-supervisor runs only inside a sandbox\n"),
			     0);
		return EXIT_FAILURE;
	}

	static struct supervisor self = { .next_pipes = { -1, -1 },
					  .pipes = { -1, -1 },
					  .workdir.file_fd = -1 };
	int rc = argc > 1 ? confinement_change_user(argv[1], &self.err) : 0;
	if (rc == 0)
		rc = prepare(&self);
	if (rc == 0) {
		greet(&self);
		self.direct_fd = direct_socket_open(buf_slice(&self.unsent));
		serve(&self);
	}
	frame_add(&self.unsent, FRAME_FAULT, slice_of(self.err.message));
	frame_writer_flush(&self.unsent);
	return EXIT_FAILURE;
}
