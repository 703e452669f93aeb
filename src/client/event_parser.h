/* A parser of server-sent events, fed with whatever pieces the network delivers. */
#pragma once

#include "base/buf.h"

struct event_parser {
	/* `name` is "" for an unnamed event. A negative return stops the parser. */
	int (*handle)(void *context, const char *name, struct slice data);
	void *context;
	/* Of one line, and of one event's data. */
	size_t max_bytes;
	/* The id of the last whole event that had one: where a new connection resumes. */
	struct buf last_id;

	struct buf line;
	struct buf id;
	struct buf name;
	struct buf data;
};

/* 0, -EMSGSIZE, or what the handler returned. */
int event_parser_feed(struct event_parser *parser, struct slice bytes);
/* Forgets the half of an event that a broken connection left. */
void event_parser_restart(struct event_parser *parser);
void event_parser_free(struct event_parser *parser);
