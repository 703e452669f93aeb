#include "client/run_job.h"

#include <fcntl.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "client/local_terminal.h"

#define RECONNECT_PAUSE_MS 500
#define RECONNECT_FOR_MS 60000

volatile sig_atomic_t run_job_interrupted;

static void on_signal(int number)
{
	run_job_interrupted = number;
	/* The next such signal ends the client at once. */
	local_terminal_restore();
}

void run_job_catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESETHAND }, old;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
	}
}

void run_job_fill_closed_streams(void)
{
	int fd;
	do
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close_fd(&fd);
}

int run_job_take_id(struct run_job *job, const cJSON *answer, struct error *err)
{
	const char *id = json_get_text(answer, "id", "");
	if (!*id || id[strspn(id, "0123456789abcdef-")])
		return error_set(err, EPROTO, "the server's answer holds no job id");
	job->id = xstrdup(id);
	return 0;
}

static int on_event(void *context, const char *name, struct slice data)
{
	struct run_job *job = context;
	auto_json cJSON *event = NULL;
	if (json_parse_large(data, &event, NULL) < 0)
		return -EBADMSG;
	job->give_up_ms = 0;
	if (job->report && run_job_interrupted)
		job->report->has_terminal = false;
	if (*name && job->report)
		run_report_event(job->report, name, event);
	else if (!*name && json_get(event, "verdict") && !job->result)
		job->result = TAKE_PTR(event);
	/* Nobody reads on, as after `| head`. */
	if (job->report && job->report->write_failure < 0 && !run_job_interrupted)
		run_job_interrupted = SIGPIPE;
	return 0;
}

static int cancel(const struct run_job *job, struct run_http *http, struct error *err)
{
	auto_free char *path = xasprintf("/jobs/%s", job->id);
	auto_json cJSON *record = NULL;
	int rc = run_http_json(http, "DELETE", path, NULL, &record, err);
	if (rc < 0 && rc != -EALREADY)
		return error_wrap(err, rc, "cannot cancel job %s", job->id);
	return 0;
}

int run_job_follow(struct run_job *job, struct run_http *http, struct error *err)
{
	job->events = (struct run_events){
		.handle = on_event,
		.context = job,
		.max_bytes = RUN_MAX_ANSWER_BYTES,
	};
	auto_free char *path = xasprintf("/result/%s", job->id);
	bool cancelled = false;
	for (;;) {
		if (run_job_interrupted && !cancelled) {
			if (cancel(job, http, err) < 0)
				return -EIO;
			cancelled = true;
		}
		int rc = run_http_stream(http, path, &job->events,
					 cancelled ? NULL : &run_job_interrupted, err);
		if (job->result)
			return 0;
		if (rc == -EINTR)
			continue;
		if (rc == 0)
			rc = error_set(err, EAGAIN, "the stream closed without a result");
		if (job->give_up_ms == 0)
			job->give_up_ms = clock_ms() + RECONNECT_FOR_MS;
		if (rc != -EAGAIN || clock_left_ms(job->give_up_ms) == 0)
			return error_wrap(err, rc, "lost track of job %s", job->id);
		clock_sleep_ms(RECONNECT_PAUSE_MS);
	}
}

void run_job_free(struct run_job *job)
{
	run_events_free(&job->events);
	json_free(&job->result);
	free(job->id);
}
