/*
 * What passes between a slot and the supervisor. A frame is a type byte, a 32-bit length and a
 * payload; numbers are big-endian. docs/sandbox.md shows whole conversations.
 *
 * Docker mounts the supervisor from its path, so between a package upgrade and the worker's restart
 * an older slot meets a newer supervisor. Add new frames; do not change the existing ones.
 */
#pragma once

#include "base/buf.h"
#include "base/strv.h"

#define FRAME_VERSION 1
#define FRAME_HEADER 5
#define FRAME_MAX_BYTES (256 * KIB)
/* Long content goes in pieces of this size. */
#define FRAME_CHUNK_BYTES (64 * KIB)
/* How far a stream that flows during a run may be ahead of its receipts. */
#define FRAME_WINDOW_BYTES (512 * KIB)

/* The most WAITING frames of one run. */
#define FRAME_MAX_WAITING_COUNT 20000

/* Where a supervisor under runc finds its launcher. */
#define SANDBOX_DIRECT_SOCKET "/cee-socket"
#define SANDBOX_WORK_FOLDER "/app"
/* A tmpfs for a compiler's temporary files, in the sandboxes of languages that have one. */
#define SANDBOX_COMPILER_SCRATCH "/scratch"
/* A command that finds this file as it starts is a waiting runtime, and stops itself. */
#define SANDBOX_WAIT_NOTE "/tmp/.cee-wait"
/* The most files, links and folders in one tmpfs, with its root. */
#define SANDBOX_TMPFS_INODES 16384
/* What the kernel takes for each of those, beside its content. */
#define SANDBOX_PATH_MEMORY_BYTES (2 * KIB)
/* A snapshot's room for each folder's names, beside the content that fits in the folder. */
#define SNAPSHOT_NAMES_BYTES (8 * MIB)

enum frame_type {
	/* Either way. */
	FRAME_ENTRY = 'e',    /* struct frame_entry: begins a file, folder or link */
	FRAME_DATA = 'd',     /* more of the file that was begun last */
	FRAME_SNAPSHOT = 'a', /* more of a snapshot, which only a supervisor reads */

	/* To the supervisor. */
	FRAME_STDIN = 'i',     /* more of the next run's input */
	FRAME_OPTIONS = 'o',   /* struct frame_options, for the next run */
	FRAME_RUN = 'r',       /* struct frame_run; answered by STARTED, output, EXIT */
	FRAME_CPU_COUNT = 'u', /* a number, during a run: the cgroup's CPU time since the last */
	FRAME_STOP = 'k',      /* during a run: ends it now, and reports it as usual */
	FRAME_REMOVE = 'm',    /* a list of globs: deletes what matches from the work folder */
	FRAME_SEAL = 's',      /* a number, of seal flags; empties scratch space; SEALED */
	FRAME_EXPORT = 'x',    /* answered by the snapshot as SNAPSHOT frames, then END */
	FRAME_RESET = 'z',   /* the same flags; empties scratch space, and puts back the snapshot */
	FRAME_COLLECT = 'c', /* struct frame_collect; answered by ENTRY and DATA frames, then END */

	/* To the supervisor, for the next run. Each of the two pipes comes as a descriptor. */
	FRAME_STREAMS = 't',  /* a number, of stream flags */
	FRAME_TERMINAL = 'y', /* its streams are one terminal. A number: rows << 16 | columns */
	FRAME_STDIN_PIPE = 'p',
	FRAME_STDOUT_PIPE = 'q',
	/* During a run with STREAMS_OPEN_INPUT. Those that come too late are dropped. */
	FRAME_INPUT = 'n', /* more of its input */
	FRAME_INPUT_END = 'f',
	FRAME_OUTPUT_TAKEN = 'w',  /* a number: the receipt for so much of a joined run's stdout */
	FRAME_REFUSE_OUTPUT = 'b', /* nobody reads a joined run's stdout any more */
	/* After a joined run: closes its pipes. A number: 1 to read its stdin to the end first. */
	FRAME_RELEASE_PIPES = 'l',

	/* For a waiting runtime, before any other run. The first two are answered by HELLO. */
	FRAME_START_AHEAD = 'h', /* struct frame_run */
	FRAME_DISMISS = 'j',
	FRAME_WAKE = 'g', /* the text for SANDBOX_WAIT_NOTE; the next run is that process */

	/* From the supervisor. */
	FRAME_HELLO = 'H', /* a number: FRAME_VERSION */
	FRAME_STARTED = 'B',
	FRAME_STDOUT = 'O',
	FRAME_STDERR = 'E',
	FRAME_USAGE = 'U',  /* struct frame_usage; before EXIT, if the run had OPTIONS */
	FRAME_EXIT = 'X',   /* struct frame_exit */
	FRAME_SEALED = 'S', /* a number: the bytes that the work folder takes */
	FRAME_END = 'N',    /* a number: 1 if something was left out */
	FRAME_SPENT = 'P',  /* a run has left more than RESET can remove; the supervisor exits */
	FRAME_FAULT = 'F',  /* why the supervisor gives up */

	FRAME_INPUT_TAKEN = 'T',   /* a number: the receipt for so much of an open input */
	FRAME_WAITING = 'W',	   /* a number: whether the program now waits for its terminal */
	FRAME_STDOUT_CLOSED = 'C', /* a joined program has closed its stdout, and lives on */
	FRAME_ENDED = 'D',	   /* a joined program has ended or is being stopped; before EXIT */
};

enum frame_stream_flag {
	/* Its input goes on in INPUT frames, until INPUT_END. */
	STREAMS_OPEN_INPUT = 1,
	/* It talks with a program in another sandbox: over two pipes, or else through the slot. */
	STREAMS_JOINED = 2,
	STREAMS_IGNORE_SIGPIPE = 4,
	/* That open input is a person's, so the run is mostly idle, and by no fault of ours. */
	STREAMS_LIVE = 8,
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
	struct slice link_target; /* for a regular file: an earlier path of the same file */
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

void frame_add_run(struct buf *out, enum frame_type type, const struct frame_run *run);
/* The caller frees both lists, whatever the outcome. */
int frame_parse_run(struct slice payload, struct frame_run *out);

enum frame_option_flag {
	OPTION_MERGE_STDERR = 1,
	/*
	 * At a time limit, send SIGXCPU and wait a moment before SIGKILL, so that output is
	 * flushed.
	 */
	OPTION_FLUSH = 2,
	/* The launcher has bound the sandbox to one core, which the program must not leave. */
	OPTION_PINNED = 4,
	/* `output_limit_bytes` is for each stream, and not for their sum. */
	OPTION_LIMIT_EACH_STREAM = 8,
};

/* 0 is no limit. */
struct frame_options {
	uint64_t flags;
	uint64_t max_stdout_bytes; /* forwarded, if it is more than the run's `max_output_bytes` */
	uint64_t output_limit_bytes;
	uint64_t cpu_limit_ns;
	uint64_t file_bytes;
	uint64_t address_space_bytes;
};

void frame_add_options(struct buf *out, const struct frame_options *options);
int frame_parse_options(struct slice payload, struct frame_options *out);

/* What the supervisor measured of a run, beside struct frame_exit. */
struct frame_usage {
	uint64_t own_cpu_ns;	/* the supervisor's, since the run before */
	uint64_t held_bytes;	/* its memory and the job's files, when the run began */
	uint64_t sampled_bytes; /* the highest sample of the program's own pages */
	uint64_t library_bytes; /* the most that one process was seen to map of the image's files */
	uint64_t new_file_bytes; /* what the run's files took when it ended */
};

void frame_add_usage(struct buf *out, const struct frame_usage *usage);
int frame_parse_usage(struct slice payload, struct frame_usage *out);

void frame_add_list(struct buf *out, enum frame_type type, const struct strv *list);
/* The caller frees the list, whatever the outcome. */
int frame_parse_list(struct slice payload, struct strv *out);

enum frame_exit_flag {
	EXIT_TIMED_OUT = 1,
	EXIT_STDOUT_CUT = 2,
	EXIT_STDERR_CUT = 4,
	EXIT_STALLED = 8, /* the program was held up because nobody took its output */
	EXIT_OUT_OF_CPU = 16,
	EXIT_OUT_OF_OUTPUT = 32,
	EXIT_STOPPED_BY_SLOT = 64,
	EXIT_STARVED = 128, /* for half its wall limit, input was to come but none was there */
	EXIT_OUT_OF_STDERR = 256, /* with OPTION_LIMIT_EACH_STREAM: that stream passed the limit */
};

/* With any of these flags, it was the supervisor that ended the run. */
#define EXIT_STOPPED (EXIT_TIMED_OUT | EXIT_OUT_OF_CPU | EXIT_OUT_OF_OUTPUT | EXIT_STOPPED_BY_SLOT)

struct frame_exit {
	uint64_t code;
	uint64_t signal;
	uint64_t flags;
	uint64_t wall_ns;
	uint64_t cpu_ns;
	uint64_t peak_bytes; /* the resident size of the largest process */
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
