/* Frames from the slot, on stdin. The supervisor exits when that ends. */
#pragma once

#include "protocol/frame.h"

/* Starts zeroed. */
struct frame_reader {
	struct buf received;
	size_t taken;
	/* Descriptors that have come with frames which are not handled yet, in order. */
	int passed_fds[2];
	size_t passed_count;
	bool is_pipe; /* stdin has turned out to be no socket */
};

/* Reads once from stdin, which must be readable. Frames that were taken before are then invalid. */
void frame_reader_fill(struct frame_reader *reader);
/* As frame_next(), from what has been read. */
int frame_reader_next(struct frame_reader *reader, struct frame *out);
/* The descriptor that came with the present frame, for the caller to close; or -1. */
int frame_reader_take_fd(struct frame_reader *reader);
