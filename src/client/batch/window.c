#include "client/batch/window.h"

void window_init(struct window *window)
{
	*window = (struct window){ 0 };
	STAILQ_INIT(&window->lines);
}

void window_free(struct window *window)
{
	while (window->count)
		window_drop_first(window);
}

static size_t bytes_of(const struct batch_line *line)
{
	return line->text.capacity + slice_of(line->label).len;
}

void window_count(struct window *window, const struct batch_line *line)
{
	window->counts[line->state]++;
	window->blank_count += line->state == LINE_READY && !line->text.len;
	window->bytes[line->state] += bytes_of(line);
}

void window_uncount(struct window *window, const struct batch_line *line)
{
	window->counts[line->state]--;
	window->blank_count -= line->state == LINE_READY && !line->text.len;
	window->bytes[line->state] -= bytes_of(line);
}

void window_fail_line(struct window *window, struct batch_line *line, const char *code,
		      const char *message)
{
	window_uncount(window, line);
	batch_line_fail(line, code, message);
	window_count(window, line);
}

void window_add(struct window *window, struct batch_line *line)
{
	STAILQ_INSERT_TAIL(&window->lines, line, in_window);
	window->count++;
	window_count(window, line);
}

void window_drop_first(struct window *window)
{
	struct batch_line *line = STAILQ_FIRST(&window->lines);
	STAILQ_REMOVE_HEAD(&window->lines, in_window);
	window->count--;
	window_uncount(window, line);
	batch_line_free(&line);
}

struct batch_line *window_next(const struct window *window, const struct batch_line *after,
			       enum line_state state)
{
	struct batch_line *line =
		after ? STAILQ_NEXT(after, in_window) : STAILQ_FIRST(&window->lines);
	while (line && line->state != state)
		line = STAILQ_NEXT(line, in_window);
	return line;
}
