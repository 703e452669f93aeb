/* A program's stdin: what has come from the slot, and how long the program had to wait. */
#pragma once

#include "protocol/frame.h"

struct program_input {
	/* The end that we write; -1 once it is closed, or if the slot has passed a pipe. */
	int write_fd;
	/* The program's end, if it can run dry while more is to come; else -1. */
	int watched_fd;
	/* The first `written` bytes are in the pipe already. */
	struct buf *pending;
	size_t written;
	/* More may come during the run. The slot is then told, in `unsent`, as room is made. */
	bool open;
	struct buf *unsent;
	uint64_t unreported_bytes;
	int64_t starved_ms;
	uint64_t total_bytes, write_count;
};

void program_input_add(struct program_input *input, struct slice bytes);
void program_input_end(struct program_input *input);
/* Whether to poll `write_fd`, and to call program_input_write() when it has room. */
bool program_input_is_pending(const struct program_input *input);
void program_input_write(struct program_input *input);
/* Queues a receipt, once enough has been written. */
void program_input_report(struct program_input *input);
/* Counts the time since the last sample as starved, if the pipe is empty and still open. */
void program_input_sample(struct program_input *input, int64_t elapsed_ms);
