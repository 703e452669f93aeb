#include "client/problem/commands.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/utf8.h"
#include "client/console.h"
#include "client/interrupt.h"
#include "client/problem/body.h"
#include "client/problem/trial.h"

#define MAX_NAME_COLUMNS 60

typedef int command_fn(struct server *server, const struct problem_options *options,
		       struct error *err);

/* Escapes what a terminal would act on: names and messages come from a package or the server. */
static void print_line(const struct buf *line)
{
	auto_buf struct buf safe = { 0 };
	utf8_printable(&safe, buf_slice(line));
	puts(buf_text(&safe));
}

static void print_time_limit(const struct trial *trial)
{
	auto_buf struct buf line = { 0 };
	buf_printf(&line, "time limit: %s", buf_text(&trial->time_limit_text));
	print_line(&line);
}

/* A command returns the exit status, or a negative errno. */
static int run(command_fn *command, const struct problem_options *options)
{
	struct error err;
	CLEANUP(server_close) struct server server;
	int rc = server_open(&server, options->url, &err);
	if (rc == 0)
		rc = command(&server, options, &err);
	if (rc >= 0 && console_flush(&err) < 0)
		rc = -EIO;
	if (rc < 0 && interrupt_signal)
		return 128 + interrupt_signal;
	if (rc < 0)
		console_note("%s", err.message);
	return rc < 0 ? 1 : rc;
}

static int add(struct server *server, const struct problem_options *options, struct error *err)
{
	CLEANUP(trial_free) struct trial trial;
	int rc = trial_open(&trial, server, options, err);
	if (rc < 0)
		return rc;
	const char *name = options->name ? options->name : trial.package->name;
	if (server_check_name(name, err) < 0)
		return error_wrap(err, EINVAL, "give %s--name", options->name ? "another " : "");
	rc = trial_find_time_limit(&trial, err);
	trial_warn_of_mismatches(&trial);
	struct body_options body = { trial.time_limit_seconds, options->hidden };
	auto_json cJSON *answer = NULL;
	if (rc == 0)
		rc = body_store(server, trial.package, name, &body, &answer, err);
	if (rc < 0)
		return rc;
	console_warnings(answer, NULL);
	if (options->json) {
		console_print_json(answer);
		return 0;
	}
	auto_buf struct buf line = { 0 };
	buf_printf(&line, "%s %s: %zu test%s", server->http.status == 201 ? "stored" : "replaced",
		   name, trial.package->test_count, trial.package->test_count == 1 ? "" : "s");
	if (trial.uploaded.blobs)
		buf_printf(&line, "; uploaded %zu of %zu files, %.1f MiB", trial.uploaded.sent,
			   trial.uploaded.blobs, (double)trial.uploaded.sent_bytes / (double)MIB);
	print_line(&line);
	print_time_limit(&trial);
	return 0;
}

/* A row of `verify` as JSON, from which its line is printed too. */
static const cJSON *describe(cJSON *rows, const struct trial *trial, const struct trial_row *row)
{
	auto_buf struct buf why = { 0 };
	cJSON *object = json_append_object(rows);
	const char *state = "skipped";
	if (row->skipped || (!row->result && !row->refusal))
		buf_add_text(&why, row->skipped ? row->skipped : "there is no time limit");
	else
		state = trial_row_agrees(trial, row, &why) ? "agrees" : "mismatch";
	json_add_text(object, "name", row->submission->name);
	json_add_text(object, "state", state);
	if (why.len)
		json_add_text(object, "reason", buf_text(&why));
	if (row->result)
		cJSON_AddItemReferenceToObject(object, "result", row->result);
	return object;
}

static void print_row(const cJSON *row, int width, bool is_scoring)
{
	const cJSON *result = json_get(row, "result");
	const char *state = json_get_text(row, "state", "");
	auto_buf struct buf line = { 0 };
	auto_buf struct buf score_text = { 0 };
	auto_buf struct buf time_text = { 0 };
	double score;
	if (json_to_number(json_get(result, "score"), &score) == 0)
		buf_printf(&score_text, "%g", score);
	if (trial_slowest_seconds(result) > 0)
		buf_printf(&time_text, "%.2f s", trial_slowest_seconds(result));
	buf_printf(&line, "%-*s  %-14s", width, json_get_text(row, "name", ""),
		   json_get_text(result, "verdict", ""));
	if (is_scoring)
		buf_printf(&line, " %7s", buf_text(&score_text));
	buf_printf(&line, " %8s  %s", buf_text(&time_text),
		   strcmp(state, "mismatch") == 0 ? "MISMATCH" : state);
	if (json_get(row, "reason"))
		buf_printf(&line, ": %s",
			   utf8_excerpt(slice_of(json_get_text(row, "reason", ""))).text);
	print_line(&line);
}

static int report(const struct trial *trial)
{
	const struct package *package = trial->package;
	auto_json cJSON *json = cJSON_CreateObject();
	cJSON_AddNumberToObject(json, "time_limit", trial->time_limit_seconds);
	cJSON *rows = cJSON_AddArrayToObject(json, "submissions");
	size_t agreeing = 0, skipped = 0, width = strlen("SUBMISSION");
	for (size_t i = 0; i < package->submission_count; i++) {
		const char *state =
			json_get_text(describe(rows, trial, &trial->rows[i]), "state", "");
		agreeing += strcmp(state, "agrees") == 0;
		skipped += strcmp(state, "skipped") == 0;
		width = MAX(width, MIN(strlen(package->submissions[i].name), MAX_NAME_COLUMNS));
	}
	size_t judged = package->submission_count - skipped;
	int status = judged > 0 && agreeing == judged ? 0 : 1;
	if (trial->options->json) {
		console_print_json(json);
		return status;
	}
	printf("%-*s  %-14s%s %8s\n", (int)width, "SUBMISSION", "VERDICT",
	       package->is_scoring ? "   SCORE" : "", "SLOWEST");
	const cJSON *row;
	cJSON_ArrayForEach(row, rows) {
		print_row(row, (int)width, package->is_scoring);
	}
	putchar('\n');
	if (trial->time_limit_text.len)
		print_time_limit(trial);
	printf("%zu of %zu agree with their folders; %zu skipped\n", agreeing, judged, skipped);
	return status;
}

static int verify(struct server *server, const struct problem_options *options, struct error *err)
{
	CLEANUP(trial_free) struct trial trial;
	int rc = trial_open(&trial, server, options, err);
	if (rc < 0)
		return rc;
	if (!trial.package->submission_count)
		return error_set(err, ENOENT, "%s has nothing in submissions/ to verify",
				 options->operands.items[0]);
	rc = trial_find_time_limit(&trial, err);
	/* The rows of the accepted submissions then say why there is no limit. */
	if (rc == -ENODATA)
		report(&trial);
	if (rc == 0)
		rc = trial_judge_all(&trial, err);
	return rc < 0 ? rc : report(&trial);
}

static int list(struct server *server, const struct problem_options *options, struct error *err)
{
	auto_json cJSON *answer = NULL;
	int rc = server_call(&server->http, "GET", "/problems", NULL, &answer, err);
	if (rc < 0)
		return rc;
	if (options->json) {
		console_print_json(answer);
		return 0;
	}
	const cJSON *problem;
	size_t width = strlen("NAME");
	cJSON_ArrayForEach(problem, answer) {
		width = MAX(width,
			    MIN(strlen(json_get_text(problem, "name", "")), MAX_NAME_COLUMNS));
	}
	printf("%-*s  %7s  %s\n", (int)width, "NAME", "VERSION", "UPDATED");
	cJSON_ArrayForEach(problem, answer) {
		auto_buf struct buf line = { 0 };
		buf_printf(&line, "%-*s  %7" PRId64 "  %s", (int)width,
			   json_get_text(problem, "name", ""), json_get_int(problem, "version", 0),
			   json_get_text(problem, "updated_at", ""));
		print_line(&line);
	}
	return 0;
}

static int remove_all(struct server *server, const struct problem_options *options,
		      struct error *err)
{
	int status = 0;
	for (size_t i = 0; i < options->operands.count && !interrupt_signal; i++) {
		const char *name = options->operands.items[i];
		if (server_call_problem(&server->http, "DELETE", name, NULL, NULL, err) == 0)
			continue;
		console_note("cannot remove %s: %s", name, err->message);
		status = 1;
	}
	return interrupt_signal ? -EINTR : status;
}

int problem_command_add(const struct problem_options *options)
{
	return run(add, options);
}

int problem_command_verify(const struct problem_options *options)
{
	return run(verify, options);
}

int problem_command_list(const struct problem_options *options)
{
	return run(list, options);
}

int problem_command_remove(const struct problem_options *options)
{
	return run(remove_all, options);
}
