#include "worker/attempt/job_steps.h"

#include <sys/param.h>

#include "base/clock.h"
#include "judge/report.h"
#include "judge/step.h"
#include "protocol/step_command.h"
#include "protocol/waiting_runtime.h"
#include "worker/attempt/expected_output.h"

static enum verdict verdict_of_interruption(enum sandbox_status status)
{
	return status == SANDBOX_CANCELLED ? VERDICT_CANCELLED : VERDICT_INTERNAL_ERROR;
}

/* Runs the program once in the prepared sandbox. `test` is NULL for a job without tests. */
static enum sandbox_status run_program(struct job *job, const struct spec_test *test,
				       const struct limits *limits, struct run_result *run,
				       struct step_report *report)
{
	const struct job_spec *spec = job->spec;
	struct sandbox_connection *connection = &job->sandbox.connection;
	auto_step_command struct step_command command =
		step_command_run(spec, connection->language, limits,
				 test ? spec_test_args(spec, test) : &spec->args);
	struct step step = {
		.command = command.line.command,
		.args = &command.line.args,
		.env = &command.env,
		.limits = *limits,
		.live_input = spec->stdin_open,
		.terminal = spec->terminal,
		.merge_stderr = spec->merge_stderr,
		.fully_buffered = spec->fully_buffered,
		.limits_each_stream = spec->steps.limits_each_stream,
		.output.max_kept_bytes = (size_t)spec->steps.kept_stream_bytes,
		.output.keeps_order = spec->steps.keeps_stream_order,
		.output.test = test ? (int)(test - spec->tests.items) : -1,
		/* Whether a test's output is to be returned may not be known until it has ended. */
		.output.live_bytes = spec->return_output == RETURN_ALL ? &job->live_bytes : NULL,
	};
	if (limits->cpu_ms)
		step.limits.cpu_ms += MIN(spec->steps.cpu_grace_ms, limits->wall_ms);
	*report = (struct step_report){ STEP_INTERRUPTED };
	auto_byte_source struct byte_source input = { 0 };
	auto_expected_output struct expected_output expected = { 0 };
	/* With an interactor, the test's input is a secret that the program never gets. */
	enum sandbox_status status =
		spec->checker.interactive
			? SANDBOX_OK
			: byte_source_open(connection, spec, test ? test->input : spec->input,
					   &input);
	step.input = input;
	if (status == SANDBOX_OK && test && test->has_expected && !job->checker) {
		status = expected_output_open(connection, spec, test, &expected);
		step.output.comparer = expected.comparer;
		step.output.max_compared_bytes =
			judge_max_stdout_bytes(limits, test->expected.len, connection->settings);
	}
	if (status == SANDBOX_OK && test)
		status = work_folder_send(connection, spec, &test->files);
	if (status == SANDBOX_OK)
		status = test && job->checker
				 ? checker_run_program(job->checker, test, step, run, report)
				 : job_sandbox_run(&job->sandbox, &step, run, report);
	if (status != SANDBOX_OK) {
		run->verdict = verdict_of_interruption(status);
		return status;
	}
	judge_step(run, report, limits);
	judge_full_heap(run,
			buf_slice(spec->merge_stderr || spec->terminal.rows ? &run->stdout_bytes
									    : &run->stderr_bytes),
			&connection->language->out_of_memory_messages, limits);
	if (run->verdict == VERDICT_OK && expected.comparer)
		judge_output(run, report, expected.comparer);
	return SANDBOX_OK;
}

static enum sandbox_status collect_files(struct job *job, const struct strv *globs,
					 struct file_allowance *allowance, struct result_files *out)
{
	out->wanted = globs->count > 0;
	if (out->wanted && job->sandbox.connection.alive)
		return work_folder_collect(&job->sandbox.connection, globs, allowance, out);
	out->truncated = out->wanted;
	return SANDBOX_OK;
}

static void note_limits(struct run_result *run, const struct limits *limits)
{
	run->limits = (struct run_limits){ limits->wall_ms, limits->cpu_ms, limits->memory_mb };
}

/* The one run of a job without tests. */
static enum sandbox_status run_once(struct job *job)
{
	struct job_result *result = job->result;
	auto_strv struct strv report_globs = { 0 };
	if (job->spec->report)
		strv_add(&report_globs, job->spec->report);
	/* A report that came with the program, or from its compiler, is not the run's. */
	work_folder_remove(&job->sandbox.connection, &report_globs);
	struct step_report report;
	enum sandbox_status status =
		run_program(job, NULL, &job->spec->limits, &result->run, &report);
	note_limits(&result->run, &job->spec->limits);
	if (status != SANDBOX_OK || !job->spec->report)
		return status;
	CLEANUP(result_files_free) struct result_files files = { 0 };
	status = collect_files(job, &report_globs,
			       &(struct file_allowance){ REPORT_MAX_FILES, REPORT_MAX_BYTES },
			       &files);
	report_read(&files, &result->report);
	report_judge(&result->report, &result->run);
	return status;
}

/* The test gets its own wall limit, or what is left of the job's time if that is less. */
static enum sandbox_status run_within_job_time(struct job *job, const struct spec_test *test,
					       struct run_result *run, struct step_report *report)
{
	struct limits limits = test->limits;
	limits.wall_ms = MIN(limits.wall_ms, MAX(job->time_ns / NS_PER_MS, 1));
	enum sandbox_status status = run_program(job, test, &limits, run, report);
	if (report->outcome == STEP_NOT_STARTED && job->has_run) {
		/* What the last test left in memory ended the sandbox, before this one ran. */
		run_result_free(run);
		run->verdict = VERDICT_SKIPPED;
		status = job_sandbox_prepare(&job->sandbox, &test->limits);
		if (status == SANDBOX_OK)
			status = run_program(job, test, &limits, run, report);
	}
	job->has_run = true;
	note_limits(run, &test->limits);
	if (run->limit == PASSED_WALL && limits.wall_ms < test->limits.wall_ms)
		run->limit = PASSED_JOB;
	return status;
}

static enum sandbox_status run_test(struct job *job, size_t index)
{
	const struct spec_test *test = &job->spec->tests.items[index];
	struct test_result *out = &job->result->tests[index];
	enum sandbox_status status =
		job->has_run ? job_sandbox_prepare(&job->sandbox, &test->limits) : SANDBOX_OK;
	if (status != SANDBOX_OK)
		return status;
	struct step_report report;
	struct checker_score score = { 0 };
	status = run_within_job_time(job, test, &out->run, &report);
	if (status == SANDBOX_OK && job->checker) {
		status = checker_judge(job->checker, test, &report, out, &score);
		if (status != SANDBOX_OK)
			run_result_overrule(&out->run, verdict_of_interruption(status));
	}
	test_plan_record(job->plan, score);
	return status == SANDBOX_OK
		       ? collect_files(job, &job->spec->output_files, &job->test_files, &out->files)
		       : status;
}

/* The clock for MAX_JOB_SECONDS. It stands still while a blob is fetched. */
static int64_t job_clock_ns(const struct job *job)
{
	return clock_ns() - job->sandbox.connection.fetch_ns -
	       (job->checker ? job->checker->sandbox.connection.fetch_ns : 0);
}

static enum sandbox_status run_tests(struct job *job, struct planned_test next)
{
	const struct job_hooks *hooks = job->sandbox.connection.hooks;
	struct job_result *result = job->result;
	job->live_bytes = RESULT_MAX_TESTS_OUTPUT_BYTES;
	job->test_files = (struct file_allowance){ RESULT_MAX_FILES, RESULT_MAX_FILES_BYTES };
	job->time_ns = job->sandbox.connection.settings->max_job_seconds * NS_PER_SECOND;
	do {
		int64_t began_ns = job_clock_ns(job);
		enum sandbox_status status = next.reused ? SANDBOX_OK : run_test(job, next.index);
		if (status != SANDBOX_OK)
			return status;
		if (hooks->test)
			hooks->test(hooks->context, next.index, result);
		/* Clearing up counts too, since a test can leave files that make it take long. */
		job->time_ns -= job_clock_ns(job) - began_ns;
		/*
		 * Even out of time, stop only if skipped tests cannot make the job `ok`, or lower
		 * its score unseen. Otherwise the next test is cut short, and says why.
		 */
		if (job->time_ns <= 0 && result->run.verdict != VERDICT_OK &&
		    !result->tests[next.index].score.given)
			break;
	} while (test_plan_next(job->plan, &next));
	return SANDBOX_OK;
}

enum sandbox_status job_run_steps(struct job *job)
{
	const struct job_spec *spec = job->spec;
	struct job_result *result = job->result;
	struct planned_test first;
	bool has_tests = job->plan && test_plan_next(job->plan, &first);
	const struct spec_test *test = has_tests ? &spec->tests.items[first.index] : NULL;
	struct sandbox_connection *connection = &job->sandbox.connection;
	job->sandbox.first_test = test;
	connection->wants_runtime =
		waiting_runtime_suits(spec, test, connection->language, connection->settings);
	enum sandbox_status status =
		job_sandbox_prepare(&job->sandbox, test ? &test->limits : &spec->limits);
	if (status == SANDBOX_OK && result->run.verdict == VERDICT_OK && job->checker)
		status = checker_start(job->checker);
	if (status != SANDBOX_OK || result->run.verdict != VERDICT_OK)
		return status;
	const struct job_hooks *hooks = connection->hooks;
	if (hooks->status)
		hooks->status(hooks->context, "running");
	job->live_bytes = SIZE_MAX;
	status = has_tests ? run_tests(job, first) : run_once(job);
	struct file_allowance allowance = { RESULT_MAX_FILES, RESULT_MAX_FILES_BYTES };
	return status == SANDBOX_OK
		       ? collect_files(job, &spec->output_files, &allowance, &result->files)
		       : status;
}
