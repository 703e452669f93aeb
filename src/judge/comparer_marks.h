/*
 * The comparer keeps none of the output, yet must show where it differs. So it marks the few
 * offsets that may turn out to be that place, and keeps the line, column and nearby bytes of each.
 */
#pragma once

#include "job/comparison.h"

/* How much of an excerpt comes before the difference. */
#define MARK_BYTES_BEFORE 30
/* One more than an excerpt holds, to tell whether the excerpt is cut. */
#define MARK_BYTES_AFTER (COMPARE_EXCERPT_BYTES + 1)

struct mark {
	/* A matcher moves a mark by setting this, to an offset in the piece that it is reading. */
	size_t offset;
	/* Both count from 0. A CR just before `offset` counts as a column, as an LF may follow. */
	size_t line;
	size_t column;
	/* `before_len` bytes before `offset`, then those from it on, `len` in all. */
	char nearby[MARK_BYTES_BEFORE + MARK_BYTES_AFTER];
	size_t before_len;
	size_t len;
};

enum mark_name {
	/* The first byte, or the start of the first token, that may differ. */
	MARK_MISMATCH,
	/* For `lines`: where the current line would end without its trailing blanks. */
	MARK_TRIMMED_LINE_END,
	/* For `lines`: where the output would end without its trailing white space. */
	MARK_TRIMMED_END,
	MARK_COUNT
};

/* `{ 0 }` is the start of the output. */
struct marks {
	struct mark named[MARK_COUNT];
	/* The end of the pieces that were recorded. */
	struct mark end;
};

/* Call it with each piece of output, after the matcher has read that piece. */
void marks_record(struct marks *marks, struct slice piece);

/* Sets the line and the column of `difference`. */
void mark_locate(const struct mark *mark, struct difference *difference);

/*
 * Adds the line around `text[at]`. `with_line_end` is for `exact`, where that may be what differs.
 */
void mark_add_excerpt(struct buf *out, struct slice text, size_t at, bool with_line_end);
