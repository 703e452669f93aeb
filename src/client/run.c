/*
 * `cee run`: a client of the HTTP API, with its user's privileges. It trusts the server with the
 * files that it was given, and trusts nothing in the answer.
 */
#include "client/run.h"

#include <fcntl.h>
#include <libgen.h>
#include <string.h>

#include "base/alloc.h"
#include "base/base64.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/relative_path.h"
#include "client/run_http.h"
#include "client/run_report.h"
#include "client/run_request.h"

#define RECONNECT_PAUSE_MS 500
#define RECONNECT_FOR_MS 60000

struct client {
	struct run_http http;
	struct run_events events;
	struct run_report report;
	cJSON *request;
	cJSON *result;
	char *id;
	/* When to stop reconnecting; 0 while the stream is healthy. */
	int64_t give_up_ms;
};

/* The signal for which the job is to be cancelled, or 0. */
static volatile sig_atomic_t interrupted;

static void client_free(struct client *client)
{
	run_http_close(&client->http);
	run_events_free(&client->events);
	json_free(&client->request);
	json_free(&client->result);
	free(client->id);
}

static void on_signal(int number)
{
	interrupted = number;
}

/* The first signal cancels the job; a second one ends the client at once. */
static void catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESETHAND }, old;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
	}
}

static int on_event(void *context, const char *name, struct slice data)
{
	struct client *client = context;
	auto_json cJSON *event = NULL;
	if (json_parse(data, &event, NULL) < 0)
		return -EBADMSG;
	client->give_up_ms = 0;
	if (*name)
		run_report_event(&client->report, name, event);
	else if (json_get(event, "verdict") && !client->result)
		client->result = TAKE_PTR(event);
	/* Nobody reads on, as after `| head`. */
	if (client->report.write_failure < 0 && !interrupted)
		interrupted = SIGPIPE;
	return 0;
}

static int submit(struct client *client, const struct run_options *options, struct error *err)
{
	auto_json cJSON *languages = NULL;
	auto_json cJSON *answer = NULL;
	int rc = run_http_json(&client->http, "GET", "/languages", NULL, &languages, err);
	if (rc == 0)
		rc = run_request_build(options, languages, &client->request, err);
	if (rc < 0)
		return rc;
	client->report.tests = json_get(client->request, "tests");

	catch_signals();
	rc = run_http_json(&client->http, "POST", "/submit", client->request, &answer, err);
	if (rc < 0)
		return rc;
	const char *id = json_get_text(answer, "id", "");
	if (!*id || id[strspn(id, "0123456789abcdef-")])
		return error_set(err, EPROTO, "the server's answer holds no job id");
	client->id = xstrdup(id);
	run_report_warnings(answer);
	return 0;
}

static int cancel(struct client *client, struct error *err)
{
	auto_free char *path = xasprintf("/jobs/%s", client->id);
	auto_json cJSON *record = NULL;
	int rc = run_http_json(&client->http, "DELETE", path, NULL, &record, err);
	if (rc < 0 && rc != -EALREADY)
		return error_wrap(err, rc, "cannot cancel job %s", client->id);
	return 0;
}

/* Reads the job's stream until it has given the result, over as many connections as it takes. */
static int follow(struct client *client, struct error *err)
{
	auto_free char *path = xasprintf("/result/%s", client->id);
	bool cancelled = false;
	for (;;) {
		if (interrupted && !cancelled) {
			if (cancel(client, err) < 0)
				return -EIO;
			cancelled = true;
		}
		int rc = run_http_stream(&client->http, path, &client->events,
					 cancelled ? NULL : &interrupted, err);
		if (client->result)
			return 0;
		if (rc == -EINTR)
			continue;
		if (rc == 0)
			rc = error_set(err, EAGAIN, "the stream closed without a result");
		if (client->give_up_ms == 0)
			client->give_up_ms = clock_ms() + RECONNECT_FOR_MS;
		if (rc != -EAGAIN || clock_left_ms(client->give_up_ms) == 0)
			return error_wrap(err, rc, "lost track of job %s", client->id);
		clock_sleep_ms(RECONNECT_PAUSE_MS);
	}
}

static int save_file(const char *dir, const cJSON *file, struct error *err)
{
	auto_buf struct buf name = { 0 };
	auto_buf struct buf bytes = { 0 };
	if (relative_path_clean(slice_of(file->string), &name, err) < 0)
		return error_wrap(err, EINVAL, "a returned file");
	if (base64_decode(&bytes, slice_of(json_get_text(file, "base64", ""))) < 0)
		return error_set(err, EBADMSG, "the returned file %s is damaged", buf_text(&name));
	auto_free char *path = xasprintf("%s/%s", dir, buf_text(&name));
	auto_free char *copy = xstrdup(path);
	int rc = io_make_dirs(dirname(copy), 0755, err);
	return rc < 0 ? rc : io_write_file(path, buf_slice(&bytes), 0644, err);
}

/* Saves the `files` of a result or of one of its tests. Returns how many, or a negative errno. */
static int save_files_of(const struct run_options *options, const cJSON *run, const char *dir,
			 struct error *err)
{
	const cJSON *file, *files = json_get(run, "files");
	cJSON_ArrayForEach(file, files) {
		if (save_file(dir, file, err) < 0)
			return -EIO;
		if (!options->json)
			run_report_note("saved %s/%s", dir, file->string);
	}
	return cJSON_GetArraySize(files);
}

static int save_files(const struct run_options *options, const cJSON *result, struct error *err)
{
	int saved = save_files_of(options, result, options->output_dir, err);
	bool truncated = json_get_bool(result, "files_truncated");
	const cJSON *test, *tests = json_get(result, "tests");
	cJSON_ArrayForEach(test, tests) {
		truncated |= json_get_bool(test, "files_truncated");
		if (saved < 0 || !json_get(test, "files"))
			continue;
		auto_buf struct buf dir = { 0 };
		buf_printf(&dir, "%s/", options->output_dir);
		if (relative_path_clean(slice_of(json_get_text(test, "name", "")), &dir, err) < 0)
			return error_wrap(err, EINVAL, "the folder for a test's files");
		int count = save_files_of(options, test, buf_text(&dir), err);
		saved = count < 0 ? count : saved + count;
	}
	if (saved < 0)
		return saved;
	if (truncated)
		run_report_note("some files were left out: together they pass the server's cap");
	else if (!options->json && saved == 0)
		run_report_note("no file matched --output-files");
	return 0;
}

/* The exit code, or a negative errno. */
static int run(struct client *client, const struct run_options *options, struct error *err)
{
	int rc = run_http_open(&client->http, options->url, getenv("CEE_API_KEY"), err);
	if (rc == 0)
		rc = submit(client, options, err);
	if (rc == 0)
		rc = follow(client, err);
	if (rc < 0)
		return rc;

	(options->json ? run_report_json : run_report_result)(&client->report, client->result);
	rc = client->report.write_failure;
	if (rc == -EPIPE)
		return 128 + SIGPIPE;
	if (rc < 0)
		return error_set(err, rc, "cannot write the output: %s", strerror(-rc));
	if (options->output_globs.count > 0 && save_files(options, client->result, err) < 0)
		return -EIO;
	return interrupted ? 128 + interrupted
			   : run_report_exit_code(&client->report, client->result);
}

/* Else a socket of libcurl's would take a closed stream's number, and be read or written as it. */
static void fill_closed_streams(void)
{
	int fd;
	do
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close_fd(&fd);
}

int run_program(const struct run_options *options)
{
	fill_closed_streams();
	struct error err;
	CLEANUP(client_free) struct client client = { 0 };
	client.events = (struct run_events){
		.handle = on_event,
		.context = &client,
		.max_bytes = RUN_MAX_ANSWER_BYTES,
	};
	int code = run(&client, options, &err);
	if (code >= 0)
		return code;
	run_report_note("%s", err.message);
	return RUN_EXIT_FAILURE;
}
