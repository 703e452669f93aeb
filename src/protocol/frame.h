/*
 * What passes between a slot and the supervisor. A frame is a type byte, a 32-bit length and a
 * payload; numbers are big-endian. docs/sandbox.md shows whole conversations.
 */
#pragma once

#include "base/buf.h"
#include "base/strv.h"

#define FRAME_VERSION 1
#define FRAME_HEADER 5
#define FRAME_MAX_BYTES (256 * KIB)
/* Long content goes in pieces of this size. */
#define FRAME_CHUNK_BYTES (64 * KIB)

enum frame_type {
	/* Either way. */
	FRAME_ENTRY = 'e',    /* struct frame_entry: begins a file, folder or link */
	FRAME_DATA = 'd',     /* more of the file that was begun last */
	FRAME_SNAPSHOT = 'a', /* more of a snapshot, which only a supervisor reads */

	/* To the supervisor. */
	FRAME_STDIN = 'i',   /* more of the next run's input */
	FRAME_RUN = 'r',     /* struct frame_run; answered by STARTED, output, EXIT */
	FRAME_SEAL = 's',    /* a number, of seal flags; empties scratch space; SEALED */
	FRAME_EXPORT = 'x',  /* answered by the snapshot as SNAPSHOT frames, then END */
	FRAME_RESET = 'z',   /* the same flags; empties scratch space, and puts back the snapshot */
	FRAME_COLLECT = 'c', /* struct frame_collect; answered by ENTRY and DATA frames, then END */

	/* From the supervisor. */
	FRAME_HELLO = 'H', /* a number: FRAME_VERSION */
	FRAME_STARTED = 'B',
	FRAME_STDOUT = 'O',
	FRAME_STDERR = 'E',
	FRAME_EXIT = 'X',   /* struct frame_exit */
	FRAME_SEALED = 'S', /* a number: the bytes that the work folder takes */
	FRAME_END = 'N',    /* a number: 1 if something was left out */
	FRAME_FAULT = 'F',  /* why the supervisor gives up */
};

enum frame_seal_flag {
	SEAL_SNAPSHOT = 1,
	SEAL_WITH_TMP = 2, /* /tmp is no scratch space, but a part of the work folder */
};

struct frame {
	int type;
	struct slice payload;
};

/* Takes one whole frame off the front of `in`: -EAGAIN until there is one, or -EMSGSIZE. */
int frame_next(struct slice *in, struct frame *out);
void frame_add(struct buf *out, enum frame_type type, struct slice payload);
/* As many frames as the content needs: none if it is empty. */
void frame_add_chunks(struct buf *out, enum frame_type type, struct slice content);

/* Each frame_parse_*() returns 0 or -EBADMSG, and its slices borrow from the payload. */

void frame_add_number(struct buf *out, enum frame_type type, uint64_t number);
int frame_parse_number(struct slice payload, uint64_t *out);

struct frame_entry {
	uint64_t mode;	      /* as st_mode */
	uint64_t modified_ns; /* 0 for now */
	struct slice path;
	struct slice link_target;
};

void frame_add_entry(struct buf *out, const struct frame_entry *entry);
int frame_parse_entry(struct slice payload, struct frame_entry *out);

struct frame_run {
	uint64_t wall_ms;
	uint64_t max_output_bytes; /* for each stream */
	uint64_t stack_bytes;
	uint64_t open_files;
	uint64_t nproc;	      /* 0 leaves the limit as it is */
	struct slice command; /* for the shell */
	struct strv args;
	struct strv env;
};

void frame_add_run(struct buf *out, const struct frame_run *run);
/* The caller frees both lists, whatever the outcome. */
int frame_parse_run(struct slice payload, struct frame_run *out);

enum frame_exit_flag {
	EXIT_TIMED_OUT = 1,
	EXIT_STDOUT_CUT = 2,
	EXIT_STDERR_CUT = 4,
	EXIT_STALLED = 8, /* the program was held up because nobody took its output */
};

struct frame_exit {
	uint64_t code;
	uint64_t signal;
	uint64_t flags;
	uint64_t wall_ns;
	uint64_t cpu_ns;
	uint64_t peak_bytes;
};

void frame_add_exit(struct buf *out, const struct frame_exit *ending);
int frame_parse_exit(struct slice payload, struct frame_exit *out);

struct frame_collect {
	uint64_t max_files;
	uint64_t max_bytes;
	struct strv globs;
};

void frame_add_collect(struct buf *out, const struct frame_collect *collect);
/* The caller frees the list, whatever the outcome. */
int frame_parse_collect(struct slice payload, struct frame_collect *out);
