/* Following a submitted job to its result, and cancelling it on Ctrl-C. */
#pragma once

#include "client/run_http.h"
#include "client/run_report.h"

struct run_job {
	/* Shows the job's live events, if it is not NULL. */
	struct run_report *report;
	char *id;
	cJSON *result;
	struct run_events events;
	/* When to stop reconnecting; 0 while the stream is healthy. */
	int64_t give_up_ms;
};

/* The signal for which jobs are to be cancelled, or 0. */
extern volatile sig_atomic_t run_job_interrupted;

/* The first signal cancels the job; a second one ends the client at once. */
void run_job_catch_signals(void);
/* Else a socket of libcurl's would take a closed stream's number, and be read or written as it. */
void run_job_fill_closed_streams(void);

/* `answer` is that of POST /submit. */
int run_job_take_id(struct run_job *job, const cJSON *answer, struct error *err);
/* Reads the job's stream until it has given the result, over as many connections as it takes. */
int run_job_follow(struct run_job *job, struct run_http *http, struct error *err);
void run_job_free(struct run_job *job);
