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

/* Enough for a batch of events and a result, or for a head and a body. */
#define SEND_QUEUE_PAYLOADS 2

struct send_queue {
	int fd;
	struct payload *payloads[SEND_QUEUE_PAYLOADS];
	size_t count;
	/* Of the first in the queue. */
	size_t sent_bytes;
};

/* The queue must have room: fill it only after a flush has emptied it. */
void send_queue_share(struct send_queue *queue, struct payload *payload);
void send_queue_add(struct send_queue *queue, struct slice bytes, bool last);
/* The size of the payloads in the queue, whether shared or not. */
size_t send_queue_bytes(const struct send_queue *queue);
/* 0 once the queue is empty; -EAGAIN while the peer is not reading. */
int send_queue_flush(struct send_queue *queue);
void send_queue_close(struct send_queue *queue);
