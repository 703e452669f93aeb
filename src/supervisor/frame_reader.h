/* Frames from the slot, on stdin. The supervisor exits when that ends. */
#pragma once

#include "protocol/frame.h"

/* Starts zeroed. */
struct frame_reader {
	struct buf received;
	size_t taken;
};

/* Reads once from stdin, which must be readable. Frames that were taken before are then invalid. */
void frame_reader_fill(struct frame_reader *reader);
/* As frame_next(), from what has been read. */
int frame_reader_next(struct frame_reader *reader, struct frame *out);
