/*
 * A request that has to wait leaves the request pool for the stream pool, by X-Accel-Redirect to
 * a location that no client can ask for. Access has been checked by then.
 */
#pragma once

#include "http/exchange.h"

/* All borrowed, except that handover_read() makes copies for handover_free(). */
struct handover {
	char id[JOB_ID_SIZE];
	/* For ?wait=true: the body of the 202, should there be no result in time. Else NULL. */
	char *accepted;
	/* For events: the id of the last one that the client has. */
	int64_t after;
	/* For events: the job had ended, so the client is not told that it is subscribed. */
	bool finished;
	/* Whole lines for the answer's head, or NULL. */
	char *headers;
	/* As in struct caller. handover_send() takes them from the exchange. */
	char tenant[TENANT_NAME_SIZE];
	char key_id[KEY_ID_SIZE];
};

/* Makes this the exchange's answer. Its headers so far go along, in place of `headers`. */
void handover_send(struct exchange *exchange, const struct handover *handover);

/* From the query string that the stream pool gets. Free it whatever the outcome. */
int handover_read(struct slice query, struct handover *out, struct error *err);
void handover_free(struct handover *handover);
