#include "supervisor/program_input.h"

#include <poll.h>

void program_input_add(struct program_input *input, struct slice bytes)
{
	if (input->write_fd < 0)
		return;
	if (input->written >= input->pending->len / 2) {
		buf_consume(input->pending, input->written);
		input->written = 0;
	}
	buf_add_slice(input->pending, bytes);
}

void program_input_end(struct program_input *input)
{
	input->open = false;
	program_input_write(input);
}

bool program_input_is_pending(const struct program_input *input)
{
	return input->write_fd >= 0 && input->written < input->pending->len;
}

void program_input_write(struct program_input *input)
{
	if (input->write_fd < 0)
		return;
	struct slice rest = slice_at(buf_slice(input->pending), input->written, SIZE_MAX);
	ssize_t len = rest.len ? write(input->write_fd, rest.data, rest.len) : 0;
	if (len > 0) {
		input->written += (size_t)len;
		input->unreported_bytes += (size_t)len;
		input->total_bytes += (size_t)len;
		input->write_count++;
	}
	if ((len < 0 && errno != EAGAIN) || (!input->open && !program_input_is_pending(input)))
		close_fd(&input->write_fd);
}

void program_input_report(struct program_input *input)
{
	if (input->open && input->unreported_bytes >= FRAME_CHUNK_BYTES) {
		frame_add_number(input->unsent, FRAME_INPUT_TAKEN, input->unreported_bytes);
		input->unreported_bytes = 0;
	}
}

void program_input_sample(struct program_input *input, int64_t elapsed_ms)
{
	struct pollfd pipe = { input->watched_fd, POLLIN };
	if (pipe.fd < 0 || program_input_is_pending(input))
		return;
	if (poll(&pipe, 1, 0) == 0)
		input->starved_ms += elapsed_ms;
	else if (pipe.revents & POLLHUP)
		close_fd(&input->watched_fd);
}
