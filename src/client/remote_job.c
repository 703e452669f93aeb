#include "client/remote_job.h"

#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "client/interrupt.h"

#define RECONNECT_PAUSE_MS 500

int remote_job_take_id(struct remote_job *job, const cJSON *answer, struct error *err)
{
	const char *id = json_get_text(answer, "id", "");
	if (!*id || id[strspn(id, "0123456789abcdef-")])
		return error_set(err, EPROTO, "the server's answer holds no job id");
	job->id = xstrdup(id);
	return 0;
}

static int on_event(void *context, const char *name, struct slice data)
{
	struct remote_job *job = context;
	auto_json cJSON *event = NULL;
	if (json_parse_large(data, &event, NULL) < 0)
		return -EBADMSG;
	job->give_up_ms = 0;
	if (job->report && interrupt_signal)
		job->report->has_terminal = false;
	if (*name && job->report)
		run_report_event(job->report, name, event);
	else if (!*name && json_get(event, "verdict") && !job->result)
		job->result = TAKE_PTR(event);
	/* Nobody reads on, as after `| head`. */
	if (job->report && job->report->write_failure < 0 && !interrupt_signal)
		interrupt_signal = SIGPIPE;
	return 0;
}

static int cancel(const struct remote_job *job, struct http_client *http, struct error *err)
{
	auto_free char *path = xasprintf("/jobs/%s", job->id);
	auto_json cJSON *record = NULL;
	int rc = http_client_json(http, "DELETE", path, NULL, &record, err);
	if (rc < 0 && rc != -EALREADY)
		return error_wrap(err, rc, "cannot cancel job %s", job->id);
	return 0;
}

int remote_job_follow(struct remote_job *job, struct http_client *http, struct error *err)
{
	job->events = (struct event_parser){
		.handle = on_event,
		.context = job,
		.max_bytes = HTTP_CLIENT_MAX_ANSWER_BYTES,
	};
	auto_free char *path = xasprintf("/result/%s", job->id);
	bool cancelled = false;
	for (;;) {
		if (interrupt_signal && !cancelled) {
			if (cancel(job, http, err) < 0)
				return -EIO;
			cancelled = true;
		}
		int rc = http_client_stream(http, path, &job->events,
					    cancelled ? NULL : &interrupt_signal, err);
		if (job->result)
			return 0;
		if (rc == -EINTR)
			continue;
		if (rc == 0)
			rc = error_set(err, EAGAIN, "the stream closed without a result");
		if (!http_client_may_retry(rc, &job->give_up_ms, HTTP_CLIENT_RECONNECT_MS))
			return error_wrap(err, rc, "lost track of job %s", job->id);
		clock_sleep_ms(RECONNECT_PAUSE_MS);
	}
}

void remote_job_free(struct remote_job *job)
{
	event_parser_free(&job->events);
	json_free(&job->result);
	free(job->id);
}
