/* The lines that have been read and not yet written, in order, and what they take of memory. */
#pragma once

#include "client/batch/line.h"

struct window {
	STAILQ_HEAD(, batch_line) lines;
	int64_t count;
	int64_t counts[LINE_STATE_COUNT];
	/* Of those that are LINE_READY. */
	int64_t blank_count;
	/* Of their texts and labels. */
	size_t bytes[LINE_STATE_COUNT];
};

void window_init(struct window *window);
void window_free(struct window *window);

/* Takes the line. */
void window_add(struct window *window, struct batch_line *line);
void window_drop_first(struct window *window);

/* Any change to a line in the window stands between these two. */
void window_uncount(struct window *window, const struct batch_line *line);
void window_count(struct window *window, const struct batch_line *line);
/* batch_line_fail() for a line in the window. */
void window_fail_line(struct window *window, struct batch_line *line, const char *code,
		      const char *message);

/* The first line in `state`, after `after` unless that is NULL. NULL if there is none. */
struct batch_line *window_next(const struct window *window, const struct batch_line *after,
			       enum line_state state);
