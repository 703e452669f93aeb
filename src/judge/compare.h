/* Judging a program's output against what was expected. */
#pragma once

#include "base/buf.h"

enum compare_mode {
	COMPARE_LINES,
	COMPARE_EXACT,
	COMPARE_TOKENS,
	COMPARE_FLOAT
};

#define COMPARE_EXCERPT_BYTES 80

/* Where two outputs first differ. Line and column count from 1, in the program's output. */
struct difference {
	size_t line;
	size_t column;
	/* At most COMPARE_EXCERPT_BYTES of each side. */
	struct buf expected;
	struct buf actual;
	/* A constant sentence. */
	const char *message;
};

void difference_free(struct difference *difference);

/* -EINVAL for an unknown name. */
int compare_mode_parse(struct slice name, enum compare_mode *out);

/* True if they match. If not, fills `difference`, which starts zeroed. */
bool compare_output(enum compare_mode mode, double tolerance, struct slice expected,
		    struct slice actual, struct difference *difference);
