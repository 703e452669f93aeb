/* One attempt at a job: sets up its steps, and decides whether they gave a result. */
#include "worker/attempt/execute.h"

#include <signal.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "judge/step.h"
#include "protocol/step_command.h"
#include "worker/attempt/blame.h"
#include "worker/attempt/job_steps.h"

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

static struct sandbox_connection new_checker_connection(const struct executor *executor,
							struct error *err)
{
	struct sandbox_connection connection = new_connection(executor, err);
	connection.language = executor->checker_language;
	connection.role = ROLE_CHECKER;
	return connection;
}

/* Keeps a language that is broken on this worker from costing the job a verdict or an attempt. */
static enum attempt review(const struct executor *executor, const struct job *job,
			   enum attempt attempt, struct error *err)
{
	if (attempt != ATTEMPT_HAS_RESULT && attempt != ATTEMPT_FAILED)
		return attempt;
	struct job_result *result = job->result;
	struct error cause;
	struct sandbox_connection fresh = new_connection(executor, &cause);
	enum sandbox_status status = blame_check(&fresh, attempt == ATTEMPT_FAILED ? NULL : result);
	bool broke_down =
		attempt == ATTEMPT_FAILED || result->run.verdict == VERDICT_INTERNAL_ERROR;
	if (status == SANDBOX_OK && job->checker && result->run.verdict != VERDICT_CANCELLED &&
	    (broke_down || job->checker->is_doubtful)) {
		fresh = new_checker_connection(executor, &cause);
		status = blame_check(&fresh, broke_down ? NULL : &job->checker->result);
	}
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
	out->report.wanted = spec->report;
	out->test_count = spec->tests.count;
	out->tests = spec->tests.count ? xcalloc(spec->tests.count, sizeof(*out->tests)) : NULL;
	for (size_t i = 0; i < spec->tests.count; i++)
		out->tests[i] = (struct test_result){ xstrdup(spec->tests.items[i].name),
						      { .verdict = VERDICT_SKIPPED } };

	auto_test_plan struct test_plan *plan = spec->tests.count ? test_plan_new(spec, out) : NULL;
	struct checker checker = { 0 };
	struct job job = { spec,
			   out,
			   { new_connection(executor, err), spec, out, executor->compile_cache },
			   spec->checker.program ? &checker : NULL,
			   plan };
	job_sandbox_plan(&job.sandbox);
	if (job.checker)
		checker_plan(&checker, new_checker_connection(executor, err), &job.sandbox);
	enum sandbox_status status = job_run_steps(&job);
	if (job.checker && status != SANDBOX_OK)
		sandbox_kill(&checker.sandbox.connection);
	enum attempt attempt = conclude(&job.sandbox.connection, status, out);
	buf_free(&job.sandbox.snapshot);
	if (plan)
		test_plan_finish(plan);
	if (executor->slot)
		attempt = review(executor, &job, attempt, err);
	if (job.checker) {
		out->checker_cpu_ns = checker.sandbox.cpu_ns;
		checker_free(&checker);
	}
	return attempt;
}

bool execute_proof(const struct executor *executor, enum proof_occasion occasion, struct error *err)
{
	struct sandbox_connection fresh = new_connection(executor, err);
	bool passed = proof_run(&fresh, occasion) == SANDBOX_OK;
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
