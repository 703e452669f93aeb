/*
 * One turn in the bulk pool. The request lies in a file in memory, head then body, and the bulk
 * process replaces it with the answer. Each turn has a socket of its own, whose end tells the
 * transfer process if the bulk process has died.
 */
#pragma once

#include "http/transfer/transfer_request.h"

/*
 * A tenant has one turn at a time, so while one tenant keeps a process busy, the next finds the
 * other free. More would only queue at Redis, which has one thread, ahead of small requests. The
 * blob-bulk pool has as many again.
 */
#define BULK_PROCESSES 2

struct bulk_order {
	enum transfer_kind kind;
	struct caller caller;
	size_t head_bytes;
	size_t body_bytes;
};

struct bulk_report {
	/* Of FastCGI records. 0 if no answer could be made. */
	size_t answer_bytes;
	/* The answer is what was asked for, not an error, so later readers may have it too. */
	bool succeeded;
	/* In place of an answer: the file is unchanged, and needs a turn in the blob-bulk pool. */
	bool needs_blob_store;
};

/* For the transfer process. Returns the turn's socket, which is readable once the turn is over. */
int bulk_turn_start(int channel, const struct bulk_order *order, int file);
/* -EAGAIN while the turn goes on. */
int bulk_turn_read_report(int turn, struct bulk_report *out);

/* For a bulk process. Returns the turn's socket, or -EAGAIN if none is waiting. */
int bulk_turn_take(int channel, struct bulk_order *order, int *file);
void bulk_turn_report(int turn, const struct bulk_report *report);
