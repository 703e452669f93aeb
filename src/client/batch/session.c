#include "client/batch/session.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"
#include "client/console.h"
#include "client/interrupt.h"

#define WAIT_FOR_ABSENT_SERVER_MS (INT64_C(5) * 60 * 1000)
/* A longer Retry-After is cut to this, since the operator may raise the limit meanwhile. */
#define MAX_RETRY_SECONDS 60

int64_t session_wait_out(struct session *session, const char *code, const char *message,
			 int64_t retry_after_seconds)
{
	snprintf(session->waiting_for, sizeof(session->waiting_for), "%s", code);
	if (!strv_contains(&session->told, session->waiting_for)) {
		strv_add(&session->told, session->waiting_for);
		console_note("waiting for the server: %s", message);
	}
	return clock_ms() + MIN(MAX(retry_after_seconds, 1), MAX_RETRY_SECONDS) * 1000;
}

int session_call(struct session *session, struct http_call call, cJSON **answer, int64_t *retry_ms,
		 struct error *err)
{
	struct http_client *http = &session->http;
	call.stop = &interrupt_signal;
	int r = http_client_call(http, &call, answer, err);
	if (http->status)
		session->give_up_ms = 0;
	if (r != -EAGAIN)
		return r;
	/* A server that answers is waited for without end. */
	if (!http->status &&
	    !http_client_may_retry(r, &session->give_up_ms, WAIT_FOR_ABSENT_SERVER_MS))
		return r;
	*retry_ms = session_wait_out(session, *http->code ? http->code : "no answer", err->message,
				     http->retry_after_seconds);
	return 1;
}

int session_check_list(const cJSON *list, size_t count, struct error *err)
{
	if (cJSON_IsArray(list) && (size_t)cJSON_GetArraySize(list) == count)
		return 0;
	return error_set(err, EPROTO, "the server's answer does not list each job");
}

int session_lose_line(struct session *session, struct batch_line *line, struct error *err)
{
	if (session->options->lost != LOST_SKIP)
		return error_set(
			err, ESRCH,
			"the job of line %" PRId64 " was sent, and the server no longer knows "
			"it: it has expired (JOB_TTL_SECONDS), or this is another server or "
			"key. Go on with --lost rerun to run such jobs a second time, or with "
			"--lost skip to give their lines an error",
			line->number);
	window_fail_line(&session->window, line, "lost",
			 "the job expired before its result was read");
	return 0;
}

int session_write_ready(struct session *session, struct error *err)
{
	const struct batch_line *line;
	while ((line = STAILQ_FIRST(&session->window.lines)) && line->state == LINE_READY) {
		int r = output_add(&session->output, buf_slice(&line->text), err);
		if (r < 0)
			return r;
		window_drop_first(&session->window);
	}
	return 0;
}
