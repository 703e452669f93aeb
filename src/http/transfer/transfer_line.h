/*
 * Which large request gets memory next, which gets a turn in the bulk pool, and which is dropped.
 * It only decides, and does no I/O.
 *
 * A tenant gets more memory while it holds less than is free. So one tenant gets half, a second
 * half of the rest, and so on, and a newcomer finds some left. Tenants take turns, one at a time
 * each.
 */
#pragma once

#include <sys/queue.h>

#include "store/accounts/keys.h"

/* Requests that have no answer yet. Each may hold the start of a body outside the budget. */
#define LINE_MAX_UNANSWERED 1024
/* For memory, and again for a turn. nginx/cee.conf.in must wait longer. */
#define LINE_MAX_WAIT_MS 120000
/* While others wait for memory, a transfer may stand still for this long. */
#define LINE_MAX_STALL_MS 20000
/* While a tenant who holds nothing waits for memory, a transfer may take this long. */
#define LINE_MAX_HOLD_MS 5000

enum place_state {
	/* Its body is arriving, and is still small. */
	PLACE_STARTING,
	PLACE_NEEDS_MEMORY,
	PLACE_RECEIVING,
	PLACE_NEEDS_TURN,
	PLACE_IN_TURN,
	PLACE_SENDING,
};

/* One request's place in the line. Starts zeroed. Its owner sets only the first three. */
struct place {
	/* Its turn must wait until its tenant may have more memory. */
	bool answer_may_be_large;
	/* Its turn is in the blob-bulk pool, so that a slow blob store holds up no other work. */
	bool needs_blob_store;
	/* When bytes last went to or from its client. */
	int64_t moved_ms;

	enum place_state state;
	int64_t state_since_ms;
	size_t held_bytes;
	struct line_tenant *tenant;
	TAILQ_ENTRY(place) in_line;
};

struct transfer_line {
	size_t budget_bytes;
	size_t held_bytes;
	size_t unanswered;
	/* Oldest first. */
	TAILQ_HEAD(place_list, place) places;
	/* In the order of their next turns. */
	TAILQ_HEAD(, line_tenant) tenants;
};

void line_init(struct transfer_line *line, size_t budget_bytes);

/* The place starts as PLACE_STARTING, and holds nothing. */
void line_join(struct transfer_line *line, struct place *place, const char *tenant_name,
	       int64_t now_ms);
void line_advance(struct transfer_line *line, struct place *place, enum place_state state,
		  size_t held_bytes, int64_t now_ms);
void line_leave(struct transfer_line *line, struct place *place);

/* Each gives NULL if there is none. Advance or remove the place before asking again. */
struct place *line_next_for_memory(struct transfer_line *line);
struct place *line_next_for_turn(struct transfer_line *line, bool with_blob_store);
/* Never one that is in its turn. */
struct place *line_next_to_drop(struct transfer_line *line, int64_t now_ms);
