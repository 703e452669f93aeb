/*
 * A slot's second thread. While a job runs, it renews the lease, listens for a cancellation,
 * publishes live events and fetches live input, so that a slow Redis never holds up the job's
 * output or its clock.
 */
#pragma once

#include "store/queue/leases.h"

struct lease_renewer;

int lease_renewer_start(const struct settings *settings, const struct claimant *claimant,
			struct lease_renewer **out, struct error *err);
void lease_renewer_stop(struct lease_renewer *renewer);

/* Looks after this lease until lease_renewer_drop(). */
void lease_renewer_hold(struct lease_renewer *renewer, const struct lease *lease);
/*
 * Call when the run is over, and before the next claim. Copies the events that may not have gone
 * out, and gives the number of those before them. The lease is still renewed, since a large result
 * takes time to send.
 */
int64_t lease_renewer_end_run(struct lease_renewer *renewer, struct buf *unsent_events);
void lease_renewer_drop(struct lease_renewer *renewer);

/* Readable once the state has changed or input has come, until lease_renewer_state() is called. */
int lease_renewer_fd(const struct lease_renewer *renewer);
enum lease_state lease_renewer_state(struct lease_renewer *renewer);

/* The attempt's CPU time so far, which goes out with the next renewal. */
void lease_renewer_note_cpu(struct lease_renewer *renewer, int64_t cpu_ns);

/* Queues one line, as in struct event_lines. Never waits for Redis. */
void lease_renewer_publish(struct lease_renewer *renewer, struct slice line);

/* As the hook `input` of job_hooks.h. Input is fetched only from the first call on. */
bool lease_renewer_take_input(struct lease_renewer *renewer, uint64_t taken_bytes, struct buf *out);
