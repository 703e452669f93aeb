/* Frames on their way to the slot. Queueing them lets a run end on time while nobody reads. */
#pragma once

#include "protocol/frame.h"

/* Past this many queued bytes, stop producing more. */
#define FRAME_WRITER_FULL_BYTES (128 * KIB)

/* Writes what stdout takes at once. Exits if the slot has gone. */
void frame_writer_push(struct buf *unsent);
/* Writes everything, however long the slot takes. */
void frame_writer_flush(struct buf *unsent);
