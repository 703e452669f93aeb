/* A front end is one API: its routes, and how it shows a result. http/ serves any of them. */
#pragma once

#include "base/strv.h"
#include "job/result.h"

struct exchange;

enum access {
	ACCESS_OPERATOR,
	/* Any key. A path with {id} also needs that job to be the caller's. */
	ACCESS_TENANT,
	ACCESS_PUBLIC,
};

struct route {
	const char *method;
	const char *path;
	enum access access;
	/* Leaves an answer in the exchange, or sets its `needs_turn`. Only a GET's may be large. */
	void (*handle)(struct exchange *exchange);
	/* The handler runs in a blob process, and gets the connection in place of a body. */
	bool is_streamed;
};

struct front_end {
	const struct route *routes;
	size_t route_count;
	/* Adds a result as one line of JSON, for a client that waited. `warnings` may be NULL. */
	void (*print_result)(struct buf *out, const struct job_result *result,
			     const struct strv *warnings);
};
