#include "client/batch/bar.h"

#include <inttypes.h>
#include <math.h>

#include "base/utf8.h"

#define BAR_COLUMNS 20
/* A line that wraps could not be replaced. */
#define MAX_COLUMNS 79

void bar_print_time(struct buf *out, int64_t seconds)
{
	if (seconds >= 3600)
		buf_printf(out, "%" PRId64 ":%02" PRId64, seconds / 3600, seconds / 60 % 60);
	else
		buf_printf(out, "%" PRId64, seconds / 60);
	buf_printf(out, ":%02" PRId64, seconds % 60);
}

void bar_print(struct buf *out, const struct bar *bar)
{
	size_t start = out->len;
	bool has_total = bar->total >= bar->done && bar->total > 0;
	if (has_total) {
		buf_add_byte(out, '[');
		for (int64_t column = 0; column < BAR_COLUMNS; column++)
			buf_add_byte(out,
				     column < BAR_COLUMNS * bar->done / bar->total ? '#' : '-');
		buf_printf(out, "] %" PRId64 "/%" PRId64, bar->done, bar->total);
	} else {
		buf_printf(out, "%" PRId64 " done", bar->done);
	}
	if (bar->done > bar->done_before && bar->elapsed_ms > 0) {
		double per_second =
			1000.0 * (double)(bar->done - bar->done_before) / (double)bar->elapsed_ms;
		buf_printf(out, "  %.1f/s", per_second);
		if (has_total) {
			buf_add_text(out, "  ");
			bar_print_time(out, llround((double)(bar->total - bar->done) / per_second));
			buf_add_text(out, " left");
		}
	}
	if (*bar->waiting_for) {
		buf_add_text(out, "  waiting: ");
		utf8_printable(out, slice_of(bar->waiting_for));
	}
	buf_truncate(out,
		     start + utf8_cut(slice_at(buf_slice(out), start, SIZE_MAX), MAX_COLUMNS).len);
}
