#include "client/event_parser.h"

#include <string.h>

static void replace(struct buf *buf, struct slice bytes)
{
	buf_truncate(buf, 0);
	buf_add_slice(buf, bytes);
}

static void forget_event(struct event_parser *parser)
{
	buf_truncate(&parser->id, 0);
	buf_truncate(&parser->name, 0);
	buf_truncate(&parser->data, 0);
}

static int end_event(struct event_parser *parser)
{
	int rc = 0;
	if (parser->id.len > 0)
		replace(&parser->last_id, buf_slice(&parser->id));
	if (parser->data.len > 0) {
		struct slice data = { parser->data.data, parser->data.len - 1 };
		rc = parser->handle(parser->context, buf_text(&parser->name), data);
	}
	forget_event(parser);
	return rc;
}

static int take_line(struct event_parser *parser, struct slice line)
{
	if (slice_ends_with(line, "\r"))
		line.len--;
	struct slice field;
	if (!slice_split(&line, ':', &field))
		return end_event(parser);
	slice_consume(&line, " ");
	if (slice_is(field, "id") && !slice_contains(line, '\r')) {
		replace(&parser->id, line);
	} else if (slice_is(field, "event")) {
		replace(&parser->name, line);
	} else if (slice_is(field, "data")) {
		if (!buf_add_capped(&parser->data, line, parser->max_bytes) ||
		    !buf_add_capped(&parser->data, SLICE("\n"), parser->max_bytes))
			return -EMSGSIZE;
	}
	return 0;
}

int event_parser_feed(struct event_parser *parser, struct slice bytes)
{
	while (bytes.len > 0) {
		const char *end = memchr(bytes.data, '\n', bytes.len);
		size_t len = end ? (size_t)(end - bytes.data) : bytes.len;
		if (!buf_add_capped(&parser->line, slice_at(bytes, 0, len), parser->max_bytes))
			return -EMSGSIZE;
		if (!end)
			break;
		slice_skip(&bytes, len + 1);
		int rc = take_line(parser, buf_slice(&parser->line));
		buf_truncate(&parser->line, 0);
		if (rc < 0)
			return rc;
	}
	return 0;
}

void event_parser_restart(struct event_parser *parser)
{
	buf_truncate(&parser->line, 0);
	forget_event(parser);
}

void event_parser_free(struct event_parser *parser)
{
	buf_free(&parser->last_id);
	buf_free(&parser->line);
	buf_free(&parser->id);
	buf_free(&parser->name);
	buf_free(&parser->data);
}
