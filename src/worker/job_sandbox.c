#include "worker/job_sandbox.h"

#include <sys/param.h>

#include "job/program_entry.h"
#include "judge/step.h"
#include "worker/step_command.h"
#include "worker/work_folder.h"

void job_sandbox_plan(struct job_sandbox *sandbox)
{
	const struct job_spec *spec = sandbox->spec;
	struct sandbox_connection *connection = &sandbox->connection;
	const struct language *language = connection->language;
	/* The job's own compile command may leave the program anywhere that it can write. */
	connection->keep_tmp = language->keep_tmp || spec->compile_command;
	connection->job_memory_mb = spec_largest_memory_mb(spec);
	if (*program_compile_command(spec, language))
		connection->job_memory_mb =
			MAX(connection->job_memory_mb,
			    limits_compile(language, connection->settings).memory_mb);
}

static bool runs_again(const struct job_sandbox *sandbox)
{
	return sandbox->spec->tests.count > 1;
}

/* What the sandbox holds beside the program, which must not come out of the program's limit. */
static struct sandbox_limits for_run(const struct job_sandbox *sandbox, const struct limits *limits)
{
	const struct job_spec *spec = sandbox->spec;
	uint64_t run_bytes = spec->tests.count ? 0 : spec->input.len;
	for (size_t i = 0; i < spec->tests.count; i++) {
		const struct spec_test *test = &spec->tests.items[i];
		run_bytes = MAX(run_bytes, test->input.len);
	}
	bool with_snapshot = runs_again(sandbox) || sandbox->has_snapshot;
	uint64_t held_bytes = sandbox->folder_bytes * (with_snapshot ? 2 : 1) + run_bytes +
			      work_folder_test_bytes(spec);
	return (struct sandbox_limits){ limits->memory_mb, held_bytes, limits->processes };
}

/*
 * Under a CPU limit, the time that a new sandbox takes to start must not be charged to the program.
 */
static enum sandbox_status acquire(struct job_sandbox *sandbox, struct sandbox_limits limits)
{
	enum sandbox_status status = sandbox_acquire(&sandbox->connection, limits);
	return status == SANDBOX_OK && spec_has_cpu_limit(sandbox->spec)
		       ? sandbox_await_start(&sandbox->connection)
		       : status;
}

/* `limits` is NULL for the compiler's. */
static enum sandbox_status start_from_sources(struct job_sandbox *sandbox,
					      const struct limits *limits)
{
	struct sandbox_connection *connection = &sandbox->connection;
	auto_buf struct buf frames = { 0 };
	if (work_folder_pack(sandbox->spec, connection->language, &frames, &sandbox->folder_bytes,
			     connection->err) < 0)
		return SANDBOX_BROKEN;
	struct sandbox_limits for_compiler = {
		limits_compile(connection->language, connection->settings).memory_mb,
		sandbox->folder_bytes
	};
	enum sandbox_status status =
		acquire(sandbox, limits ? for_run(sandbox, limits) : for_compiler);
	if (status == SANDBOX_OK) {
		connection->out = frames;
		frames = (struct buf){ 0 };
	}
	return status;
}

static enum sandbox_status prepare_from_sources(struct job_sandbox *sandbox,
						const struct limits *limits)
{
	enum sandbox_status status = start_from_sources(sandbox, limits);
	if (status != SANDBOX_OK || !runs_again(sandbox))
		return status;
	return work_folder_seal(&sandbox->connection, true, &sandbox->folder_bytes);
}

static enum sandbox_status prepare_from_snapshot(struct job_sandbox *sandbox,
						 const struct limits *limits)
{
	enum sandbox_status status = acquire(sandbox, for_run(sandbox, limits));
	if (status == SANDBOX_OK)
		work_folder_import(&sandbox->connection, buf_slice(&sandbox->snapshot));
	return status;
}

/* What the launcher has counted since `before_ns`, or 0 if it cannot say. */
static int64_t interrupted_cpu_ns(const struct sandbox_connection *connection, uint64_t before_ns)
{
	/* A copy keeps the job's error. As after a cancellation, the call is short and has no
	 * ticks. */
	struct error ignored;
	struct sandbox_connection last_call = *connection;
	last_call.err = &ignored;
	last_call.cancelled = true;
	sandbox_measure_cpu(&last_call);
	return (int64_t)(last_call.usage.cpu_ns - MIN(last_call.usage.cpu_ns, before_ns));
}

enum sandbox_status job_sandbox_run(struct job_sandbox *sandbox, const struct step *step,
				    struct run_result *run, struct step_report *report)
{
	struct sandbox_connection *connection = &sandbox->connection;
	uint64_t before_ns = connection->usage.cpu_ns;
	enum sandbox_status status = step_run(connection, step, run, report);
	if (!connection->hooks->cpu)
		return status;
	bool interrupted =
		status != SANDBOX_OK && status != SANDBOX_CANCELLED && report->observed_ns > 0;
	int64_t counted_ns = interrupted ? interrupted_cpu_ns(connection, before_ns) : 0;
	connection->earlier_cpu_ns += MAX(run->cpu_ns, counted_ns);
	connection->hooks->cpu(connection->hooks->context, connection->earlier_cpu_ns);
	return status;
}

/* The result shows the first compilation. Another follows only the rare loss of a sandbox. */
static enum sandbox_status compile(struct job_sandbox *sandbox)
{
	struct sandbox_connection *connection = &sandbox->connection;
	struct job_result *result = sandbox->result;
	enum sandbox_status status = start_from_sources(sandbox, NULL);
	if (status != SANDBOX_OK)
		return status;
	bool first = !result->compiled;
	if (first && connection->hooks->status)
		connection->hooks->status(connection->hooks->context, "compiling");
	result->compiled = true;

	struct limits limits = limits_compile(connection->language, connection->settings);
	auto_step_command struct step_command command =
		step_command_compile(sandbox->spec, connection->language, &limits);
	struct step step = { command.line.command, &command.line.args, &command.env,
			     .limits = limits };
	CLEANUP(run_result_free) struct run_result repeat = { 0 };
	struct run_result *run = first ? &result->compile : &repeat;
	struct step_report report;
	status = job_sandbox_run(sandbox, &step, run, &report);
	if (status != SANDBOX_OK)
		return status;
	judge_step(run, &report, &limits);
	if (run->verdict != VERDICT_OK && first) {
		judge_failed_compilation(result, &limits);
		return SANDBOX_OK;
	}
	if (run->verdict != VERDICT_OK || !connection->alive)
		return sandbox_error(connection, SANDBOX_FAILED,
				     "the compiled program was lost with its sandbox");
	work_folder_remove(connection, &sandbox->spec->compile_only);
	return work_folder_seal(connection, runs_again(sandbox), &sandbox->folder_bytes);
}

static enum sandbox_status keep_snapshot(struct job_sandbox *sandbox)
{
	enum sandbox_status status =
		sandbox->has_snapshot
			? SANDBOX_OK
			: work_folder_export(&sandbox->connection, &sandbox->snapshot);
	sandbox->has_snapshot = status == SANDBOX_OK;
	return status;
}

/* If the present sandbox cannot take the limits, the files move to a new one. */
static enum sandbox_status change_limits(struct job_sandbox *sandbox, const struct limits *limits)
{
	struct sandbox_connection *connection = &sandbox->connection;
	struct sandbox_limits wanted = for_run(sandbox, limits);
	/*
	 * Under gVisor an OOM kills the whole sandbox, and lowering the limit can cause one. So
	 * keep a copy of the compiled files for the next sandbox.
	 */
	enum sandbox_status status = connection->oom_is_fatal ? keep_snapshot(sandbox) : SANDBOX_OK;
	if (status != SANDBOX_OK)
		return status;
	status = sandbox_set_limits(connection, wanted);
	if (status != SANDBOX_FAILED)
		return status;
	status = keep_snapshot(sandbox);
	return status == SANDBOX_OK ? prepare_from_snapshot(sandbox, limits) : status;
}

static enum sandbox_status prepare_again(struct job_sandbox *sandbox, const struct limits *limits)
{
	struct sandbox_connection *connection = &sandbox->connection;
	work_folder_reset(connection);
	if (connection->limits.memory_mb == limits->memory_mb &&
	    connection->limits.processes == limits->processes)
		return SANDBOX_OK;
	/* Wait for the reset, since what the last test left may not fit under a lower limit. */
	enum sandbox_status status = work_folder_seal(connection, false, &sandbox->folder_bytes);
	return status == SANDBOX_OK ? change_limits(sandbox, limits) : status;
}

enum sandbox_status job_sandbox_prepare(struct job_sandbox *sandbox, const struct limits *limits)
{
	if (sandbox->connection.alive) {
		enum sandbox_status status = prepare_again(sandbox, limits);
		if (!sandbox->connection.spent)
			return status;
	}
	if (sandbox->has_snapshot)
		return prepare_from_snapshot(sandbox, limits);
	if (!*program_compile_command(sandbox->spec, sandbox->connection.language))
		return prepare_from_sources(sandbox, limits);
	enum sandbox_status status = compile(sandbox);
	if (status != SANDBOX_OK || sandbox->result->run.verdict == VERDICT_COMPILE_ERROR)
		return status;
	return change_limits(sandbox, limits);
}
