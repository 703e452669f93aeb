/* `cee judge`: files against a stored problem, or a package that is stored for the moment. */
#include <string.h>

#include "base/alloc.h"
#include "client/console.h"
#include "client/interrupt.h"
#include "client/problem/body.h"
#include "client/problem/commands.h"
#include "client/problem/parallel.h"
#include "client/problem/trial.h"
#include "client/run_sources.h"

struct judgement {
	struct server server;
	/* The name of the problem that was stored for this judgement, until it is removed. */
	char *temporary;
	/* The tests, each with its name, as far as they are known. */
	cJSON *tests;
	/* The problem says whose output comes back. */
	bool fixes_output;
	struct run_report report;
	struct remote_job job;
};

static void judgement_free(struct judgement *judgement)
{
	server_remove_temporary(&judgement->server, &judgement->temporary);
	server_close(&judgement->server);
	json_free(&judgement->tests);
	remote_job_free(&judgement->job);
}

static int store_package(struct judgement *judgement, const struct problem_options *options,
			 struct error *err)
{
	struct server *server = &judgement->server;
	CLEANUP(trial_free) struct trial trial;
	int rc = trial_open(&trial, server, options, err);
	if (rc < 0)
		return rc;
	rc = trial_find_time_limit(&trial, err);
	trial_warn_of_mismatches(&trial);
	if (rc < 0)
		return rc;
	if (!options->json && options->time_limit_seconds <= 0)
		console_note("time limit: %s", buf_text(&trial.time_limit_text));
	for (size_t i = 0; i < trial.package->test_count; i++)
		json_add_text(json_append_object(judgement->tests), "name",
			      trial.package->tests[i].name);
	judgement->temporary = server_temporary_name();
	return body_store(server, trial.package, judgement->temporary,
			  &(struct body_options){ trial.time_limit_seconds }, NULL, err);
}

/* A word with no slash is a stored problem's name, if there is such a problem. */
static int find_problem(struct judgement *judgement, const struct problem_options *options,
			cJSON *request, struct error *err)
{
	const char *given = options->operands.items[0];
	bool is_here = access(given, F_OK) == 0;
	auto_json cJSON *stored = NULL;
	int rc = server_check_name(given, NULL) < 0
			 ? -ENOENT
			 : server_call_problem(&judgement->server.http, "GET", given, NULL, &stored,
					       err);
	if (rc < 0 && (is_here || strchr(given, '/')) && rc != -EAGAIN) {
		rc = store_package(judgement, options, err);
		json_add_text(request, "problem", judgement->temporary);
		return rc;
	}
	if (rc == -ENOENT)
		return error_set(err, rc, "%s is neither a stored problem nor a package's path",
				 given);
	if (rc < 0)
		return rc;
	if (options->time_limit_seconds > 0)
		return error_set(
			err, EINVAL,
			"--time-limit is for a package's path; the stored problem %s has its own",
			given);
	if (is_here)
		console_note("judging against the stored problem; write ./%s for the package here",
			     given);
	json_add_text(request, "problem", given);
	if (cJSON_IsArray(json_get(stored, "tests"))) {
		json_free(&judgement->tests);
		judgement->tests = cJSON_DetachItemFromObjectCaseSensitive(stored, "tests");
	}
	judgement->fixes_output = json_get(stored, "return_output");
	return 0;
}

static int add_program(cJSON *request, const struct problem_options *options,
		       const cJSON *languages, struct error *err)
{
	struct run_options program = {
		.paths = { options->operands.items + 1, options->operands.count - 1 },
		.language = options->language,
		.entry = options->entry,
		.output_dir = "",
		.keeps_names = true,
	};
	return run_sources_add(request, &program, languages, &(struct strv){ 0 }, err);
}

/* The server runs a group's tests together. If the groups are sorted, they are together already. */
static bool runs_in_order(const cJSON *tests)
{
	const cJSON *test;
	cJSON_ArrayForEach(test, tests) {
		auto_free char *group = xasprintf("%s/", json_get_text(test, "group", ""));
		auto_free char *next = xasprintf("%s/", json_get_text(test->next, "group", ""));
		if (!json_get(test, "name") || (test->next && strcmp(group, next) > 0))
			return false;
	}
	return true;
}

static int follow(struct parallel *parallel, struct http_client *http, UNUSED size_t index,
		  struct error *err)
{
	return remote_job_follow(parallel->context, http, err);
}

/* On a thread of its own, so that the line of progress goes on while the job is silent. */
static int wait_for_result(struct judgement *judgement, struct error *err)
{
	struct remote_job *job = &judgement->job;
	int rc = parallel_run(&(struct parallel){ 1, 1, follow, job, "judging" },
			      &judgement->server, err);
	/* After an early signal the thread does nothing, and the job is still to be cancelled. */
	if (rc == -EINTR)
		return job->result ? 0 : remote_job_follow(job, &judgement->server.http, err);
	return rc;
}

static int judge(struct judgement *judgement, const struct problem_options *options,
		 struct error *err)
{
	struct server *server = &judgement->server;
	auto_json cJSON *request = cJSON_CreateObject();
	auto_json cJSON *answer = NULL;
	int rc = server_open(server, options->url, err);
	if (rc == 0)
		rc = add_program(request, options, server->languages, err);
	if (rc == 0)
		rc = find_problem(judgement, options, request, err);
	if (!options->json) {
		/* Live only for the rows: a write for each line would count as CPU time. */
		cJSON_AddTrueToObject(request, "live");
		cJSON_AddFalseToObject(request, "line_buffered");
		if (!judgement->fixes_output)
			json_add_text(request, "return_output", "failed");
		judgement->job.report = &judgement->report;
	}
	judgement->report.tests = judgement->tests;
	judgement->report.runs_in_order = runs_in_order(judgement->tests);
	if (rc == 0)
		rc = server_submit(&server->http, request, &judgement->job, &answer, err);
	/* The job keeps the problem as it was when it was accepted. */
	server_remove_temporary(server, &judgement->temporary);
	/* In some languages line_buffered has no meaning, but the user did not ask for it. */
	console_warnings(answer, "line_buffered ");
	if (rc == 0)
		rc = wait_for_result(judgement, err);
	if (rc < 0)
		return rc;
	return run_report_finish(&judgement->report, judgement->job.result, options->json, err);
}

int problem_command_judge(const struct problem_options *options)
{
	struct error err;
	CLEANUP(judgement_free)
	struct judgement judgement = { .tests = cJSON_CreateArray(), .report.is_judgement = true };
	int rc = judge(&judgement, options, &err);
	if (rc == -EPIPE)
		return 128 + SIGPIPE;
	/* Output that failed for another reason, such as a full disk, is told as an error. */
	if (interrupt_signal && !judgement.report.write_failure)
		return 128 + interrupt_signal;
	if (rc < 0) {
		console_note("%s", err.message);
		return RUN_EXIT_FAILURE;
	}
	return run_report_exit_code(&judgement.report, judgement.job.result);
}
