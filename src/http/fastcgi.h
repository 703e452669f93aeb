/*
 * One FastCGI request on one connection, as nginx sends it. libfcgi parses its head. The answer is
 * framed here, so that it can be written without blocking and shared between connections.
 */
#pragma once

#include <fcgiapp.h>

#include "base/error.h"
#include "http/fastcgi_input.h"

/*
 * From this size on, a body or what a store holds for an answer is large: it waits for its tenant's
 * turn. nginx/cee.conf.in has the same number.
 */
#define LARGE_BYTES 60000

/* Must not move in memory while it is open. */
struct fastcgi_request {
	FCGX_Request fcgx;
	struct fastcgi_input input;
	struct buf head;
	struct buf body;
};

/* Once in each child of the master. */
int fastcgi_init(struct error *err);

/* A blocking connection whose reads have a deadline, or a negative errno. */
int fastcgi_accept(int listener);

/* A signal that interrupts one of its reads loses the request. Hold the stop meanwhile. */
void fastcgi_hold_stop(bool hold);

/*
 * Reads the head, and the body unless it is large or its client is still sending it:
 * `input.complete` says which. `fd` stays the caller's. Close the request whatever the outcome.
 */
int fastcgi_read(struct fastcgi_request *request, int fd);
/* The same for a head that another process has read. */
int fastcgi_parse(struct fastcgi_request *request, struct slice head);
void fastcgi_close(struct fastcgi_request *request);

/* Empty if it is absent. */
struct slice fastcgi_param(const struct fastcgi_request *request, const char *name);

/* Adds the records that carry `bytes` of the answer. */
void fastcgi_frame(struct buf *out, struct slice bytes);
/* Adds the records that end the answer. */
void fastcgi_frame_end(struct buf *out);
