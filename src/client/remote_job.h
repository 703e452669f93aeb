/* Following a submitted job to its result, and cancelling it on Ctrl-C. */
#pragma once

#include "client/http_client.h"
#include "client/run_report.h"

struct remote_job {
	/* Shows the job's live events, if it is not NULL. */
	struct run_report *report;
	char *id;
	cJSON *result;
	struct event_parser events;
	/* When to stop reconnecting; 0 while the stream is healthy. */
	int64_t give_up_ms;
};

/* `answer` is that of POST /submit. */
int remote_job_take_id(struct remote_job *job, const cJSON *answer, struct error *err);
/* Reads the job's stream until it has given the result, over as many connections as it takes. */
int remote_job_follow(struct remote_job *job, struct http_client *http, struct error *err);
void remote_job_free(struct remote_job *job);
