/*
 * A client's connection in a blob process, whose handler reads the body and sends the answer piece
 * by piece. Each call waits for the client. Its failure is -ENOLINK if the client has gone,
 * -EKEYREVOKED if its key has been revoked, and -ECANCELED if it must make way or the API stops.
 */
#pragma once

#include "http/exchange.h"

/* The packet with which the blob pool ends a process's request. */
enum cancellation {
	CANCEL_REVOKED = 'r',
	CANCEL_NO_ROOM = 'n',
};

struct streamed_connection {
	/* Non-blocking. */
	int fd;
	/* The channel to the blob pool. */
	int control;
	struct fastcgi_input input;
	/* The start of the body, which another process has read, until it has been given out. */
	struct slice start;
	struct buf piece;
	/* The head has been sent, so no other answer can take its place. */
	bool answer_has_begun;
};

/* Gives the body's next bytes, which last until the next call, and an empty slice at its end. */
int streamed_read(struct streamed_connection *connection, struct slice *out);

/*
 * Sends the next bytes of an answer. The first call also sends the exchange's head, with its
 * `content_length`. An answer that is left short of that is cut, so its client sees the failure.
 */
int streamed_send(struct exchange *exchange, struct slice bytes);
int streamed_end(struct streamed_connection *connection);

/* For a handler that waits for something else. Fails as the others would, but never waits. */
int streamed_check(const struct streamed_connection *connection);

/* If `code` is one of the three failures above, makes it the answer and returns true. */
bool streamed_fail(struct exchange *exchange, int code);
