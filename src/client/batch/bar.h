/* The text of the progress bar. */
#pragma once

#include "base/buf.h"

struct bar {
	/* Requests, without blank lines. `total` is 0 if the input could not be counted first. */
	int64_t done;
	int64_t total;
	/* Those of `done` that an earlier run did. */
	int64_t done_before;
	int64_t elapsed_ms;
	/* The code of the refusal that is being waited out, or "". */
	const char *waiting_for;
};

void bar_print(struct buf *out, const struct bar *bar);
/* Adds "0:07" or "1:02:03". */
void bar_print_time(struct buf *out, int64_t seconds);
