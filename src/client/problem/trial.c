/*
 * Several submissions are with the server at once, to keep its slots busy. But they may then slow
 * each other down, so a result that this could have changed is checked by a run on its own.
 */
#include "client/problem/trial.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "client/console.h"
#include "client/interrupt.h"
#include "client/problem/body.h"
#include "client/problem/parallel.h"
#include "package/expectation.h"

/* A program that computed for less than this part of its wall time was asleep, not held back. */
#define ASLEEP_BELOW_SHARE 0.02

struct chosen_rows {
	struct trial *trial;
	struct trial_row **rows;
};

typedef bool row_filter(const struct trial *trial, const struct trial_row *row);

static char *reason_to_skip(const struct trial *trial, const struct package_submission *submission)
{
	const struct package *package = trial->package;
	const char *code = submission->program.language;
	if (!expectation_exists(package, submission))
		return xstrdup("no folder or rule says what it should get");
	if (code && package->languages.count && !strv_contains(&package->languages, code))
		return xasprintf("the problem does not allow %s", code);
	if (body_language(trial->server, &submission->program))
		return NULL;
	return code ? xasprintf("%s is not installed", code)
		    : xstrdup("its files are not in one known language");
}

int trial_open(struct trial *trial, struct server *server, const struct problem_options *options,
	       struct error *err)
{
	struct package *package = xcalloc(1, sizeof(*package));
	*trial = (struct trial){ server, options, package };
	int rc = upload_package(server, options->operands.items[0], package, &trial->uploaded, err);
	if (rc < 0)
		return rc;
	trial->rows = xcalloc(package->submission_count + 1, sizeof(*trial->rows));
	for (size_t i = 0; i < package->submission_count; i++) {
		trial->rows[i].submission = &package->submissions[i];
		trial->rows[i].skipped = reason_to_skip(trial, &package->submissions[i]);
	}
	return 0;
}

static void forget_result(struct trial_row *row)
{
	cJSON_Delete(TAKE_PTR(row->result));
	free(TAKE_PTR(row->refusal));
}

void trial_free(struct trial *trial)
{
	server_remove_temporary(trial->server, &trial->problem);
	for (size_t i = 0; trial->rows && i < trial->package->submission_count; i++) {
		forget_result(&trial->rows[i]);
		free(trial->rows[i].skipped);
	}
	free(trial->rows);
	buf_free(&trial->time_limit_text);
	package_free(trial->package);
	free(trial->package);
}

static int store_problem(struct trial *trial, double time_limit_seconds, struct error *err)
{
	const struct package *package = trial->package;
	struct body_options options = {
		.time_limit_seconds = time_limit_seconds,
		.runs_every_test = package_rules_cover_every_test(package),
	};
	if (!trial->problem)
		trial->problem = server_temporary_name();
	return body_store(trial->server, package, trial->problem, &options, NULL, err);
}

static int judge_row(struct parallel *parallel, struct http_client *http, size_t index,
		     struct error *err)
{
	const struct chosen_rows *chosen = parallel->context;
	const struct trial *trial = chosen->trial;
	struct trial_row *row = chosen->rows[index];
	auto_json cJSON *request = NULL;
	auto_json cJSON *answer = NULL;
	CLEANUP(remote_job_free) struct remote_job job = { 0 };
	forget_result(row);
	row->ran_alone = parallel->threads == 1 || parallel->count == 1;
	int rc = body_of_submission(trial->server, trial->package, &row->submission->program,
				    trial->problem, &request, err);
	if (rc == 0)
		rc = server_submit(http, request, &job, &answer, err);
	if (rc < 0 && (!request || http->status == 400 || http->status == 413)) {
		row->refusal = xstrdup(err->message);
		return 0;
	}
	if (rc == 0)
		rc = remote_job_follow(&job, http, err);
	row->result = TAKE_PTR(job.result);
	return rc < 0 ? error_wrap(err, rc, "%s", row->submission->name) : 0;
}

static int judge_rows(struct trial *trial, row_filter *is_wanted, int64_t jobs,
		      const char *activity, struct error *err)
{
	size_t count = 0;
	auto_free struct trial_row **rows =
		xcalloc(trial->package->submission_count + 1, sizeof(struct trial_row *));
	for (size_t i = 0; i < trial->package->submission_count; i++)
		if (!trial->rows[i].skipped && is_wanted(trial, &trial->rows[i]))
			rows[count++] = &trial->rows[i];
	struct chosen_rows chosen = { trial, rows };
	return parallel_run(&(struct parallel){ count, (size_t)jobs, judge_row, &chosen, activity },
			    trial->server, err);
}

bool trial_row_agrees(const struct trial *trial, const struct trial_row *row, struct buf *why)
{
	if (row->result)
		return expectation_is_met(trial->package, row->submission, row->result, why);
	buf_add_text(why, row->refusal ? row->refusal : "it was not judged");
	return false;
}

double trial_slowest_seconds(const cJSON *result)
{
	double slowest = 0;
	const cJSON *test, *tests = json_get(result, "tests");
	cJSON_ArrayForEach(test, tests) {
		slowest = fmax(slowest, (double)json_get_int(test, "cpu_time_used", 0));
	}
	return slowest / (double)NS_PER_SECOND;
}

/* Whether a test's wall time ran out while the program was waiting for a core. */
static bool was_held_back(const cJSON *result)
{
	const cJSON *test, *tests = json_get(result, "tests");
	cJSON_ArrayForEach(test, tests) {
		if (strcmp(json_get_text(test, "limit", ""), "wall") == 0 &&
		    (double)json_get_int(test, "cpu_time_used", 0) >
			    ASLEEP_BELOW_SHARE * (double)json_get_int(test, "time_used", 0))
			return true;
	}
	return false;
}

static bool may_have_been_slowed(const struct trial *trial, const struct trial_row *row)
{
	auto_buf struct buf why = { 0 };
	bool has_timeout = false;
	const cJSON *test, *tests = json_get(row->result, "tests");
	cJSON_ArrayForEach(test, tests) {
		has_timeout |= json_get_bool(test, "timeout");
	}
	return !row->ran_alone && has_timeout &&
	       (was_held_back(row->result) || !trial_row_agrees(trial, row, &why));
}

static int judge_fairly(struct trial *trial, row_filter *is_wanted, const char *activity,
			struct error *err)
{
	int rc = judge_rows(trial, is_wanted, trial->options->jobs, activity, err);
	return rc < 0 ? rc
		      : judge_rows(trial, may_have_been_slowed, 1,
				   "judging timeouts again, one at a time", err);
}

static bool bounds_time_limit(const struct trial *trial, const struct trial_row *row)
{
	return expectation_bounds_time_limit(trial->package, row->submission);
}

static double seconds_of(const struct trial *trial, const struct trial_row *row)
{
	return expectation_slowest_seconds(trial->package, row->submission, row->result);
}

/* Of the rows that got what they should. The time of any other says nothing. */
static const struct trial_row *slowest_row(const struct trial *trial)
{
	const struct trial_row *slowest = NULL;
	for (size_t i = 0; i < trial->package->submission_count; i++) {
		const struct trial_row *row = &trial->rows[i];
		auto_buf struct buf why = { 0 };
		if (row->result &&
		    (!slowest || seconds_of(trial, row) > seconds_of(trial, slowest)) &&
		    trial_row_agrees(trial, row, &why))
			slowest = row;
	}
	return slowest;
}

static bool is_slowest(const struct trial *trial, const struct trial_row *row)
{
	return row == slowest_row(trial);
}

static int derive_time_limit(struct trial *trial, struct error *err)
{
	const struct package *package = trial->package;
	/* A slower submission would give a limit that the server cannot grant. */
	double ceiling = (double)server_ceiling(trial->server, "max_timeout_ms") / 1000;
	int rc = store_problem(trial, ceiling / fmax(package->limits.time_multiplier, 1), err);
	if (rc == 0)
		rc = judge_fairly(trial, bounds_time_limit, "timing the submissions", err);
	const struct trial_row *slowest;
	while (rc == 0 && (slowest = slowest_row(trial))) {
		trial->time_limit_seconds =
			expectation_time_limit(package, seconds_of(trial, slowest));
		if (slowest->ran_alone ||
		    trial->time_limit_seconds <= package->limits.time_resolution_seconds) {
			buf_printf(&trial->time_limit_text, "%g s, from %g times the %.2f s of %s",
				   trial->time_limit_seconds, package->limits.time_multiplier,
				   seconds_of(trial, slowest), slowest->submission->name);
			return 0;
		}
		rc = judge_rows(trial, is_slowest, 1, "timing the slowest again, on its own", err);
	}
	if (rc < 0)
		return rc;
	trial->time_limit_seconds = 0;
	return error_set(err, ENODATA,
			 "the package states no time limit, and no accepted submission passes to "
			 "derive one from; give --time-limit");
}

int trial_find_time_limit(struct trial *trial, struct error *err)
{
	const struct package *package = trial->package;
	double given = trial->options->time_limit_seconds;
	trial->time_limit_seconds = given > 0 ? given : package->limits.time_seconds;
	if (trial->time_limit_seconds > 0) {
		buf_printf(&trial->time_limit_text, "%g s, from %s", trial->time_limit_seconds,
			   given > 0 ? "--time-limit" : package->time_limit_source);
		return 0;
	}
	for (size_t i = 0; i < package->submission_count; i++)
		if (!trial->rows[i].skipped && bounds_time_limit(trial, &trial->rows[i]))
			return derive_time_limit(trial, err);
	buf_add_text(&trial->time_limit_text,
		     "each language's default, as there is no accepted submission to time");
	return 0;
}

/* A result from the timing stands if the time limit would not have changed it. */
static bool needs_judging(const struct trial *trial, const struct trial_row *row)
{
	const cJSON *test, *tests = json_get(row->result, "tests");
	double limit_ns = trial->time_limit_seconds * (double)NS_PER_SECOND;
	cJSON_ArrayForEach(test, tests) {
		if ((double)json_get_int(test, "cpu_time_used", 0) > limit_ns ||
		    (double)json_get_int(test, "time_used", 0) >
			    3 * limit_ns + (double)NS_PER_SECOND)
			return !json_get_bool(test, "timeout");
	}
	return !row->result && !row->refusal;
}

int trial_judge_all(struct trial *trial, struct error *err)
{
	int rc = store_problem(trial, trial->time_limit_seconds, err);
	if (rc == 0)
		rc = judge_fairly(trial, needs_judging, "judging the submissions", err);
	for (size_t i = 0; rc == 0 && i < trial->package->submission_count; i++)
		if (was_held_back(trial->rows[i].result))
			console_note(
				"warning: %s ran out of wall time before CPU time, even on its "
				"own; if it does not sleep, the server is too busy to judge times",
				trial->rows[i].submission->name);
	return rc;
}

void trial_warn_of_mismatches(const struct trial *trial)
{
	for (size_t i = 0; !interrupt_signal && i < trial->package->submission_count; i++) {
		const struct trial_row *row = &trial->rows[i];
		auto_buf struct buf why = { 0 };
		if ((row->result || row->refusal) && !trial_row_agrees(trial, row, &why))
			console_note("warning: %s does not get what its folder says: %s",
				     row->submission->name, buf_text(&why));
	}
}
