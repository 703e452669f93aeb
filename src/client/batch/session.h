/* One run of `cee batch`: what its parts share, and the calls to the server that they make. */
#pragma once

#include "client/batch/journal.h"
#include "client/batch/options.h"
#include "client/batch/pace.h"
#include "client/batch/window.h"
#include "client/http_client.h"

struct session {
	const struct batch_options *options;
	struct http_client http;
	struct line_reader input;
	bool input_has_ended;
	struct batch_output output;
	struct journal journal;
	struct window window;
	struct pace pace;
	/* How long the server knows an idempotency key, at the least. */
	int64_t job_ttl_seconds;

	/* The most jobs for the next submission. It falls after a refusal, and then grows again. */
	size_t batch_jobs;
	/* Nothing is sent, or asked about, before these times. */
	int64_t next_send_ms;
	int64_t next_look_ms;
	int64_t last_look_ms;
	/* The code of the refusal that is being waited out, or "". */
	char waiting_for[32];
	/* The codes that the user has been told of. */
	struct strv told;
	/* When to stop waiting for a server that does not answer at all, or 0. */
	int64_t give_up_ms;
};

/* Tells the user, the first time, and returns the time at which to try again. */
int64_t session_wait_out(struct session *session, const char *code, const char *message,
			 int64_t retry_after_seconds);
/*
 * 0 with an answer. 1 if the server is busy or away, and `*retry_ms` is when to try again.
 * -EINTR after a signal, or any error of http_client_call().
 */
int session_call(struct session *session, struct http_call call, cJSON **answer, int64_t *retry_ms,
		 struct error *err);
/* Fails unless the server's answer is a list of `count` items, one for each job. */
int session_check_list(const cJSON *list, size_t count, struct error *err);
/* For a line that the server may have run, and has forgotten: gives it an error, or fails. */
int session_lose_line(struct session *session, struct batch_line *line, struct error *err);
/* Writes the lines at the start of the window that are ready. */
int session_write_ready(struct session *session, struct error *err);
