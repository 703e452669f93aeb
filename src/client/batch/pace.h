/*
 * How many jobs to keep with the server, and how often to ask about them. The aim is a queue of
 * about two seconds' work, so that no slot is idle and a stop leaves little behind. It does no I/O.
 */
#pragma once

#include <stdint.h>

struct pace {
	/* How many jobs may be queued or running. */
	int64_t target;
	/* The time to leave before the next look. */
	int64_t pause_ms;

	/* The user's choice of `target`, or 0. */
	int64_t fixed;
	/* Sums in which the past fades. */
	double ended;
	double seconds;
};

struct pace pace_start(int64_t fixed);

/* What one look at the jobs has found. */
struct pace_look {
	/* Since the look before. */
	int64_t elapsed_ms;
	int64_t ended;
	int64_t running;
	int64_t queued;
};

void pace_update(struct pace *pace, struct pace_look look);
