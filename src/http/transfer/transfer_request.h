/*
 * How a connection with large work goes to the transfer process or the blob pool. The caller has
 * been checked by then. Its refusals come along ready-made, so those know no front end.
 */
#pragma once

#include "http/access.h"
#include "http/fastcgi_input.h"

enum transfer_kind {
	/* A GET or HEAD. Its answer may be large, and any body is dropped. */
	TRANSFER_READ,
	/* Any other request. Its body may be large, and its answer is small. */
	TRANSFER_WRITE,
	/* The result that ends a stream or answers a waiter. `head` is its hand-over's query. */
	TRANSFER_RESULT,
};

struct transfer_request {
	enum transfer_kind kind;
	/* As in struct place. */
	bool needs_blob_store;
	struct caller caller;
	/* How far the connection has been read, and what it has brought. */
	struct fastcgi_input input;
	struct slice head;
	struct slice body;
	/* The whole body's length, or the most that it may be. */
	size_t expected_body_bytes;
	/* Unless it is empty, those who ask alike under this name get one copy of the answer. */
	struct slice answer_name;
	/* FastCGI records that end the answer: if it gets no turn, and if its key is revoked. */
	struct slice if_full;
	struct slice if_revoked;
};

/* The copy borrows from `bytes`, which starts empty. */
struct transfer_request transfer_request_copy(const struct transfer_request *request,
					      struct buf *bytes);

/* Sends it, with a copy of the connection `fd`. A failure has been logged. */
int transfer_request_send(int channel, const struct transfer_request *request, int fd);
/*
 * Returns the connection, or -EAGAIN if none has come. `out` borrows from `packet`, which has room
 * for CHANNEL_MAX_PACKET_BYTES.
 */
int transfer_request_receive(int channel, char *packet, struct transfer_request *out);
