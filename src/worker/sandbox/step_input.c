#include "worker/sandbox/step_input.h"

#include <string.h>
#include <sys/param.h>

#include "base/amount.h"
#include "worker/sandbox/input_pipe.h"

/* Sent before the run, since gVisor can only estimate what feeding costs during one. */
#define HEAD_BYTES (8 * MIB)

uint64_t step_input_held_bytes(struct content content)
{
	return content_is_blob(content) ? MIN(content.len, HEAD_BYTES) : content.len;
}

static enum sandbox_status cannot_feed(struct sandbox_connection *sandbox, int rc)
{
	return sandbox_error(sandbox, SANDBOX_FAILED, "cannot feed the program its input: %s",
			     strerror(-rc));
}

enum sandbox_status step_input_begin(struct step_input *input, struct sandbox_connection *sandbox,
				     const struct byte_source *source, bool live)
{
	*input = (struct step_input){ sandbox, source, .live = live, .writer_fd = -1 };
	uint64_t len = byte_source_len(source);
	if (source->fd > 0 && len > 0 && sandbox->direct) {
		auto_close int read_fd = -1;
		int rc = input_pipe_open(source, &read_fd, &input->writer_fd);
		return rc < 0 ? cannot_feed(sandbox, rc)
			      : sandbox_pass_pipe(sandbox, FRAME_STDIN_PIPE, &read_fd);
	}
	input->sent_bytes = source->fd > 0 ? MIN(len, HEAD_BYTES) : len;
	input->open = input->sent_bytes < len || live;
	if (input->open)
		frame_add_number(&sandbox->out, FRAME_STREAMS,
				 STREAMS_OPEN_INPUT | (live ? STREAMS_LIVE : 0));
	return byte_source_send(sandbox, source, FRAME_STDIN, input->sent_bytes);
}

static void feed_live(void *context)
{
	struct step_input *input = context;
	struct sandbox_connection *sandbox = input->sandbox;
	auto_buf struct buf bytes = { 0 };
	uint64_t taken_bytes = less(input->taken_bytes, byte_source_len(input->source));
	bool ended = sandbox->hooks->input(sandbox->hooks->context, taken_bytes, &bytes);
	frame_add_chunks(&sandbox->out, FRAME_INPUT, buf_slice(&bytes));
	input->sent_bytes += bytes.len;
	if (ended && input->open)
		frame_add(&sandbox->out, FRAME_INPUT_END, SLICE(""));
	input->open = !ended;
	sandbox_send_now(sandbox);
}

void step_input_start(struct step_input *input)
{
	if (!input->live)
		return;
	input->sandbox->feed = feed_live;
	input->sandbox->feed_context = input;
	feed_live(input);
}

/* A supervisor that gave receipts without reading would have us queue all the input. */
static bool has_left_input_unread(const struct step_input *input)
{
	return sandbox_unsent_bytes(input->sandbox) > 2 * FRAME_WINDOW_BYTES;
}

static enum sandbox_status false_receipt(struct step_input *input)
{
	return sandbox_broke_protocol(input->sandbox, "a receipt for input that it lacks");
}

static enum sandbox_status continue_live(struct step_input *input)
{
	if (has_left_input_unread(input))
		return false_receipt(input);
	feed_live(input);
	return SANDBOX_OK;
}

enum sandbox_status step_input_continue(struct step_input *input, uint64_t taken_bytes)
{
	if (!taken_bytes || taken_bytes > input->sent_bytes - input->taken_bytes)
		return false_receipt(input);
	input->taken_bytes += taken_bytes;
	if (input->live)
		return continue_live(input);
	uint64_t len = byte_source_len(input->source);
	uint64_t from = input->sent_bytes;
	uint64_t to = MIN(len, input->taken_bytes + FRAME_WINDOW_BYTES);
	if (!input->open || to <= from)
		return SANDBOX_OK;
	if (has_left_input_unread(input))
		return false_receipt(input);
	enum sandbox_status status =
		byte_source_queue(input->sandbox, input->source, FRAME_INPUT, from, to - from);
	input->sent_bytes = to;
	input->open = to < len;
	if (status == SANDBOX_OK && !input->open)
		frame_add(&input->sandbox->out, FRAME_INPUT_END, SLICE(""));
	return status;
}

enum sandbox_status step_input_end(struct step_input *input, enum sandbox_status status)
{
	input->sandbox->feed = NULL;
	int rc = input_pipe_stop(&input->writer_fd);
	return rc < 0 && status == SANDBOX_OK ? cannot_feed(input->sandbox, rc) : status;
}
