/*
 * `cee run`: a client of the HTTP API, with its user's privileges. It trusts the server with the
 * files that it was given, and trusts nothing in the answer.
 *
 * It asks for the languages, submits one request, and prints the job's stream until the result
 * comes. With -i, a second thread with a connection of its own sends stdin meanwhile.
 */
#include "client/run.h"

#include <libgen.h>

#include "base/alloc.h"
#include "base/base64.h"
#include "base/io.h"
#include "base/relative_path.h"
#include "client/console.h"
#include "client/interrupt.h"
#include "client/local_terminal.h"
#include "client/remote_job.h"
#include "client/run_input.h"
#include "client/run_report.h"
#include "client/run_request.h"

struct client {
	struct http_client http;
	struct remote_job job;
	struct run_input input;
	struct run_report report;
	cJSON *request;
};

static void client_free(struct client *client)
{
	http_client_close(&client->http);
	remote_job_free(&client->job);
	json_free(&client->request);
}

static int submit(struct client *client, const struct run_options *options, struct error *err)
{
	auto_json cJSON *languages = NULL;
	auto_json cJSON *answer = NULL;
	int rc = http_client_json(&client->http, "GET", "/languages", NULL, &languages, err);
	if (rc == 0)
		rc = run_request_build(options, languages, &client->request, err);
	if (rc < 0)
		return rc;
	client->report.tests = json_get(client->request, "tests");
	client->report.is_interactive = options->interactive;
	client->report.has_terminal = json_get(client->request, "terminal");

	interrupt_catch_signals();
	rc = http_client_json(&client->http, "POST", "/submit", client->request, &answer, err);
	if (rc < 0)
		return rc;
	console_warnings(answer, NULL);
	return remote_job_take_id(&client->job, answer, err);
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
			console_note("saved %s/%s", dir, file->string);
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
		console_note("some files were left out: together they pass the server's cap");
	else if (!options->json && saved == 0)
		console_note("no file matched --output-files");
	return 0;
}

static int follow_with_input(struct client *client, const struct run_options *options,
			     struct error *err)
{
	local_terminal_guard();
	int rc = run_input_start(&client->input, options->url, client->job.id,
				 client->report.has_terminal, err);
	if (rc == 0)
		rc = remote_job_follow(&client->job, &client->http, err);
	local_terminal_restore();
	run_input_stop(&client->input);
	return rc == 0 && *client->input.failure.message
		       ? error_set(err, EIO, "%s", client->input.failure.message)
		       : rc;
}

/* A person who ran it at a terminal may not know that its input was empty. */
static void suggest_interactive(const struct run_options *options, const cJSON *result)
{
	struct slice verdict = slice_of(json_get_text(result, "verdict", ""));
	if (isatty(STDIN_FILENO) && isatty(STDERR_FILENO) && !options->interactive &&
	    !options->no_stdin && !options->json && !options->report &&
	    !run_options_have_tests(options) &&
	    (slice_is(verdict, "runtime_error") || slice_is(verdict, "timeout")))
		console_note("the program had no input; to type some, run it with -i");
}

/* The exit code, or a negative errno. */
static int run(struct client *client, const struct run_options *options, struct error *err)
{
	int rc = http_client_open(&client->http, options->url, err);
	if (rc == 0)
		rc = submit(client, options, err);
	if (rc == 0)
		rc = options->interactive ? follow_with_input(client, options, err)
					  : remote_job_follow(&client->job, &client->http, err);
	if (rc < 0)
		return rc;

	rc = run_report_finish(&client->report, client->job.result, options->json, err);
	suggest_interactive(options, client->job.result);
	if (rc == -EPIPE)
		return 128 + SIGPIPE;
	if (rc < 0)
		return rc;
	if (options->output_globs.count > 0 && save_files(options, client->job.result, err) < 0)
		return -EIO;
	return interrupt_signal ? 128 + interrupt_signal
				: run_report_exit_code(&client->report, client->job.result);
}

int run_program(const struct run_options *options)
{
	console_fill_closed_streams();
	struct error err;
	CLEANUP(client_free) struct client client = { 0 };
	client.job.report = &client.report;
	int code = run(&client, options, &err);
	if (code >= 0)
		return code;
	console_note("%s", err.message);
	return RUN_EXIT_FAILURE;
}
