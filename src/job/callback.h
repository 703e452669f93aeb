/* Whom to tell that a job has ended, and how. */
#pragma once

#include "base/buf.h"

struct job_record;

/* One API's kind of callback. Its front end defines it, and cli/worker.c lists it. */
struct callback_form {
	/* It is stored with jobs, so it never changes. */
	const char *name;
	const char *method;
	/* As Standard Webhooks specifies. A job for which there is no secret is refused. */
	bool is_signed;
	/*
	 * With 0, every failure is retried, with growing pauses for a day. Otherwise only a try
	 * that got no answer is, at once, and there are at most this many.
	 */
	int64_t max_tries;
	/* Of one try, if it is above 0 and below CALLBACK_TIMEOUT_MS. */
	int64_t timeout_ms;
	/* Adds the body, which is JSON. The job has ended; its result may be abridged. */
	void (*print_body)(struct buf *out, const struct job_record *record);
};

/* Starts zeroed, which is no callback. callback_url_accept() fills it in. */
struct job_callback {
	char *url;
	/* The URL's HOST:PORT, which unlike the rest of it may be logged. */
	char *receiver;
	const struct callback_form *form;
};

void job_callback_free(struct job_callback *callback);
