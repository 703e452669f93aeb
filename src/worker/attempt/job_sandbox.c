#include "worker/attempt/job_sandbox.h"

#include <sys/param.h>

#include "base/amount.h"
#include "base/clock.h"
#include "job/features.h"
#include "job/program/program_commands.h"
#include "judge/step.h"
#include "protocol/step_command.h"
#include "protocol/waiting_runtime.h"
#include "worker/attempt/compile_key.h"
#include "worker/sandbox/step_input.h"
#include "worker/sandbox/work_folder.h"

/*
 * While another slot compiles the same checker: how often to look whether it has finished, and how
 * long to wait past the compiler's time limit.
 */
#define CACHE_POLL_MS 10
#define CACHE_WAIT_SLACK_MS 10000
/* Caching this much for each millisecond that the compiler took adds little to its time. */
#define CHEAP_BYTES_PER_MS (4 * KIB)

static struct limits compile_limits(const struct job_sandbox *sandbox)
{
	return program_compile_limits(sandbox->spec, sandbox->connection.language,
				      sandbox->connection.settings);
}

void job_sandbox_plan(struct job_sandbox *sandbox)
{
	const struct job_spec *spec = sandbox->spec;
	struct sandbox_connection *connection = &sandbox->connection;
	const struct language *language = connection->language;
	sandbox->runs_again = spec->tests.count > 1;
	/* The job's own compile command may leave the program anywhere that it can write. */
	connection->keep_tmp = language->keep_tmp || spec->compile_command;
	connection->wants_direct |= strv_contains(&spec->features, FEATURE_BLOBS);
	connection->interactive = spec->stdin_open;
	connection->wants_direct |= spec->stdin_open;
	connection->job_memory_mb = spec_largest_memory_mb(spec);
	if (*program_compile_command(spec, language))
		connection->job_memory_mb =
			MAX(connection->job_memory_mb, compile_limits(sandbox).memory_mb);
}

/* What the sandbox holds beside the program, which must not come out of the program's limit. */
static struct sandbox_limits for_run(const struct job_sandbox *sandbox, const struct limits *limits)
{
	const struct job_spec *spec = sandbox->spec;
	uint64_t run_bytes = spec->tests.count ? 0 : step_input_held_bytes(spec->input);
	for (size_t i = 0; i < spec->tests.count; i++) {
		const struct spec_test *test = &spec->tests.items[i];
		run_bytes = MAX(run_bytes, step_input_held_bytes(test->input));
	}
	bool with_snapshot = sandbox->runs_again || sandbox->has_snapshot;
	uint64_t held_bytes = sandbox->folder_bytes * (with_snapshot ? 2 : 1) + run_bytes +
			      work_folder_test_bytes(spec);
	return (struct sandbox_limits){ limits->memory_mb, held_bytes, limits->processes };
}

/* Under a CPU limit, a new sandbox's start must not be charged to the program. */
static enum sandbox_status acquire(struct job_sandbox *sandbox, struct sandbox_limits limits)
{
	enum sandbox_status status = sandbox_acquire(&sandbox->connection, limits);
	return status == SANDBOX_OK && spec_has_cpu_limit(sandbox->spec)
		       ? sandbox_await_start(&sandbox->connection)
		       : status;
}

/* `limits` is NULL for the compiler's. The sources are left in `frames` for send_sources(). */
static enum sandbox_status acquire_for_sources(struct job_sandbox *sandbox,
					       const struct limits *limits, struct buf *frames)
{
	struct sandbox_connection *connection = &sandbox->connection;
	if (work_folder_pack(sandbox->spec, connection->language, frames, &sandbox->folder_bytes,
			     connection->err) < 0)
		return SANDBOX_BROKEN;
	struct sandbox_limits for_compiler = { compile_limits(sandbox).memory_mb,
					       sandbox->folder_bytes };
	return acquire(sandbox, limits ? for_run(sandbox, limits) : for_compiler);
}

static enum sandbox_status send_sources(struct job_sandbox *sandbox, struct buf *frames)
{
	sandbox->connection.out = *frames;
	*frames = (struct buf){ 0 };
	return work_folder_send(&sandbox->connection, sandbox->spec, &sandbox->spec->files);
}

static enum sandbox_status prepare_from_sources(struct job_sandbox *sandbox,
						const struct limits *limits)
{
	auto_buf struct buf frames = { 0 };
	enum sandbox_status status = acquire_for_sources(sandbox, limits, &frames);
	if (status == SANDBOX_OK)
		status = send_sources(sandbox, &frames);
	if (status != SANDBOX_OK || !sandbox->runs_again)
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
	/*
	 * Ask through a copy, so that the job's error is kept. Marking it as cancelled makes the
	 * call short, and free of ticks.
	 */
	struct error ignored;
	struct sandbox_connection last_call = *connection;
	last_call.err = &ignored;
	last_call.cancelled = true;
	sandbox_measure_cpu(&last_call);
	return (int64_t)less(last_call.usage.cpu_ns, before_ns);
}

void job_sandbox_count_cpu(struct job_sandbox *sandbox, uint64_t before_ns,
			   enum sandbox_status status, const struct run_result *run,
			   const struct step_report *report)
{
	struct sandbox_connection *connection = &sandbox->connection;
	if (!connection->hooks->cpu)
		return;
	bool interrupted =
		status != SANDBOX_OK && status != SANDBOX_CANCELLED && report->observed_ns > 0;
	int64_t counted_ns = interrupted ? interrupted_cpu_ns(connection, before_ns) : 0;
	sandbox->cpu_ns += MAX(run->cpu_ns, counted_ns);
	connection->earlier_cpu_ns = sandbox->cpu_ns;
	if (sandbox->partner) {
		connection->earlier_cpu_ns += sandbox->partner->cpu_ns;
		sandbox->partner->connection.earlier_cpu_ns = connection->earlier_cpu_ns;
	}
	connection->hooks->cpu(connection->hooks->context, connection->earlier_cpu_ns);
}

enum sandbox_status job_sandbox_run(struct job_sandbox *sandbox, const struct step *step,
				    struct run_result *run, struct step_report *report)
{
	struct sandbox_connection *connection = &sandbox->connection;
	if (connection->runtime_waits)
		waiting_runtime_add_wake(&connection->out, sandbox->spec, sandbox->first_test,
					 connection->language);
	uint64_t before_ns = connection->usage.cpu_ns;
	enum sandbox_status status = step_run(connection, step, run, report);
	job_sandbox_count_cpu(sandbox, before_ns, status, run, report);
	return status;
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

/*
 * A job with live input may run for minutes, so the launcher must not keep the compiler's memory
 * for it. This takes effect with the next limits that are sent.
 */
static void give_up_compilers_memory(struct sandbox_connection *connection,
				     const struct limits *limits)
{
	if (connection->interactive)
		connection->job_memory_mb = limits->memory_mb;
}

/* If the present sandbox cannot take the limits, the files move to a new one. */
static enum sandbox_status change_limits(struct job_sandbox *sandbox, const struct limits *limits)
{
	struct sandbox_connection *connection = &sandbox->connection;
	struct sandbox_limits wanted = for_run(sandbox, limits);
	give_up_compilers_memory(connection, limits);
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

/* One compilation's dealings with the cache. */
struct cache_use {
	struct digest key;
	struct cache_fill fill;
	struct compilation compilation;
};

/*
 * A hit sets `has_snapshot`. A checker waits for a slot that is compiling the same. A program does
 * not, since it may well fail to compile, and then each would have waited for nothing.
 */
static enum sandbox_status look_in_cache(struct job_sandbox *sandbox, const struct step *step,
					 struct cache_use *use)
{
	struct sandbox_connection *connection = &sandbox->connection;
	use->key = compile_key(connection, sandbox->spec, step);
	int64_t deadline_ms = connection->role == ROLE_CHECKER
				      ? clock_ms() + step->limits.wall_ms + CACHE_WAIT_SLACK_MS
				      : 0;
	int r;
	while ((r = compile_cache_load(sandbox->cache, &use->key, &use->fill, &use->compilation)) ==
		       -EAGAIN &&
	       clock_ms() < deadline_ms) {
		struct frame frame;
		enum sandbox_status status =
			sandbox_next_frame(connection, clock_ms() + CACHE_POLL_MS, &frame);
		if (status == SANDBOX_OK)
			return sandbox_broke_protocol(connection, "a frame that was not asked for");
		if (status != SANDBOX_SILENT)
			return status;
	}
	sandbox->has_snapshot = r == 0;
	++*(r == 0 ? &sandbox->cache->counts->hits : &sandbox->cache->counts->misses);
	return SANDBOX_OK;
}

/* Most programs are compiled once, so one that is slow to copy is kept only when it comes again. */
static bool is_worth_keeping(const struct job_sandbox *sandbox, const struct cache_use *use)
{
	const struct sandbox_connection *connection = &sandbox->connection;
	/* The supervisor makes its copy under the compiler's memory limit. */
	if (!sandbox->runs_again &&
	    sandbox->folder_bytes > (uint64_t)connection->limits.memory_mb * MIB / 2)
		return false;
	uint64_t cheap_bytes =
		(uint64_t)(use->compilation.run->wall_ns / NS_PER_MS + 1) * CHEAP_BYTES_PER_MS;
	return connection->role == ROLE_CHECKER ||
	       sandbox->folder_bytes <= MAX(cheap_bytes, MIB / 4) ||
	       compile_cache_seen_before(sandbox->cache, &use->key);
}

/* Call it before anything but the compiler has run in the sandbox. */
static enum sandbox_status add_to_cache(struct job_sandbox *sandbox, struct cache_use *use)
{
	if (!use->fill.cache || !is_worth_keeping(sandbox, use))
		return SANDBOX_OK;
	enum sandbox_status status = keep_snapshot(sandbox);
	/* In place of a folder that it cannot copy, the supervisor sends why. */
	if (status == SANDBOX_OK && buf_text(&sandbox->snapshot)[0] != FRAME_FAULT)
		compile_cache_store(sandbox->cache, &use->key, &use->fill, &use->compilation);
	return status;
}

/* For a sandbox that was taken for the compiler, and is still empty. */
static enum sandbox_status fill_from_snapshot(struct job_sandbox *sandbox,
					      const struct limits *limits)
{
	give_up_compilers_memory(&sandbox->connection, limits);
	enum sandbox_status status = sandbox_dismiss_runtime(&sandbox->connection);
	if (status == SANDBOX_OK)
		status = sandbox_set_limits(&sandbox->connection, for_run(sandbox, limits));
	if (status == SANDBOX_OK)
		work_folder_import(&sandbox->connection, buf_slice(&sandbox->snapshot));
	return status == SANDBOX_FAILED ? prepare_from_snapshot(sandbox, limits) : status;
}

static enum sandbox_status run_compiler(struct job_sandbox *sandbox, const struct step *step,
					struct run_result *run)
{
	struct sandbox_connection *connection = &sandbox->connection;
	struct step_report report;
	enum sandbox_status status = job_sandbox_run(sandbox, step, run, &report);
	if (status != SANDBOX_OK)
		return status;
	judge_step(run, &report, &step->limits);
	if (run->verdict == VERDICT_OK && sandbox->spec->steps.compile_stderr_fails &&
	    run->stderr_bytes.len)
		run->verdict = VERDICT_RUNTIME_ERROR;
	if (run->verdict != VERDICT_OK && run == &sandbox->result->compile) {
		judge_failed_compilation(sandbox->result, &step->limits);
		return SANDBOX_OK;
	}
	if (run->verdict != VERDICT_OK || !connection->alive)
		return sandbox_error(connection, SANDBOX_FAILED,
				     "the compiled program was lost with its sandbox");
	work_folder_remove(connection, &sandbox->spec->compile_only);
	return work_folder_seal(connection, sandbox->runs_again, &sandbox->folder_bytes);
}

/* The result shows the first compilation. Another follows only the rare loss of a sandbox. */
static enum sandbox_status prepare_by_compiling(struct job_sandbox *sandbox,
						const struct limits *run_limits)
{
	struct sandbox_connection *connection = &sandbox->connection;
	struct job_result *result = sandbox->result;
	auto_buf struct buf frames = { 0 };
	enum sandbox_status status = acquire_for_sources(sandbox, NULL, &frames);
	if (status != SANDBOX_OK)
		return status;
	bool first = !result->compiled;
	if (first && connection->role == ROLE_PROGRAM && connection->hooks->status)
		connection->hooks->status(connection->hooks->context, "compiling");
	result->compiled = true;

	struct limits limits = compile_limits(sandbox);
	auto_step_command struct step_command command =
		step_command_compile(sandbox->spec, connection->language, &limits);
	struct step step = { command.line.command, &command.line.args, &command.env,
			     .limits = limits,
			     .output.keeps_order = sandbox->spec->steps.keeps_stream_order };
	CLEANUP(run_result_free) struct run_result repeat = { 0 };
	struct run_result *run = first ? &result->compile : &repeat;
	struct cache_use use = { .compilation = { run, &sandbox->snapshot,
						  &sandbox->folder_bytes } };
	if (sandbox->cache)
		status = look_in_cache(sandbox, &step, &use);
	if (sandbox->has_snapshot) {
		result->compile_cached |= first;
		return fill_from_snapshot(sandbox, run_limits);
	}
	if (status == SANDBOX_OK)
		status = send_sources(sandbox, &frames);
	if (status == SANDBOX_OK)
		status = run_compiler(sandbox, &step, run);
	bool compiled = status == SANDBOX_OK && run->verdict == VERDICT_OK;
	if (compiled)
		status = add_to_cache(sandbox, &use);
	cache_fill_close(&use.fill);
	return compiled && status == SANDBOX_OK ? change_limits(sandbox, run_limits) : status;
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
	return prepare_by_compiling(sandbox, limits);
}
