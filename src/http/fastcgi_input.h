/* Sorts the records of a FastCGI request, as they arrive in pieces, into its head and its body. */
#pragma once

#include <fastcgi.h>

#include "base/buf.h"

/* Starts zeroed. It holds no pointer, so another process can go on with a copy. */
struct fastcgi_input {
	/* The parameters have ended. */
	bool has_head;
	/* So has the body. */
	bool complete;

	/* The record that is arriving. */
	FCGI_Header header;
	size_t header_bytes;
	size_t content_left;
	size_t padding_left;
};

/*
 * Adds to `head` the records up to the end of the parameters, as they are, and to `body` the
 * content of the body's records. What follows the body's end is dropped.
 */
void fastcgi_input_add(struct fastcgi_input *input, struct slice bytes, struct buf *head,
		       struct buf *body);
