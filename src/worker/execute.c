/* The order of a job's steps: prepare a sandbox, compile, run or test, and collect files. */
#include "worker/execute.h"

#include <signal.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "judge/step.h"
#include "worker/blame.h"
#include "worker/expected_output.h"
#include "worker/job_sandbox.h"
#include "worker/step.h"
#include "worker/step_command.h"
#include "worker/work_folder.h"

/* However much the earlier tests printed, each later one may return this much of each stream. */
#define TEST_MIN_STREAM_BYTES (2 * KIB)

struct job {
	const struct job_spec *spec;
	struct job_result *result;
	struct job_sandbox sandbox;

	/* What is left of the budgets that the job's tests share. */
	size_t live_bytes, output_bytes;
	struct file_allowance test_files;
	int64_t time_ns;
};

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
		.merge_stderr = spec->merge_stderr,
		.fully_buffered = spec->fully_buffered,
		.output.test = test ? (int)(test - spec->tests.items) : -1,
		/* Whether a test's output is to be returned may not be known until it has ended. */
		.output.live_bytes = spec->return_output == RETURN_ALL ? &job->live_bytes : NULL,
	};
	*report = (struct step_report){ STEP_INTERRUPTED };
	auto_byte_source struct byte_source input = { 0 };
	auto_expected_output struct expected_output expected = { 0 };
	enum sandbox_status status =
		byte_source_open(connection, spec, test ? test->input : spec->input, &input);
	step.input = input;
	if (status == SANDBOX_OK && test && test->has_expected) {
		status = expected_output_open(connection, spec, test, &expected);
		step.output.comparer = expected.comparer;
		step.output.max_compared_bytes =
			judge_max_stdout_bytes(limits, test->expected.len, connection->settings);
	}
	if (status == SANDBOX_OK && test)
		status = work_folder_send(connection, spec, &test->files);
	if (status == SANDBOX_OK)
		status = job_sandbox_run(&job->sandbox, &step, run, report);
	if (status != SANDBOX_OK) {
		run->verdict =
			status == SANDBOX_CANCELLED ? VERDICT_CANCELLED : VERDICT_INTERNAL_ERROR;
		return status;
	}
	judge_step(run, report, limits);
	judge_full_heap(run,
			buf_slice(spec->merge_stderr ? &run->stdout_bytes : &run->stderr_bytes),
			&connection->language->out_of_memory_messages, limits);
	if (run->verdict == VERDICT_OK && expected.comparer)
		judge_output(run, report, expected.comparer);
	return SANDBOX_OK;
}

static enum sandbox_status collect_files(struct job *job, struct file_allowance *allowance,
					 struct result_files *out)
{
	out->wanted = job->spec->output_files.count > 0;
	if (out->wanted && job->sandbox.connection.alive)
		return work_folder_collect(&job->sandbox.connection, &job->spec->output_files,
					   allowance, out);
	out->truncated = out->wanted;
	return SANDBOX_OK;
}

/* The test gets its own wall limit, or what is left of the job's time if that is less. */
static enum sandbox_status run_within_job_time(struct job *job, size_t index,
					       struct run_result *run)
{
	const struct spec_test *test = &job->spec->tests.items[index];
	struct limits limits = test->limits;
	limits.wall_ms = MIN(limits.wall_ms, MAX(job->time_ns / NS_PER_MS, 1));
	struct step_report report;
	enum sandbox_status status = run_program(job, test, &limits, run, &report);
	if (report.outcome == STEP_NOT_STARTED && index > 0) {
		/* What the last test left in memory ended the sandbox, before this one ran. */
		run_result_free(run);
		run->verdict = VERDICT_SKIPPED;
		status = job_sandbox_prepare(&job->sandbox, &test->limits);
		if (status == SANDBOX_OK)
			status = run_program(job, test, &limits, run, &report);
	}
	if (run->limit == PASSED_WALL && limits.wall_ms < test->limits.wall_ms)
		run->limit = PASSED_JOB;
	return status;
}

static void withhold_output(struct run_result *run, enum return_output which)
{
	if (which == RETURN_ALL || (which == RETURN_FAILED && run->verdict != VERDICT_OK))
		return;
	buf_free(&run->stdout_bytes);
	buf_free(&run->stderr_bytes);
	run->output_truncated = false;
}

static void fit_test_output(struct job *job, size_t index)
{
	struct run_result *run = &job->result->tests[index].run;
	size_t later_tests = job->spec->tests.count - index - 1;
	run_result_cut(run, job->output_bytes / 2 - later_tests * TEST_MIN_STREAM_BYTES);
	job->output_bytes -= run->stdout_bytes.len + run->stderr_bytes.len;
}

static enum sandbox_status run_test(struct job *job, size_t index)
{
	struct job_result *result = job->result;
	struct test_result *test = &result->tests[index];
	enum sandbox_status status = run_within_job_time(job, index, &test->run);
	withhold_output(&test->run, job->spec->return_output);
	result->passed_count += test->run.verdict == VERDICT_OK;
	/* The job's own fields are those of the first test that failed, or else of the last. */
	if (result->run.verdict == VERDICT_OK || status == SANDBOX_CANCELLED)
		run_result_copy(&result->run, &test->run, SIZE_MAX);
	fit_test_output(job, index);
	if (status == SANDBOX_OK)
		status = collect_files(job, &job->test_files, &test->files);

	const struct job_hooks *hooks = job->sandbox.connection.hooks;
	if (status == SANDBOX_OK && hooks->test)
		hooks->test(hooks->context, index, result);
	return status;
}

static enum sandbox_status run_tests(struct job *job)
{
	const struct job_spec *spec = job->spec;
	job->live_bytes = job->output_bytes = RESULT_MAX_TESTS_OUTPUT_BYTES;
	job->test_files = (struct file_allowance){ RESULT_MAX_FILES, RESULT_MAX_FILES_BYTES };
	job->time_ns = job->sandbox.connection.settings->max_job_seconds * NS_PER_SECOND;
	for (size_t i = 0; i < spec->tests.count; i++) {
		int64_t began_ns = clock_ns() - job->sandbox.connection.fetch_ns;
		enum sandbox_status status =
			i > 0 ? job_sandbox_prepare(&job->sandbox, &spec->tests.items[i].limits)
			      : SANDBOX_OK;
		if (status == SANDBOX_OK)
			status = run_test(job, i);
		if (status != SANDBOX_OK)
			return status;
		/* Clearing up counts too, since a test can leave files that make it take long. */
		job->time_ns -= clock_ns() - job->sandbox.connection.fetch_ns - began_ns;
		/*
		 * Even out of time, stop only once a test has failed: skipped tests alone would
		 * leave the job `ok`.
		 */
		bool stop = spec->stop_on_failure || job->time_ns <= 0 ||
			    job->result->tests[i].run.limit == PASSED_JOB;
		if (stop && job->result->run.verdict != VERDICT_OK)
			break;
	}
	return SANDBOX_OK;
}

static enum sandbox_status run_steps(struct job *job)
{
	const struct job_spec *spec = job->spec;
	struct job_result *result = job->result;
	const struct limits *limits =
		spec->tests.count ? &spec->tests.items[0].limits : &spec->limits;
	enum sandbox_status status = job_sandbox_prepare(&job->sandbox, limits);
	if (status != SANDBOX_OK || result->run.verdict == VERDICT_COMPILE_ERROR)
		return status;
	const struct job_hooks *hooks = job->sandbox.connection.hooks;
	if (hooks->status)
		hooks->status(hooks->context, "running");
	struct step_report report;
	status = spec->tests.count ? run_tests(job)
				   : run_program(job, NULL, limits, &result->run, &report);
	struct file_allowance allowance = { RESULT_MAX_FILES, RESULT_MAX_FILES_BYTES };
	return status == SANDBOX_OK ? collect_files(job, &allowance, &result->files) : status;
}

static void mark_killed(struct run_result *run, enum verdict verdict)
{
	run_result_overrule(run, verdict);
	run->oom = verdict == VERDICT_OOM;
	run->limit = run->oom ? PASSED_MEMORY : PASSED_NONE;
	run->signal = SIGKILL;
	run->exit_code = 128 + SIGKILL;
}

/* The sandbox closed or fell silent between steps. If the job's files filled it, that is an OOM. */
static enum sandbox_status explain_loss(struct sandbox_connection *sandbox, const char *how,
					struct job_result *result)
{
	uint64_t oom_kills = sandbox->usage.oom_kills;
	enum sandbox_status status = sandbox_measure_ended(sandbox);
	if (status != SANDBOX_OK)
		return status;
	if (sandbox->usage.oom_kills == oom_kills)
		return sandbox_error(sandbox, SANDBOX_FAILED, "the sandbox %s between runs", how);
	mark_killed(&result->run, VERDICT_OOM);
	return SANDBOX_OK;
}

/* Closes the connection, and decides from how the last exchange went whether there is a result. */
static enum attempt conclude(struct sandbox_connection *sandbox, enum sandbox_status status,
			     struct job_result *result)
{
	if (status != SANDBOX_OK && status != SANDBOX_CLOSED)
		sandbox_kill(sandbox);
	if (status == SANDBOX_CLOSED || status == SANDBOX_SILENT)
		status = explain_loss(sandbox, status == SANDBOX_CLOSED ? "ended" : "fell silent",
				      result);
	sandbox_disconnect(sandbox);

	switch (status) {
	case SANDBOX_OK:
		return ATTEMPT_HAS_RESULT;
	case SANDBOX_CANCELLED:
		mark_killed(&result->run, VERDICT_CANCELLED);
		return ATTEMPT_HAS_RESULT;
	case SANDBOX_BROKEN:
		result_fail(result, sandbox->err->message);
		return ATTEMPT_HAS_RESULT;
	case SANDBOX_ABANDONED:
		return ATTEMPT_ABANDONED;
	case SANDBOX_AWAY:
		return ATTEMPT_POSTPONED;
	default:
		return ATTEMPT_FAILED;
	}
}

static struct sandbox_connection new_connection(const struct executor *executor, struct error *err)
{
	static const struct job_hooks no_hooks;
	return (struct sandbox_connection){
		.launcher = executor->launcher,
		.settings = executor->settings,
		.language = executor->language,
		.hooks = executor->hooks ? executor->hooks : &no_hooks,
		.err = err,
		.slot = executor->slot,
		.blobs = executor->blobs,
		.ticked_ms = clock_ms(),
		.fd = -1,
	};
}

/* Keeps a language that is broken on this worker from costing the job a verdict or an attempt. */
static enum attempt review(const struct executor *executor, enum attempt attempt,
			   struct job_result *result, struct error *err)
{
	if (attempt != ATTEMPT_HAS_RESULT && attempt != ATTEMPT_FAILED)
		return attempt;
	struct error cause;
	struct sandbox_connection unused = new_connection(executor, &cause);
	enum sandbox_status status =
		blame_check(&unused, attempt == ATTEMPT_FAILED ? NULL : result);
	if (status == SANDBOX_OK)
		return attempt;
	if (status == SANDBOX_CANCELLED) {
		run_result_overrule(&result->run, VERDICT_CANCELLED);
		return ATTEMPT_HAS_RESULT;
	}
	*err = cause;
	return status == SANDBOX_ABANDONED ? ATTEMPT_ABANDONED
	       : status == SANDBOX_AWAY	   ? ATTEMPT_POSTPONED
					   : ATTEMPT_FAILED;
}

enum attempt execute_job(const struct executor *executor, const struct job_spec *spec,
			 struct job_result *out, struct error *err)
{
	out->files.wanted = spec->output_files.count > 0;
	out->test_count = spec->tests.count;
	out->tests = spec->tests.count ? xcalloc(spec->tests.count, sizeof(*out->tests)) : NULL;
	for (size_t i = 0; i < spec->tests.count; i++)
		out->tests[i] = (struct test_result){ xstrdup(spec->tests.items[i].name),
						      { .verdict = VERDICT_SKIPPED } };

	struct job job = { spec,
			   out,
			   { new_connection(executor, err), spec, out, executor->compile_cache },
			   .live_bytes = SIZE_MAX };
	job_sandbox_plan(&job.sandbox);
	enum attempt attempt = conclude(&job.sandbox.connection, run_steps(&job), out);
	buf_free(&job.sandbox.snapshot);
	return executor->slot ? review(executor, attempt, out, err) : attempt;
}

bool execute_proof(const struct executor *executor, enum proof_occasion occasion, struct error *err)
{
	struct sandbox_connection unused = new_connection(executor, err);
	bool passed = proof_run(&unused, occasion) == SANDBOX_OK;
	execute_release(executor->launcher);
	return passed;
}

void execute_release(struct launcher_client *launcher)
{
	launcher_send(launcher, &(struct launcher_request){ LAUNCHER_RELEASE }, NULL);
}

enum attempt execute_command(const struct executor *executor, const char *command,
			     struct job_result *out, struct error *err)
{
	struct sandbox_connection sandbox = new_connection(executor, err);
	struct limits limits = limits_compile(executor->language, executor->settings);
	auto_strv struct strv env =
		step_environment(&(struct job_spec){ 0 }, executor->language, &limits);
	struct step step = { .command = command, .env = &env, .limits = limits };
	struct step_report report;
	enum sandbox_status status =
		sandbox_acquire(&sandbox, (struct sandbox_limits){ limits.memory_mb });
	if (status == SANDBOX_OK)
		status = step_run(&sandbox, &step, &out->run, &report);
	if (status == SANDBOX_OK)
		judge_step(&out->run, &report, &step.limits);
	enum attempt attempt = conclude(&sandbox, status, out);
	execute_release(executor->launcher);
	return attempt;
}
