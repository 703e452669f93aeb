/*
 * The Docker Engine API, over the daemon's unix socket. Every call has a deadline, and returns
 * -EHOSTDOWN when the daemon cannot be reached or does not answer in time. Safe for threads.
 */
#pragma once

#include "base/json.h"

struct docker;

/* `host` is a value of DOCKER_HOST. Does not connect. */
int docker_open(const char *host, struct docker **out, struct error *err);
void docker_close(struct docker *docker);
/* The deadline of a call that names none; ten seconds at first. */
void docker_set_timeout(struct docker *docker, int timeout_ms);

/* Adds `text` as a part of a path or a query. */
void docker_escape(struct buf *out, struct slice text);

/* Asks for /version, and agrees on the API version. The first call of any kind does this too. */
int docker_ping(struct docker *docker, struct error *err);

struct docker_call {
	const char *method;
	const char *path; /* without the API version, and already escaped */
	const cJSON *body;
	int timeout_ms; /* 0 for the usual one */

	/* Optional. Takes a successful answer line by line; the deadline is then for silence. */
	int (*on_line)(void *context, struct slice line, struct error *err);
	void *context;
	/* Optional. Gets a successful answer that is not JSON. */
	struct buf *bytes;
	/* Optional. Gets a successful answer of any size; the deadline is then for silence. */
	int output_fd;
	/* Optional. One more HTTP header, as "Name: value". */
	const char *header;
};

/*
 * `answer` may be NULL. An error status carries the daemon's message: 404 is -ENOENT, 409 is
 * -EEXIST, and the rest are -EIO.
 */
int docker_call(struct docker *docker, const struct docker_call *call, cJSON **answer,
		struct error *err);

/* Returns a socket joined to the container's streams, or a negative errno. See docker_stream.h. */
int docker_attach(struct docker *docker, const char *container, struct error *err);
