#include "worker/sandbox/step_pair.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* A supervisor keeps to its window, but at a run's end it also sends what the pipe held. */
#define MAX_RELAYED_BYTES (4 * MIB)

struct side {
	struct step_progress progress;
	struct step_side *given;
	struct side *other;
	bool is_interactor, relayed;
	/* Its program has ended; and then, its report is complete. */
	bool ended, ended_first, finished;
	bool stdout_closed;
	/* Of its stdout: relayed, and not yet taken by the other side. */
	uint64_t untaken_bytes;
};

static struct buf *frames_to(const struct side *side)
{
	return &side->given->sandbox->out;
}

static void note_end(struct side *side)
{
	side->ended_first |= !side->other->ended;
	side->ended = true;
}

static void confirm_output(struct side *side, uint64_t bytes)
{
	side->untaken_bytes -= bytes;
	if (bytes && !side->ended)
		frame_add_number(frames_to(side), FRAME_OUTPUT_TAKEN, bytes);
}

static bool relay_output(struct side *side, struct slice bytes)
{
	side->untaken_bytes += bytes.len;
	/* The queues are bounded even if a supervisor gives receipts and reads nothing. */
	if (!bytes.len || side->stdout_closed || side->untaken_bytes > MAX_RELAYED_BYTES ||
	    sandbox_unsent_bytes(side->given->sandbox) > 8 * MAX_RELAYED_BYTES ||
	    sandbox_unsent_bytes(side->other->given->sandbox) > 8 * MAX_RELAYED_BYTES)
		return false;
	if (side->other->finished)
		confirm_output(side, bytes.len);
	else
		frame_add(frames_to(side->other), FRAME_INPUT, bytes);
	return true;
}

static void relay_end_of_output(struct side *side)
{
	if (!side->stdout_closed && !side->other->finished)
		frame_add(frames_to(side->other), FRAME_INPUT_END, SLICE(""));
	side->stdout_closed = true;
}

static bool relay(struct side *side, const struct frame *frame)
{
	if (frame->type == FRAME_STDOUT)
		return relay_output(side, frame->payload);
	if (frame->type == FRAME_STDOUT_CLOSED && !side->stdout_closed) {
		relay_end_of_output(side);
		return true;
	}
	uint64_t bytes;
	if (frame->type != FRAME_INPUT_TAKEN || frame_parse_number(frame->payload, &bytes) < 0 ||
	    !bytes || bytes > side->other->untaken_bytes)
		return false;
	confirm_output(side->other, bytes);
	return true;
}

static enum sandbox_status take_frame(struct step_progress *progress, const struct frame *frame)
{
	struct side *side = (struct side *)progress;
	if (frame->type == FRAME_ENDED && !side->ended)
		note_end(side);
	else if (!side->relayed || !relay(side, frame))
		return sandbox_broke_protocol(progress->sandbox,
					      "a frame that is malformed or out of place");
	return SANDBOX_OK;
}

static enum sandbox_status pass_pipe(struct side *from, struct side *to)
{
	int ends[2] = { -1, -1 };
	int rc = pipe2(ends, O_CLOEXEC);
	auto_close int read_fd = ends[0];
	auto_close int write_fd = ends[1];
	/* Both programs have other uids, and may open /dev/stdin and /dev/stdout again. */
	if (rc < 0 || fchmod(read_fd, 0666) < 0)
		return sandbox_error(from->given->sandbox, SANDBOX_FAILED, "cannot make a pipe: %s",
				     strerror(errno));
	enum sandbox_status status =
		sandbox_pass_pipe(from->given->sandbox, FRAME_STDOUT_PIPE, &write_fd);
	return status == SANDBOX_OK
		       ? sandbox_pass_pipe(to->given->sandbox, FRAME_STDIN_PIPE, &read_fd)
		       : status;
}

/* Each waits for the other once it runs, so neither starts before both sandboxes are idle. */
static enum sandbox_status prepare(struct side *side)
{
	struct step_side *given = side->given;
	frame_add_number(frames_to(side), FRAME_STREAMS,
			 STREAMS_JOINED | (side->relayed ? STREAMS_OPEN_INPUT : 0) |
				 (side->is_interactor ? STREAMS_IGNORE_SIGPIPE : 0));
	enum sandbox_status status = sandbox_await_answer(given->sandbox);
	/* Why a sandbox has closed is found out when its step is finished. */
	if (status == SANDBOX_OK || status == SANDBOX_CLOSED)
		status = step_prepare(&side->progress, given->sandbox, given->step, given->run);
	side->progress.take_joined_frame = take_frame;
	return status;
}

/*
 * Lets the other side see that this one has ended. Unless it is `refused`, what it writes from now
 * on is dropped: else a race would decide whether a last, harmless line kills a program.
 */
static enum sandbox_status release(struct side *side, bool refused)
{
	struct side *other = side->other;
	if (side->relayed) {
		relay_end_of_output(side);
		confirm_output(other, other->untaken_bytes);
		if (refused && !other->finished)
			frame_add(frames_to(other), FRAME_REFUSE_OUTPUT, SLICE(""));
		return SANDBOX_OK;
	}
	if (!side->given->sandbox->alive)
		return SANDBOX_OK;
	frame_add_number(frames_to(side), FRAME_RELEASE_PIPES, !refused);
	return sandbox_flush(side->given->sandbox);
}

static enum sandbox_status finish(struct step_pair *pair, struct side *side,
				  enum sandbox_status status)
{
	note_end(side);
	status = step_finish(&side->progress, status, &side->given->report);
	side->finished = true;
	if (status != SANDBOX_OK)
		return status;
	bool stop = side->given->report.outcome == STEP_NOT_STARTED ||
		    (side->is_interactor && side->ended_first && pair->settles &&
		     pair->settles(pair->context, side->given));
	if (stop && !side->other->ended)
		frame_add(frames_to(side->other), FRAME_STOP, SLICE(""));
	return release(side, stop);
}

static enum sandbox_status follow(struct step_pair *pair, struct side sides[2])
{
	for (;;) {
		int64_t wake_ms = INT64_MAX;
		struct sandbox_connection *running[2];
		size_t count = 0;
		for (struct side *side = sides; side < sides + 2; side++) {
			if (side->finished)
				continue;
			enum sandbox_status status = step_poll(&side->progress, &wake_ms);
			if (status == SANDBOX_OK && !side->progress.measured.reported)
				running[count++] = side->given->sandbox;
			else if ((status = finish(pair, side, status)) != SANDBOX_OK)
				return status;
		}
		if (count == 0)
			return SANDBOX_OK;
		enum sandbox_status status = sandbox_await_either(pair->program.sandbox, running[0],
								  running[count - 1], wake_ms);
		if (status != SANDBOX_OK)
			return status;
	}
}

static void interrupt(struct side *side, enum sandbox_status status)
{
	struct sandbox_connection *sandbox = side->given->sandbox;
	if (side->finished)
		return;
	/* The error that ended the pair is the one to keep. */
	struct error ignored, *err = sandbox->err;
	sandbox->err = &ignored;
	sandbox->cancelled |= status == SANDBOX_CANCELLED;
	step_finish(&side->progress, status == SANDBOX_CANCELLED ? status : SANDBOX_FAILED,
		    &side->given->report);
	sandbox_kill(sandbox);
	sandbox->err = err;
}

enum sandbox_status step_pair_run(struct step_pair *pair)
{
	bool relayed = !pair->program.sandbox->direct || !pair->interactor.sandbox->direct;
	/*
	 * If both have ended when we look, neither saw the other end. But the program may have read
	 * the interactor's last words, so the interactor is asked first.
	 */
	struct side sides[2] = {
		{ .given = &pair->interactor, &sides[1], .is_interactor = true, relayed },
		{ .given = &pair->program, &sides[0], .is_interactor = false, relayed },
	};
	pair->program.report = pair->interactor.report = (struct step_report){ STEP_INTERRUPTED };
	enum sandbox_status status = SANDBOX_OK;
	for (size_t i = 0; i < 2 && status == SANDBOX_OK && !relayed; i++)
		status = pass_pipe(&sides[i], sides[i].other);
	for (size_t i = 0; i < 2 && status == SANDBOX_OK; i++)
		status = prepare(&sides[i]);
	if (status != SANDBOX_OK)
		return status;

	for (size_t i = 0; i < 2; i++)
		step_start(&sides[i].progress);
	status = follow(pair, sides);
	for (size_t i = 0; i < 2; i++)
		interrupt(&sides[1 - i], status);
	pair->interactor_ended_first = sides[0].ended_first;
	return status;
}
