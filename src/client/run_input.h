/* For `cee run -i`: a thread that sends stdin to the job as it comes. */
#pragma once

#include <pthread.h>

#include "client/http_client.h"

struct run_input {
	struct http_client http;
	const char *job_id;
	/* The job has a terminal, so stdin is keys. */
	bool is_keys;
	pthread_t thread;
	/* An eventfd that ends the thread's waits; -1 unless the thread runs. */
	int stop_fd;
	volatile sig_atomic_t stopping;
	/* Why it gave up, in which case it has had the job cancelled; else empty. */
	struct error failure;
};

/* Call run_input_stop() whatever the outcome. */
int run_input_start(struct run_input *input, const char *url, const char *job_id, bool is_keys,
		    struct error *err);
void run_input_stop(struct run_input *input);
