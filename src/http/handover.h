/*
 * A request that has to wait leaves the request pool for the stream pool, by X-Accel-Redirect to
 * a location that no client can ask for. Access has been checked by then.
 */
#pragma once

#include "http/exchange.h"

/* All borrowed, except that handover_read() makes copies for handover_free(). */
struct handover {
	char id[JOB_ID_SIZE];
	/* For a waiter: the API that it came by. NULL for a reader of events. */
	const struct served_api *served;
	/* For a waiter: as handover_wait() was given them. `context` may be NULL. */
	char *context;
	bool with_request;
	/* For events: the id of the last one that the client has. */
	int64_t after;
	/* For events: the job had ended, so the client is not told that it is subscribed. */
	bool finished;
	/* Whole lines for the answer's head, or NULL. */
	char *headers;
	/* The path prefix of the nginx site, or NULL. */
	char *prefix;
	/* As in struct caller. */
	char tenant[TENANT_NAME_SIZE];
	char key_id[KEY_ID_SIZE];
};

/* These two make the hand-over the exchange's answer. Its headers so far go along. */

/*
 * The request waits for the job to end, and then its front end's answer_waiter() answers it. That
 * gets exchange->context, and with `with_request` the job's stored request.
 */
void handover_wait(struct exchange *exchange, const char *job_id, bool with_request);
/* The request gets the events of exchange->job that follow `after`, and then its result. */
void handover_follow(struct exchange *exchange, int64_t after);

/* Adds the query string that the stream pool gets. */
void handover_print_query(struct buf *out, const struct handover *handover);
/* Adds the header line that makes nginx pass the request to the stream pool. */
void handover_print_redirect(struct buf *out, const struct handover *handover);

/* From that query string. Free it whatever the outcome. */
int handover_read(struct slice query, const struct served_apis *apis, struct handover *out,
		  struct error *err);
void handover_free(struct handover *handover);
