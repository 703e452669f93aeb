/*
 * A step's stdin. Bytes that are in memory are sent before the run. A file flows in during it:
 * through a pipe where the connection is direct, else as frames, a window at a time. Live input
 * follows as frames too, as it comes.
 */
#pragma once

#include "worker/sandbox/byte_source.h"

struct step_input {
	struct sandbox_connection *sandbox;
	const struct byte_source *source;
	/* Frames are still to be sent. */
	bool open;
	bool live;
	uint64_t sent_bytes, taken_bytes;
	/* See input_pipe.h. */
	int writer_fd;
};

/* The most of the content that the supervisor holds at once. */
uint64_t step_input_held_bytes(struct content content);

/* Sends what comes before the run. Call step_input_end() whatever the outcome. */
enum sandbox_status step_input_begin(struct step_input *input, struct sandbox_connection *sandbox,
				     const struct byte_source *source, bool live);
/* Once the run has been queued. `input` must not move from then on. */
void step_input_start(struct step_input *input);
/* The supervisor has made room for so many bytes. */
enum sandbox_status step_input_continue(struct step_input *input, uint64_t taken_bytes);
/* Returns `status`, unless the program's input turns out to have been cut short. */
enum sandbox_status step_input_end(struct step_input *input, enum sandbox_status status);
