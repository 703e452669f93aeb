/*
 * One FastCGI request on one connection, as nginx sends it. libfcgi parses the request. The answer
 * is framed here, so that it can be written without blocking and shared between connections.
 */
#pragma once

#include <fcgiapp.h>

#include "base/buf.h"
#include "base/error.h"

/* Must not move in memory while it is open. */
struct fastcgi_request {
	FCGX_Request fcgx;
};

/* Once in each child of the master. */
int fastcgi_init(struct error *err);

/* A blocking connection whose reads have a deadline, or a negative errno. */
int fastcgi_accept(int listener);

/* A signal that interrupts one of libfcgi's reads loses the request. Hold the stop meanwhile. */
void fastcgi_hold_stop(bool hold);

/*
 * Reads the parameters and the whole body, of which `body` gets the first `max_body_bytes`.
 * `fd` stays the caller's. Close the request whatever the outcome.
 */
int fastcgi_read(struct fastcgi_request *request, int fd, struct buf *body, size_t max_body_bytes);
void fastcgi_close(struct fastcgi_request *request);

/* Empty if it is absent. */
struct slice fastcgi_param(const struct fastcgi_request *request, const char *name);

/* Adds the records that carry `bytes` of the answer. */
void fastcgi_frame(struct buf *out, struct slice bytes);
/* Adds the records that end the answer. */
void fastcgi_frame_end(struct buf *out);
