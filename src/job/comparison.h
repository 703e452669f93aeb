/* How a program's output is to be compared with the expected one, and where they differed. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

enum compare_mode {
	COMPARE_LINES,
	COMPARE_EXACT,
	COMPARE_TOKENS,
	COMPARE_FLOAT,
	/* As the default validator of the Kattis problem package format. */
	COMPARE_KATTIS,
};

struct comparison {
	enum compare_mode mode;
	/* For COMPARE_FLOAT. */
	double tolerance;
	/* Of ASCII letters. */
	bool ignore_case;

	/* For COMPARE_KATTIS: see comparison_apply_flags(). A negative tolerance is none. */
	bool space_change_sensitive;
	double absolute_tolerance;
	double relative_tolerance;

	/* For COMPARE_LINES: CR, VT, FF and NUL are blanks, and a byte-order mark is text. */
	bool only_lf_ends_lines;
};

/* Sets up COMPARE_KATTIS from the validator's flags, and leaves any other mode alone. */
int comparison_apply_flags(struct comparison *how, const struct strv *flags, struct error *err);

const char *compare_mode_name(enum compare_mode mode);
/* In any letter case. -EINVAL for an unknown name. */
int compare_mode_parse(struct slice name, enum compare_mode *out);

enum difference_kind {
	DIFFERENCE_CONTENT,
	DIFFERENCE_TOO_SHORT,
	DIFFERENCE_TOO_LONG,
	/* The program printed more than is ever compared. */
	DIFFERENCE_CUT,
};

#define COMPARE_EXCERPT_BYTES 80

/* Where two outputs first differ. Line and column count from 1, in the program's output. */
struct difference {
	size_t line;
	size_t column;
	/* At most COMPARE_EXCERPT_BYTES of each side. */
	struct buf expected;
	struct buf actual;
	enum difference_kind kind;
};

void difference_free(struct difference *difference);

/* The sentence that a result shows for this kind of difference. */
const char *difference_message(enum difference_kind kind);
/* The reverse. An unknown sentence is DIFFERENCE_CONTENT. */
enum difference_kind difference_kind_of(const char *message);
