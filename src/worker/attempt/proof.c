#include "worker/attempt/proof.h"

#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/utf8.h"
#include "judge/step.h"
#include "protocol/step_command.h"
#include "worker/attempt/job_sandbox.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
/* A language's own limit may be too short for a busy host. */
#define MIN_WALL_MS 30000
/* A sandbox that fails after this long may only have missed a deadline. */
#define SLOW_FAILURE_MS 10000
/* The semicolon keeps it from running without a shell. */
#define SHELL_COMMAND ":;"

/* One try at a proof. A failure's message starts with a phrase that names nothing of the host. */
struct trial {
	struct job_sandbox sandbox;
	enum proof_outcome outcome;
};

bool proof_step_could_not_start(const struct run_result *run)
{
	return run->exit_code == EXIT_CANNOT_RUN || run->exit_code == EXIT_NOT_FOUND;
}

/* Sets the outcome from a step that ended badly, with what it printed on one line. */
static void note_bad_step(struct trial *trial, const char *phrase, const struct run_result *run)
{
	struct error *err = trial->sandbox.connection.err;
	if (run->limit != PASSED_NONE || run->signal == SIGKILL) {
		trial->outcome = PROOF_UNDECIDED;
		error_format(err, "it ran out of time or memory");
		return;
	}
	trial->outcome = PROOF_FAILED;
	const struct buf *printed = run->stderr_bytes.len ? &run->stderr_bytes : &run->stdout_bytes;
	auto_strv struct strv lines = { 0 };
	strv_split(&lines, utf8_cut(buf_slice(printed), LAUNCHER_WITHDRAWAL_SIZE), '\n');
	auto_free char *joined = strv_join(&lines, " ");
	error_format(err, "%s: exit code %d, %s%s", phrase, run->exit_code,
		     lines.count ? "after " : "and no output", joined);
}

/* Such a command may need a file that only a job brings, so its failure to start shows nothing. */
static bool names_writable_folder(const char *command)
{
	return strstr(command, "./") || strstr(command, SANDBOX_WORK_FOLDER) ||
	       strstr(command, "/tmp");
}

/* Without `proof_code` the file is empty, and all that can be asked is that the command starts. */
static void judge_language_step(struct trial *trial, const char *command, const char *phrase,
				const struct run_result *run, bool succeeded)
{
	bool has_code = trial->sandbox.connection.language->proof_code[0];
	if (proof_step_could_not_start(run) && (has_code || !names_writable_folder(command)))
		note_bad_step(trial, phrase, run);
	else if (has_code && !succeeded)
		note_bad_step(trial, "its proof_code fails", run);
}

static enum sandbox_status run_step(struct trial *trial, const struct step *step,
				    struct run_result *run)
{
	struct step_report report;
	enum sandbox_status status = step_run(&trial->sandbox.connection, step, run, &report);
	if (status == SANDBOX_OK)
		judge_step(run, &report, &step->limits);
	return status;
}

static enum sandbox_status run_program(struct trial *trial)
{
	const struct job_spec *spec = trial->sandbox.spec;
	const struct language *language = trial->sandbox.connection.language;
	auto_step_command struct step_command command =
		step_command_run(spec, language, &spec->limits, &spec->args);
	struct step step = { command.line.command, &command.line.args, &command.env,
			     .limits = spec->limits };
	struct run_result *run = &trial->sandbox.result->run;
	enum sandbox_status status = run_step(trial, &step, run);
	if (status == SANDBOX_OK)
		judge_language_step(trial, language->run_command, "its program cannot be started",
				    run, run->verdict == VERDICT_OK && run->stdout_bytes.len > 0);
	return status;
}

/* The language's own commands may need no shell, while a job's commands and its program do. */
static enum sandbox_status run_shell(struct trial *trial)
{
	struct step step = { .command = SHELL_COMMAND, .limits = trial->sandbox.spec->limits };
	step.limits.memory_mb = trial->sandbox.connection.limits.memory_mb;
	CLEANUP(run_result_free) struct run_result run = { 0 };
	enum sandbox_status status = run_step(trial, &step, &run);
	if (status == SANDBOX_OK && run.verdict != VERDICT_OK)
		note_bad_step(trial, "its shell cannot be started", &run);
	return status;
}

static enum sandbox_status run_steps(struct trial *trial)
{
	struct job_sandbox *sandbox = &trial->sandbox;
	const struct language *language = sandbox->connection.language;
	enum sandbox_status status = job_sandbox_prepare(sandbox, &sandbox->spec->limits);
	const struct job_result *result = sandbox->result;
	if (status == SANDBOX_OK && result->compiled)
		judge_language_step(trial, language->compile_command,
				    "its compiler cannot be started", &result->compile,
				    result->compile.verdict == VERDICT_OK);
	/* An empty file may compile to nothing that could be run. */
	bool has_program = language->proof_code[0] || !result->compiled;
	if (status == SANDBOX_OK && trial->outcome == PROOF_PASSED && has_program)
		status = run_program(trial);
	if (status == SANDBOX_OK && trial->outcome == PROOF_PASSED && sandbox->connection.alive)
		status = run_shell(trial);
	return status;
}

static void make_spec(const struct language *language, const struct settings *settings,
		      struct job_spec *spec)
{
	spec->limits = limits_default(language);
	struct limits ceiling = limits_ceiling(language, settings);
	spec->limits.memory_mb = MIN(spec->limits.memory_mb, ceiling.memory_mb);
	spec->limits.wall_ms = MAX(spec->limits.wall_ms, MIN_WALL_MS);
	spec->entry = xstrdup(language->filename);
	spec_add_file(&spec->files, language->filename,
		      spec_add_content(spec, slice_of(language->proof_code)));
}

/* The status is SANDBOX_OK if there is an outcome. */
static enum sandbox_status try_once(const struct sandbox_connection *fresh,
				    enum proof_outcome *outcome)
{
	const struct language *language = fresh->language;
	auto_spec struct job_spec spec = { 0 };
	make_spec(language, fresh->settings, &spec);
	auto_result struct job_result result = { 0 };
	struct trial trial = { { *fresh, &spec, &result }, PROOF_PASSED };
	job_sandbox_plan(&trial.sandbox);
	int64_t slow_ms =
		clock_ms() + MIN(SLOW_FAILURE_MS, fresh->settings->docker_call_timeout_ms);
	enum sandbox_status status = run_steps(&trial);
	struct sandbox_connection *connection = &trial.sandbox.connection;
	if (status == SANDBOX_CLOSED || status == SANDBOX_SILENT) {
		enum sandbox_status measured = sandbox_measure_ended(connection);
		status = measured == SANDBOX_OK
				 ? sandbox_error(connection, SANDBOX_FAILED, "it ended too soon")
				 : measured;
	}
	if (status == SANDBOX_FAILED || status == SANDBOX_BROKEN) {
		bool slow = status == SANDBOX_FAILED && clock_ms() >= slow_ms;
		trial.outcome =
			slow || connection->usage.oom_kills ? PROOF_UNDECIDED : PROOF_FAILED;
		error_prefix(fresh->err, "its sandbox does not work");
		status = SANDBOX_OK;
	}
	sandbox_kill(connection);
	sandbox_disconnect(connection);
	buf_free(&trial.sandbox.snapshot);
	*outcome = status == SANDBOX_OK ? trial.outcome : PROOF_UNDECIDED;
	return status;
}

/* A proof's output, progress and CPU time are no job's, so only `tick` is passed on. */
struct proof_hooks {
	struct job_hooks own;
	const struct job_hooks *callers;
};

static void copy_wake_ups(struct proof_hooks *hooks)
{
	hooks->own.tick_ms = hooks->callers->tick_ms;
	memcpy(hooks->own.wake_fds, hooks->callers->wake_fds, sizeof(hooks->own.wake_fds));
}

static enum job_decision pass_on_tick(void *context)
{
	struct proof_hooks *hooks = context;
	enum job_decision decision = hooks->callers->tick(hooks->callers->context);
	copy_wake_ups(hooks);
	return decision;
}

static void report(const struct sandbox_connection *connection, enum proof_outcome outcome)
{
	struct launcher_request request = { LAUNCHER_END_PROOF, .proof_outcome = outcome };
	if (outcome == PROOF_FAILED)
		LAUNCHER_COPY_TEXT(request.failure, connection->err->message);
	launcher_send(connection->launcher, &request, NULL);
}

enum sandbox_status proof_run(const struct sandbox_connection *fresh, enum proof_occasion occasion)
{
	struct proof_hooks hooks = { { &hooks, fresh->hooks->tick ? pass_on_tick : NULL },
				     fresh->hooks };
	copy_wake_ups(&hooks);
	struct sandbox_connection connection = *fresh;
	connection.hooks = &hooks.own;
	struct launcher_request begin = { LAUNCHER_BEGIN_PROOF,
					  .only_if_room = occasion == PROOF_IN_BACKGROUND };
	if (launcher_send(connection.launcher, &begin, connection.err) < 0)
		return SANDBOX_AWAY;

	enum proof_outcome outcome;
	int64_t began_ms = clock_ms();
	enum sandbox_status status = try_once(&connection, &outcome);
	/*
	 * One sandbox may fail by mishap, so it takes two. The second has its memory already, so
	 * its time is also free of the wait for that.
	 */
	bool waited = outcome == PROOF_UNDECIDED && clock_ms() - began_ms >= SLOW_FAILURE_MS;
	if (status == SANDBOX_OK && (outcome == PROOF_FAILED || waited) &&
	    occasion != PROOF_WHILE_WITHDRAWN)
		status = try_once(&connection, &outcome);
	report(&connection, outcome);
	if (status != SANDBOX_OK || outcome == PROOF_PASSED)
		return status;
	bool failed = outcome == PROOF_FAILED;
	error_prefix(connection.err, "the proof of %s %s", connection.language->id,
		     failed ? "failed" : "did not finish");
	return failed ? SANDBOX_AWAY : SANDBOX_FAILED;
}
