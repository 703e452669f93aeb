/* The order of a job's steps: prepare a sandbox, compile, run or test, and collect files. */
#include "worker/execute.h"

#include <signal.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "judge/step.h"
#include "worker/step.h"
#include "worker/work_folder.h"

/* However much the earlier tests printed, each later one may return this much of each stream. */
#define TEST_MIN_STREAM_BYTES (2 * KIB)

struct job {
	const struct job_spec *spec;
	struct job_result *result;
	struct sandbox_connection sandbox;

	/* The work folder as compiled, once a second sandbox may need it. */
	struct buf snapshot;
	bool has_snapshot;
	uint64_t folder_bytes;

	size_t live_bytes, output_bytes; /* what is left of each budget */
	int64_t run_ns;
};

static void announce(const struct job *job, const char *status)
{
	const struct job_hooks *hooks = job->sandbox.hooks;
	if (hooks->status)
		hooks->status(hooks->context, status);
}

static bool runs_again(const struct job *job)
{
	return job->spec->tests.count > 1;
}

static bool failed_to_compile(const struct job *job)
{
	return job->result->run.verdict == VERDICT_COMPILE_ERROR;
}

/* What the sandbox holds beside the program, which must not come out of the program's limit. */
static uint64_t held_bytes(const struct job *job, bool with_snapshot)
{
	const struct job_spec *spec = job->spec;
	size_t input_bytes = spec->tests.count ? 0 : spec->input.len;
	for (size_t i = 0; i < spec->tests.count; i++)
		input_bytes = MAX(input_bytes, spec->tests.items[i].input.len);
	return job->folder_bytes * (with_snapshot ? 2 : 1) + input_bytes;
}

static enum sandbox_status prepare_from_sources(struct job *job)
{
	job->folder_bytes = work_folder_bytes(&job->spec->files);
	enum sandbox_status status = sandbox_acquire(&job->sandbox, job->spec->limits.memory_mb,
						     held_bytes(job, runs_again(job)));
	if (status != SANDBOX_OK)
		return status;
	work_folder_send(&job->sandbox, job->spec, &job->spec->files);
	return runs_again(job) ? work_folder_seal(&job->sandbox, true, &job->folder_bytes)
			       : SANDBOX_OK;
}

static enum sandbox_status prepare_from_snapshot(struct job *job)
{
	enum sandbox_status status =
		sandbox_acquire(&job->sandbox, job->spec->limits.memory_mb, held_bytes(job, true));
	if (status == SANDBOX_OK)
		work_folder_import(&job->sandbox, buf_slice(&job->snapshot));
	return status;
}

/* The result shows the first compilation. Another follows only the rare loss of a sandbox. */
static enum sandbox_status compile(struct job *job)
{
	struct sandbox_connection *sandbox = &job->sandbox;
	struct step step = { .command = sandbox->language->compile_command,
			     .limits = limits_compile(sandbox->language) };
	enum sandbox_status status = sandbox_acquire(sandbox, step.limits.memory_mb,
						     work_folder_bytes(&job->spec->files));
	if (status != SANDBOX_OK)
		return status;
	work_folder_send(sandbox, job->spec, &job->spec->files);

	bool first = !job->result->compiled;
	if (first)
		announce(job, "compiling");
	job->result->compiled = true;
	CLEANUP(run_result_free) struct run_result repeat = { 0 };
	struct run_result *run = first ? &job->result->compile : &repeat;
	struct step_report report;
	status = step_run(sandbox, &step, run, &report);
	if (status != SANDBOX_OK)
		return status;
	judge_step(run, &report, &step.limits);
	if (run->verdict != VERDICT_OK && first) {
		judge_failed_compilation(job->result, &step.limits);
		return SANDBOX_OK;
	}
	if (run->verdict != VERDICT_OK || !sandbox->alive)
		return sandbox_error(sandbox, SANDBOX_FAILED,
				     "the compiled program was lost with its sandbox");
	return work_folder_seal(sandbox, runs_again(job), &job->folder_bytes);
}

static enum sandbox_status keep_snapshot(struct job *job)
{
	enum sandbox_status status =
		job->has_snapshot ? SANDBOX_OK : work_folder_export(&job->sandbox, &job->snapshot);
	job->has_snapshot = status == SANDBOX_OK;
	return status;
}

static enum sandbox_status prepare_by_compiling(struct job *job)
{
	enum sandbox_status status = compile(job);
	if (status != SANDBOX_OK || failed_to_compile(job))
		return status;
	/*
	 * Under gVisor an OOM kills the whole sandbox, and lowering the limit can cause one. So
	 * keep a copy of the compiled files for the next sandbox.
	 */
	if (job->sandbox.oom_is_fatal && (status = keep_snapshot(job)) != SANDBOX_OK)
		return status;
	status = sandbox_set_memory(&job->sandbox, job->spec->limits.memory_mb,
				    held_bytes(job, runs_again(job)));
	if (status != SANDBOX_FAILED)
		return status;
	status = keep_snapshot(job);
	return status == SANDBOX_OK ? prepare_from_snapshot(job) : status;
}

/* Unless the compilation fails, there is then a sandbox under the run's limits, with the files as
 * compiled. */
static enum sandbox_status prepare(struct job *job)
{
	if (job->sandbox.alive) {
		work_folder_reset(&job->sandbox);
		return SANDBOX_OK;
	}
	if (job->has_snapshot)
		return prepare_from_snapshot(job);
	return job->sandbox.language->compile_command[0] ? prepare_by_compiling(job)
							 : prepare_from_sources(job);
}

/* `test` is NULL for a job without tests. */
static enum sandbox_status run_and_judge(struct job *job, const struct spec_test *test,
					 struct run_result *run)
{
	const struct job_spec *spec = job->spec;
	struct step step = {
		.command = job->sandbox.language->run_command,
		.args = test ? spec_test_args(spec, test) : &spec->args,
		.input = spec_content(spec, test ? test->input : spec->input),
		.limits = test ? test->limits : spec->limits,
		.test = test ? (int)(test - spec->tests.items) : -1,
		.live_bytes = &job->live_bytes,
	};
	if (test)
		step.limits.wall_ms = MIN(step.limits.wall_ms,
					  MAX(RESULT_MAX_RUN_MS - job->run_ns / NS_PER_MS, 1));
	struct step_report report;
	enum sandbox_status status = step_run(&job->sandbox, &step, run, &report);
	if (report.outcome == STEP_NOT_STARTED && step.test > 0) {
		/* What the last test left in memory ended the sandbox, before this one ran. */
		*run = (struct run_result){ 0 };
		status = prepare(job);
		if (status == SANDBOX_OK)
			status = step_run(&job->sandbox, &step, run, &report);
	}
	job->run_ns += MAX(run->wall_ns, report.observed_ns);
	if (status != SANDBOX_OK) {
		run->verdict =
			status == SANDBOX_CANCELLED ? VERDICT_CANCELLED : VERDICT_INTERNAL_ERROR;
		return status;
	}
	judge_step(run, &report, &step.limits);
	if (run->verdict == VERDICT_OK && test && test->has_expected)
		judge_output(run, &report, &spec->comparison, spec_content(spec, test->expected));
	return SANDBOX_OK;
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
	struct run_result *run = &result->tests[index].run;
	enum sandbox_status status = run_and_judge(job, &job->spec->tests.items[index], run);
	result->passed_count += run->verdict == VERDICT_OK;
	/* The job's own fields are those of the first test that failed, or else of the last. */
	if (result->run.verdict == VERDICT_OK || status == SANDBOX_CANCELLED)
		run_result_copy(&result->run, run, SIZE_MAX);
	fit_test_output(job, index);

	const struct job_hooks *hooks = job->sandbox.hooks;
	if (status == SANDBOX_OK && hooks->test)
		hooks->test(hooks->context, index, result);
	return status;
}

static enum sandbox_status run_tests(struct job *job)
{
	const struct job_spec *spec = job->spec;
	job->live_bytes = job->output_bytes = RESULT_MAX_TESTS_OUTPUT_BYTES;
	for (size_t i = 0; i < spec->tests.count; i++) {
		enum sandbox_status status = i > 0 ? prepare(job) : SANDBOX_OK;
		if (status == SANDBOX_OK)
			status = run_test(job, i);
		if (status != SANDBOX_OK)
			return status;
		/* Even out of time, stop only once a test has failed: skipped tests alone would
		 * leave the job `ok`. */
		bool stop = spec->stop_on_failure || job->run_ns >= RESULT_MAX_RUN_MS * NS_PER_MS;
		if (stop && job->result->run.verdict != VERDICT_OK)
			break;
	}
	return SANDBOX_OK;
}

static enum sandbox_status run_steps(struct job *job)
{
	enum sandbox_status status = prepare(job);
	if (status != SANDBOX_OK || failed_to_compile(job))
		return status;
	announce(job, "running");
	status = job->spec->tests.count ? run_tests(job)
					: run_and_judge(job, NULL, &job->result->run);
	struct result_files *files = &job->result->files;
	if (status != SANDBOX_OK || !files->wanted)
		return status;
	if (job->sandbox.alive)
		return work_folder_collect(&job->sandbox, &job->spec->output_files, files);
	files->truncated = true;
	return SANDBOX_OK;
}

static void mark_killed(struct run_result *run, enum verdict verdict)
{
	run_result_overrule(run, verdict);
	run->oom = verdict == VERDICT_OOM;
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
		.ticked_ms = clock_ms(),
		.fd = -1,
	};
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

	struct job job = { spec, out, new_connection(executor, err), .live_bytes = SIZE_MAX };
	enum attempt attempt = conclude(&job.sandbox, run_steps(&job), out);
	buf_free(&job.snapshot);
	return attempt;
}

void execute_release(struct launcher_client *launcher)
{
	launcher_send(launcher, &(struct launcher_request){ LAUNCHER_RELEASE }, NULL);
}

enum attempt execute_command(const struct executor *executor, const char *command,
			     struct job_result *out, struct error *err)
{
	struct sandbox_connection sandbox = new_connection(executor, err);
	struct step step = { .command = command, .limits = limits_compile(executor->language) };
	struct step_report report;
	enum sandbox_status status = sandbox_acquire(&sandbox, step.limits.memory_mb, 0);
	if (status == SANDBOX_OK)
		status = step_run(&sandbox, &step, &out->run, &report);
	if (status == SANDBOX_OK)
		judge_step(&out->run, &report, &step.limits);
	enum attempt attempt = conclude(&sandbox, status, out);
	execute_release(executor->launcher);
	return attempt;
}
