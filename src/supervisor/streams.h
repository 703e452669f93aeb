/* The pipes between the supervisor and a program: feeding its input, and forwarding its output. */
#pragma once

#include <poll.h>

#include "base/error.h"
#include "supervisor/passed_pipes.h"
#include "supervisor/program_input.h"

#define STREAM_COUNT 3

/* The arrays are indexed by the program's descriptor. */
struct streams {
	int ours[STREAM_COUNT]; /* but `input` has that of stdin */
	int theirs[STREAM_COUNT];
	struct program_input input;
	/* They take the place of our own pipes. */
	struct passed_pipes *passed;
	/* Unless NULL, our own pipes have been made already. */
	const int (*made_pipes)[2];
	/* Unless 0, they are one terminal of this size, as in FRAME_TERMINAL. */
	uint64_t terminal_size;
	/* The program's side of it. While we hold that, our side is never hung up. */
	int terminal_fd;
	/* Its input is a person's. */
	bool live;
	/* Its stdout is another program's input: it is never cut, counted or left to wait. */
	bool joined;
	/* Of a joined stdout that goes through the slot: what has no receipt yet. */
	uint64_t untaken_bytes;
	/* Output goes here, as frames. */
	struct buf *unsent;
	/* How much more of each is forwarded. The rest is read and dropped. */
	uint64_t room_bytes[STREAM_COUNT];
	bool cut[STREAM_COUNT];
	/* On both streams together, and on stderr alone. */
	uint64_t printed_bytes;
	uint64_t stderr_bytes;
	/* A pipe is enlarged once, if at all; the kernel may refuse. */
	bool tried_enlarging[STREAM_COUNT];
	bool enlarged[STREAM_COUNT];
	/* The output pipes are left to fill until then. */
	int64_t resume_ms;
	/* What has been read since the last pause began. */
	uint64_t backlog_bytes;
	/* Until then the program counts as too fast for an enlarged pipe to be left alone. */
	int64_t fast_until_ms;
};

/* Close the streams whatever the outcome. With `merged`, the program's stderr is its stdout. */
int streams_open(struct streams *streams, bool merged, struct error *err);
/* After the fork. */
void streams_close_theirs(struct streams *streams);
void streams_close(struct streams *streams);

void streams_add_input(struct streams *streams, struct slice bytes);
/* No more input will come. */
void streams_end_input(struct streams *streams);

/* Fills in what to poll for. Returns when to ask again at the latest. */
int64_t streams_wanted(const struct streams *streams, struct pollfd fds[STREAM_COUNT]);
/* Moves the bytes that poll() found ready. */
void streams_serve(struct streams *streams, const struct pollfd fds[STREAM_COUNT]);
/* Forwards what is left, once the program's processes are gone. */
void streams_drain(struct streams *streams);

/* For a joined program: whether it has closed its stdout. */
bool streams_stdout_is_closed(const struct streams *streams);
/* Gives the other program EOF. */
void streams_pass_on_eof(struct streams *streams);
