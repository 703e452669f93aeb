#include "client/run_events.h"

#include <string.h>

static void replace(struct buf *buf, struct slice bytes)
{
	buf_truncate(buf, 0);
	buf_add_slice(buf, bytes);
}

static void forget_event(struct run_events *events)
{
	buf_truncate(&events->id, 0);
	buf_truncate(&events->name, 0);
	buf_truncate(&events->data, 0);
}

static int end_event(struct run_events *events)
{
	int rc = 0;
	if (events->id.len > 0)
		replace(&events->last_id, buf_slice(&events->id));
	if (events->data.len > 0) {
		struct slice data = { events->data.data, events->data.len - 1 };
		rc = events->handle(events->context, buf_text(&events->name), data);
	}
	forget_event(events);
	return rc;
}

static int take_line(struct run_events *events, struct slice line)
{
	if (slice_ends_with(line, "\r"))
		line.len--;
	struct slice field;
	if (!slice_split(&line, ':', &field))
		return end_event(events);
	slice_consume(&line, " ");
	if (slice_is(field, "id") && !slice_contains(line, '\r')) {
		replace(&events->id, line);
	} else if (slice_is(field, "event")) {
		replace(&events->name, line);
	} else if (slice_is(field, "data")) {
		if (!buf_add_capped(&events->data, line, events->max_bytes) ||
		    !buf_add_capped(&events->data, SLICE("\n"), events->max_bytes))
			return -EMSGSIZE;
	}
	return 0;
}

int run_events_feed(struct run_events *events, struct slice bytes)
{
	while (bytes.len > 0) {
		const char *end = memchr(bytes.data, '\n', bytes.len);
		size_t len = end ? (size_t)(end - bytes.data) : bytes.len;
		if (!buf_add_capped(&events->line, slice_at(bytes, 0, len), events->max_bytes))
			return -EMSGSIZE;
		if (!end)
			break;
		slice_skip(&bytes, len + 1);
		int rc = take_line(events, buf_slice(&events->line));
		buf_truncate(&events->line, 0);
		if (rc < 0)
			return rc;
	}
	return 0;
}

void run_events_restart(struct run_events *events)
{
	buf_truncate(&events->line, 0);
	forget_event(events);
}

void run_events_free(struct run_events *events)
{
	buf_free(&events->last_id);
	buf_free(&events->line);
	buf_free(&events->id);
	buf_free(&events->name);
	buf_free(&events->data);
}
