/*
 * A slot's second thread. While a job runs, it renews the lease, listens for a cancellation and
 * publishes live events, so that a slow Redis never holds up the job's output or its clock.
 */
#pragma once

#include "store/queue/leases.h"

struct keeper;

int keeper_start(const struct settings *settings, struct keeper **out, struct error *err);
void keeper_stop(struct keeper *keeper);

/* Looks after this lease until keeper_let_go(). */
void keeper_hold(struct keeper *keeper, const struct lease *lease);
/*
 * Call when the run is over, and before the next claim. Copies the events that may not have gone
 * out, and gives the number of those before them. The lease is still renewed, since a large result
 * takes time to send.
 */
int64_t keeper_end_run(struct keeper *keeper, struct buf *unsent_events);
void keeper_let_go(struct keeper *keeper);

/* Readable once the lease's state has changed, until keeper_state() is called. */
int keeper_fd(const struct keeper *keeper);
enum lease_state keeper_state(struct keeper *keeper);

/* Queues one line, as in struct event_lines. Never waits for Redis. */
void keeper_publish(struct keeper *keeper, struct slice line);
