/* The file of results, which only ever grows by whole lines, and the count of what is in it. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "job/verdict.h"

struct batch_output {
	int fd;
	const char *path;
	/* As it was found. */
	bool is_new;
	bool is_empty;
	/* Blank ones too. */
	int64_t lines;
	int64_t verdicts[JOB_VERDICT_COUNT];
	/* Lines with an error in place of a result, and the first of them. */
	int64_t errors;
	int64_t first_error_line;
	struct error first_error;
	/* What output_cut() keeps. */
	int64_t whole_bytes;
	struct buf unwritten;
};

/*
 * Locks the file against a second `cee batch`, and counts its lines. It refuses the file that
 * `input_fd` reads. Close it whatever the outcome.
 */
int output_open(struct batch_output *output, const char *path, int input_fd, struct error *err);
void output_close(struct batch_output *output);
/* Removes a last line that was left unfinished, or with `all` every line. */
int output_cut(struct batch_output *output, bool all, struct error *err);

int output_add(struct batch_output *output, struct slice line, struct error *err);
int output_flush(struct batch_output *output, struct error *err);

/* Adds a line for each verdict, with its count. */
void output_print_counts(struct buf *out, const struct batch_output *output);
/* Whether each request has a result that says something of its program. */
bool output_is_all_marks(const struct batch_output *output);
