/* Writing to many connections without blocking, and with one copy of what they all get. */
#pragma once

#include "base/buf.h"

/* A piece of an answer, as FastCGI records. */
struct payload;

/* With `last`, it ends the answer. */
struct payload *payload_new(struct slice bytes, bool last);
/* Lets go of it, and sets the pointer to NULL. */
void payload_drop(struct payload **payload);
/* The size of all of this process's payloads. */
size_t payload_total_bytes(void);

/* Enough for a batch of events, then a result in two pieces. */
#define OUTLET_PAYLOADS 3

struct outlet {
	int fd;
	struct payload *queue[OUTLET_PAYLOADS];
	size_t count;
	/* Of the first in the queue. */
	size_t sent_bytes;
};

/* The queue must have room: fill it only after a flush has emptied it. */
void outlet_share(struct outlet *outlet, struct payload *payload);
void outlet_add(struct outlet *outlet, struct slice bytes, bool last);
/* 0 once the queue is empty; -EAGAIN while the peer is not reading. */
int outlet_flush(struct outlet *outlet);
void outlet_close(struct outlet *outlet);
