/*
 * What lets a run go on after any interruption: a file beside the output, which only grows, by
 * lines of JSON. The first has the run's id, from which the jobs' idempotency keys are made. The
 * others are notes on a line of the input: that it was read, that it is being sent, that it was
 * refused, or its job's id.
 */
#pragma once

#include "client/batch/line_reader.h"
#include "client/batch/output.h"
#include "job/id.h"

/* The start of a SHA-256 in hex, with its NUL. */
#define JOURNAL_DIGEST_SIZE 25

/* What an earlier run knew of a line that is not in the output yet. */
struct journal_entry {
	char digest[JOURNAL_DIGEST_SIZE];
	/* Empty if no answer was seen. */
	char id[JOB_ID_SIZE];
	/* As in struct batch_line. */
	int64_t unanswered_since;
};

struct journal {
	int fd;
	char *path;
	char run_id[JOB_ID_SIZE];
	/* Those of the lines from `first_line` on. */
	struct journal_entry *entries;
	size_t entry_count;
	int64_t first_line;
	struct buf unwritten;
	bool needs_sync;
};

/*
 * Starts a run, or with an output that is there and without `restart` goes on with one. It then
 * reads from `input` the lines that the output has, and fails if any of them, or `defaults`, has
 * changed. The output is cut to match. Close the journal whatever the outcome.
 */
int journal_open(struct journal *journal, struct batch_output *output, struct line_reader *input,
		 struct slice defaults, bool restart, struct error *err);
void journal_close(struct journal *journal);

/*
 * Call it after each line_reader_next(), with what that gave. `*known` is an earlier run's entry
 * for the line, or NULL. It fails if the line is not what that run read.
 */
int journal_note_line(struct journal *journal, const struct line_reader *input, bool has_line,
		      const struct journal_entry **known, struct error *err);
/* With a time before the line is sent, and with 0 once it is known to have been refused. */
void journal_note_sending(struct journal *journal, int64_t line, int64_t unanswered_since);
void journal_note_job(struct journal *journal, int64_t line, const char *id);
/* Writes the notes, and waits for the disk if one of them must outlast a power cut. */
int journal_flush(struct journal *journal, struct error *err);
