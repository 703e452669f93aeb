#include "client/batch/session.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"

#define WAIT_FOR_ABSENT_SERVER_MS (5 * 60 * 1000)
/* The operator may raise a limit meanwhile. */
#define MAX_RETRY_SECONDS 60

int64_t session_wait_out(struct session *session, const char *code, const char *message,
			 int64_t retry_after_seconds)
{
	snprintf(session->waiting_for, sizeof(session->waiting_for), "%s", code);
	if (!strv_contains(&session->told, session->waiting_for)) {
		strv_add(&session->told, session->waiting_for);
		run_report_note("waiting for the server: %s", message);
	}
	return clock_ms() + MIN(MAX(retry_after_seconds, 1), MAX_RETRY_SECONDS) * 1000;
}

int session_call(struct session *session, struct run_call call, cJSON **answer, int64_t *retry_ms,
		 struct error *err)
{
	struct run_http *http = &session->http;
	call.stop = &run_job_interrupted;
	int r = run_http_call(http, &call, answer, err);
	if (http->status)
		session->give_up_ms = 0;
	else if (!session->give_up_ms)
		session->give_up_ms = clock_ms() + WAIT_FOR_ABSENT_SERVER_MS;
	if (r != -EAGAIN || (!http->status && clock_left_ms(session->give_up_ms) == 0))
		return r;
	*retry_ms = session_wait_out(session, *http->code ? http->code : "no answer", err->message,
				     http->retry_after_seconds);
	return 1;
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
	window_uncount(&session->window, line);
	batch_line_fail(line, "lost", "the job expired before its result was read");
	window_count(&session->window, line);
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
