#include "worker/sandbox/step.h"

#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "base/amount.h"
#include "base/clock.h"

/* How long after the wall limit the supervisor's report may come, before we kill from outside. */
#define GRACE_MS 2000
/* The least time between two readings of the CPU count. */
#define CPU_CHECK_MS 3
/* Where an OOM takes the cgroup with it, its count is read this often, for this long. */
#define EARLY_CPU_CHECK_MS 10
#define EARLY_MS 100
/* How often a long step's CPU time is reported, in case this process dies before the step ends. */
#define CPU_REPORT_MS 1000
/* A report of more memory than this above the limit cannot be true. */
#define MAX_EXCESS_BYTES (256 * MIB)
/* Of two joined steps, the other gets its turn after this many frames. */
#define FRAMES_PER_POLL 64
/* More frames than a joined step's supervisor can have under way when it is overdue. */
#define MAX_LATE_FRAMES 100000

static size_t max_kept_bytes(const struct sandbox_connection *sandbox, const struct step *step)
{
	size_t most = (size_t)sandbox->settings->max_output_bytes;
	return step->output.max_kept_bytes ? MIN(step->output.max_kept_bytes, most) : most;
}

static void send_step(struct sandbox_connection *sandbox, const struct step *step, int64_t spent_ms)
{
	const struct limits *limits = &step->limits;
	struct frame_options options = {
		.flags = (step->merge_stderr ? OPTION_MERGE_STDERR : 0) |
			 (step->fully_buffered ? OPTION_FLUSH : 0) |
			 (step->limits_each_stream ? OPTION_LIMIT_EACH_STREAM : 0) |
			 (sandbox->pinned ? OPTION_PINNED : 0),
		.max_stdout_bytes = step->output.max_compared_bytes,
		.output_limit_bytes = (uint64_t)limits->output_bytes,
		.cpu_limit_ns = (uint64_t)(limits->cpu_ms * NS_PER_MS),
		.file_bytes = (uint64_t)limits->file_bytes,
		.address_space_bytes = (uint64_t)limits->address_space_mb * MIB,
	};
	struct frame_run run = {
		.wall_ms = (uint64_t)MAX(limits->wall_ms - spent_ms, 0),
		.max_output_bytes = max_kept_bytes(sandbox, step),
		.stack_bytes = (uint64_t)limits->stack_mb * MIB,
		.open_files = SANDBOX_OPEN_FILES,
		.nproc = limits->processes ? MIN(sandbox->nproc, (uint64_t)limits->processes)
					   : sandbox->nproc,
		.command = slice_of(step->command),
		.args = step->args ? *step->args : (struct strv){ 0 },
		.env = step->env ? *step->env : (struct strv){ 0 },
	};
	if (step->terminal.rows)
		frame_add_number(&sandbox->out, FRAME_TERMINAL,
				 (uint64_t)step->terminal.rows << 16 |
					 (uint16_t)step->terminal.columns);
	frame_add_options(&sandbox->out, &options);
	frame_add_run(&sandbox->out, FRAME_RUN, &run);
}

static int64_t quota_cores(const struct settings *settings)
{
	return howmany(settings->docker_cpu_quota, settings->docker_cpu_period);
}

/*
 * The soonest that a program could use up so much CPU time. Within one period it can use every
 * core.
 */
static int64_t soonest_ms(const struct settings *settings, int64_t cpu_ms)
{
	static long host_cores;
	if (!host_cores)
		host_cores = MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
	int64_t by_quota_ms =
		(cpu_ms - 2 * settings->docker_cpu_quota / 1000) / quota_cores(settings);
	return MAX(CPU_CHECK_MS, MAX(cpu_ms / host_cores, by_quota_ms));
}

/* `left_ms` of the CPU limit was unused at `known_ms`. */
static void plan_cpu_check(struct step_progress *progress, int64_t known_ms, int64_t left_ms)
{
	const struct sandbox_connection *sandbox = progress->sandbox;
	int64_t next_ms = progress->step->limits.cpu_ms
				  ? known_ms + soonest_ms(sandbox->settings, left_ms)
				  : INT64_MAX;
	/* Later on, the launcher's own readings are frequent enough. */
	if (sandbox->oom_is_fatal && known_ms < progress->started_ns / NS_PER_MS + EARLY_MS)
		next_ms = MIN(next_ms, known_ms + EARLY_CPU_CHECK_MS);
	if (sandbox->hooks->cpu && sandbox->usage.counted && !progress->step->live_input)
		next_ms = MIN(next_ms, known_ms + CPU_REPORT_MS);
	progress->next_cpu_check_ms = next_ms;
}

/*
 * Only the cgroup sees the CPU time of every process, and only the launcher can read it. Once the
 * count is past the limit it goes to the supervisor, which takes off its own share and stops the
 * program. The sandbox then lives on for the next test.
 */
static enum sandbox_status check_cpu(struct step_progress *progress)
{
	struct sandbox_connection *sandbox = progress->sandbox;
	enum sandbox_status status = sandbox_measure_cpu(sandbox);
	uint64_t counted_ns = less(sandbox->usage.cpu_ns, progress->measured.before.cpu_ns);
	int64_t left_ms = progress->step->limits.cpu_ms - (int64_t)counted_ns / NS_PER_MS;
	if (progress->step->limits.cpu_ms && left_ms <= 0)
		frame_add_number(&sandbox->out, FRAME_CPU_COUNT, counted_ns);
	if (sandbox->hooks->cpu)
		sandbox->hooks->cpu(sandbox->hooks->context,
				    sandbox->earlier_cpu_ns + (int64_t)counted_ns);
	plan_cpu_check(progress, clock_ms(), left_ms);
	return status;
}

static void note_start(struct step_progress *progress)
{
	const struct limits *limits = &progress->step->limits;
	progress->started_ns = clock_ns();
	progress->sandbox->resetting = false;
	progress->deadline_ms = clock_ms() + limits->wall_ms + GRACE_MS;
	/* The program has been running for a moment already. */
	plan_cpu_check(progress, progress->sent_ns / NS_PER_MS,
		       limits->cpu_ms - progress->head_start.cpu_ns / NS_PER_MS);
}

static bool is_about_joined_streams(int type)
{
	return type == FRAME_STDOUT || type == FRAME_INPUT_TAKEN || type == FRAME_STDOUT_CLOSED ||
	       type == FRAME_ENDED;
}

/* A joined stdout has no cap, so it is the clock that ends it. */
static enum sandbox_status take_joined(struct step_progress *progress, const struct frame *frame)
{
	if (clock_ms() > progress->deadline_ms && ++progress->late_frames > MAX_LATE_FRAMES)
		return sandbox_broke_protocol(progress->sandbox, "output past the time limit");
	return progress->take_joined_frame(progress, frame);
}

static enum sandbox_status take_waiting(struct step_progress *progress, const struct frame *frame)
{
	const struct job_hooks *hooks = progress->sandbox->hooks;
	uint64_t waits;
	if (frame_parse_number(frame->payload, &waits) < 0 ||
	    ++progress->waiting_frames > FRAME_MAX_WAITING_COUNT)
		return sandbox_broke_protocol(progress->sandbox, "too much about its terminal");
	if (hooks->status)
		hooks->status(hooks->context, waits ? "waiting" : "running");
	return SANDBOX_OK;
}

/* Every frame brings the step nearer to its end or to a cap, so a sandbox cannot send for ever. */
static enum sandbox_status take_frame(struct step_progress *progress, const struct frame *frame)
{
	struct measurements *measured = &progress->measured;
	bool started = progress->started_ns;
	uint64_t taken_bytes;
	if (started && progress->take_joined_frame && is_about_joined_streams(frame->type))
		return take_joined(progress, frame);
	if (started && frame->type == FRAME_INPUT_TAKEN &&
	    frame_parse_number(frame->payload, &taken_bytes) == 0)
		return step_input_continue(&progress->input, taken_bytes);
	if (started && frame->type == FRAME_WAITING && progress->step->terminal.rows)
		return take_waiting(progress, frame);
	if (!started && frame->type == FRAME_STARTED) {
		note_start(progress);
	} else if (started && (frame->type == FRAME_STDOUT || frame->type == FRAME_STDERR)) {
		if (!frame->payload.len ||
		    !step_output_add(&progress->output, frame->type == FRAME_STDERR,
				     frame->payload))
			return sandbox_broke_protocol(progress->sandbox,
						      "output that is empty or past the cap");
	} else if (started && frame->type == FRAME_USAGE && !progress->has_usage &&
		   frame_parse_usage(frame->payload, &measured->usage) == 0) {
		progress->has_usage = true;
	} else if (started && frame->type == FRAME_EXIT &&
		   frame_parse_exit(frame->payload, &measured->ending) == 0) {
		measured->reported = true;
	} else {
		return sandbox_broke_protocol(progress->sandbox,
					      "a frame that is malformed or out of place");
	}
	return SANDBOX_OK;
}

/* Does what is due, and sets `until_ms` to when more will be. */
static enum sandbox_status attend(struct step_progress *progress, int64_t *until_ms)
{
	enum sandbox_status status =
		clock_ms() >= progress->next_cpu_check_ms ? check_cpu(progress) : SANDBOX_OK;
	if (status != SANDBOX_OK)
		return status;
	int64_t publication_ms = step_output_publish(&progress->output);
	*until_ms = MIN(progress->deadline_ms, MIN(publication_ms, progress->next_cpu_check_ms));
	return SANDBOX_OK;
}

static enum sandbox_status follow(struct step_progress *progress)
{
	enum sandbox_status status = SANDBOX_OK;
	int64_t until_ms;
	while (status == SANDBOX_OK && !progress->measured.reported &&
	       (status = attend(progress, &until_ms)) == SANDBOX_OK) {
		struct frame frame;
		status = sandbox_next_frame(progress->sandbox, until_ms, &frame);
		if (status == SANDBOX_OK)
			status = take_frame(progress, &frame);
		else if (status == SANDBOX_SILENT && until_ms < progress->deadline_ms)
			status = SANDBOX_OK;
	}
	return status;
}

enum sandbox_status step_poll(struct step_progress *progress, int64_t *wake_ms)
{
	if (progress->sandbox->spent)
		return SANDBOX_CLOSED;
	for (int i = 0; i < FRAMES_PER_POLL && !progress->measured.reported; i++) {
		int64_t until_ms;
		enum sandbox_status status = attend(progress, &until_ms);
		if (status != SANDBOX_OK)
			return status;
		struct frame frame;
		status = sandbox_next_frame(progress->sandbox, 0, &frame);
		if (status == SANDBOX_SILENT && clock_ms() < progress->deadline_ms) {
			*wake_ms = MIN(*wake_ms, until_ms);
			return SANDBOX_OK;
		}
		if (status != SANDBOX_OK || (status = take_frame(progress, &frame)) != SANDBOX_OK)
			return status;
	}
	*wake_ms = 0;
	return SANDBOX_OK;
}

/* By the launcher's latest reading. */
static bool was_oom_killed(const struct step_progress *progress)
{
	struct measurements measured = progress->measured;
	measured.after = progress->sandbox->usage;
	return figures_show_oom_kill(&measured);
}

/* The sandbox has closed without a report, or is overdue with it. Is that the program's doing? */
static enum sandbox_status investigate(struct step_progress *progress, bool overdue)
{
	struct sandbox_connection *sandbox = progress->sandbox;
	if (overdue)
		sandbox_kill(sandbox);
	enum sandbox_status status = sandbox_measure_ended(sandbox);
	if (status != SANDBOX_OK)
		return status;
	if (overdue && progress->started_ns) {
		/* If the Docker daemon caused the delay, the report is still on its way. */
		progress->deadline_ms = clock_ms() + GRACE_MS;
		progress->next_cpu_check_ms = INT64_MAX;
		status = follow(progress);
		if (status != SANDBOX_CLOSED && status != SANDBOX_SILENT)
			return status;
		progress->measured.ending.flags = EXIT_TIMED_OUT;
		return SANDBOX_OK;
	}
	if (was_oom_killed(progress) || (sandbox->usage.crashed && progress->started_ns))
		return SANDBOX_OK;
	return sandbox_error(sandbox, SANDBOX_FAILED, "the sandbox %s",
			     overdue ? "did not start the program"
				     : "ended before the program did");
}

/* Only the supervisor knows how much memory the program has used, so it gets a moment to report. */
static void stop_cancelled(struct step_progress *progress)
{
	struct sandbox_connection *sandbox = progress->sandbox;
	if (progress->started_ns) {
		frame_add(&sandbox->out, FRAME_STOP, SLICE(""));
		progress->deadline_ms = clock_ms() + GRACE_MS;
		progress->next_cpu_check_ms = INT64_MAX;
		follow(progress);
		progress->ended_ns = clock_ns();
	}
	sandbox_measure(sandbox);
	sandbox_kill(sandbox);
}

static enum step_outcome outcome_of(const struct step_progress *progress,
				    enum sandbox_status status)
{
	uint64_t flags = progress->measured.ending.flags;
	if (status != SANDBOX_OK)
		return STEP_INTERRUPTED;
	if (was_oom_killed(progress))
		return progress->started_ns ? STEP_OUT_OF_MEMORY : STEP_NOT_STARTED;
	if (flags & EXIT_OUT_OF_OUTPUT)
		return STEP_OUT_OF_OUTPUT;
	if (flags & EXIT_OUT_OF_CPU)
		return STEP_OUT_OF_CPU;
	if (flags & EXIT_TIMED_OUT)
		return STEP_OUT_OF_TIME;
	return progress->measured.reported ? STEP_ENDED : STEP_CRASHED_SANDBOX;
}

/* Each figure is bounded by what was possible, as seen from outside. */
static void write_figures(struct step_progress *progress, struct run_result *run,
			  struct step_report *report)
{
	const struct settings *settings = progress->sandbox->settings;
	const struct limits *limits = &progress->step->limits;
	struct measurements *measured = &progress->measured;
	const struct frame_exit *ending = &measured->ending;
	measured->after = progress->sandbox->usage;
	report->observed_ns = progress->started_ns ? progress->ended_ns - progress->started_ns : 0;
	report->stdout_cut = ending->flags & EXIT_STDOUT_CUT;

	run->signal = measured->reported ? (int)ending->signal : SIGKILL;
	run->exit_code = run->signal ? 128 + run->signal : (int)ending->code;
	uint64_t elapsed_ns = (uint64_t)(progress->ended_ns - progress->sent_ns);
	run->wall_ns = measured->reported ? (int64_t)MIN(ending->wall_ns, elapsed_ns)
					  : report->observed_ns;
	run->wall_ns += progress->head_start.wall_ns;
	uint64_t possible_cpu_ns = elapsed_ns * (uint64_t)quota_cores(settings) +
				   2 * (uint64_t)settings->docker_cpu_quota * 1000 +
				   (uint64_t)progress->head_start.cpu_ns;
	uint64_t cpu_ns = figures_cpu_ns(measured, limits->cpu_ms);
	run->cpu_ns = (int64_t)MIN(cpu_ns, possible_cpu_ns);
	uint64_t memory_bytes = figures_memory_bytes(measured);
	run->memory_bytes =
		(int64_t)MIN(memory_bytes, (uint64_t)limits->memory_mb * MIB + MAX_EXCESS_BYTES);
}

enum sandbox_status step_prepare(struct step_progress *progress, struct sandbox_connection *sandbox,
				 const struct step *step, struct run_result *run)
{
	*progress = (struct step_progress){
		.sandbox = sandbox,
		.step = step,
		.output = { &step->output, sandbox->hooks, run, max_kept_bytes(sandbox, step) },
		.next_cpu_check_ms = INT64_MAX,
	};
	if (step->limits.cpu_ms && !sandbox->usage.counted)
		return sandbox_error(sandbox, SANDBOX_FAILED,
				     "a CPU limit cannot be applied: the worker cannot read its "
				     "containers' cgroups");
	enum sandbox_status status =
		step_input_begin(&progress->input, sandbox, &step->input, step->live_input);
	/* Otherwise the program would be charged for the handling of its files and its input. */
	if (status == SANDBOX_OK && step->limits.cpu_ms && sandbox->lacks_cpu_clock)
		status = sandbox_await_idle(sandbox);
	/* Why a sandbox has closed is found out by step_finish(). */
	if (status == SANDBOX_OK || status == SANDBOX_CLOSED)
		return SANDBOX_OK;
	return step_input_end(&progress->input, status);
}

void step_start(struct step_progress *progress)
{
	struct sandbox_connection *sandbox = progress->sandbox;
	if (sandbox->runtime_waits)
		progress->head_start = sandbox->head_start;
	sandbox->runtime_waits = false;
	send_step(sandbox, progress->step, progress->head_start.wall_ns / NS_PER_MS);
	step_input_start(&progress->input);
	progress->measured.before = sandbox->usage;
	progress->measured.before.cpu_ns =
		less(sandbox->usage.cpu_ns, (uint64_t)progress->head_start.cpu_ns);
	progress->sent_ns = clock_ns();
	progress->deadline_ms = sandbox_deadline_ms(sandbox, 0);
}

static enum sandbox_status conclude(struct step_progress *progress, enum sandbox_status status,
				    struct step_report *report)
{
	struct sandbox_connection *sandbox = progress->sandbox;
	const struct step *step = progress->step;
	struct run_result *run = progress->output.run;
	if (sandbox->spent) {
		report->outcome = STEP_NOT_STARTED;
		return SANDBOX_OK;
	}
	progress->ended_ns = clock_ns();
	if (status == SANDBOX_OK) {
		status = sandbox_measure(sandbox);
	} else if (status == SANDBOX_CLOSED || status == SANDBOX_SILENT) {
		status = investigate(progress, status == SANDBOX_SILENT);
	} else if (status == SANDBOX_CANCELLED) {
		stop_cancelled(progress);
	}
	uint64_t flags = progress->measured.ending.flags;
	report->outcome = outcome_of(progress, status);
	run->stderr_passed_limit =
		report->outcome == STEP_OUT_OF_OUTPUT && (flags & EXIT_OUT_OF_STDERR);
	write_figures(progress, run, report);
	step_output_end(&progress->output, flags & EXIT_STDOUT_CUT, flags & EXIT_STDERR_CUT);
	bool past_wall_limit =
		report->outcome == STEP_OUT_OF_TIME ||
		(report->outcome == STEP_ENDED && run->wall_ns > step->limits.wall_ms * NS_PER_MS);
	if (past_wall_limit && (flags & EXIT_STALLED))
		return sandbox_error(sandbox, SANDBOX_FAILED,
				     "the program's output was held up until it timed out");
	if (past_wall_limit && (flags & EXIT_STARVED))
		return sandbox_error(sandbox, SANDBOX_FAILED,
				     "the program's input was held up until it timed out");
	if (status == SANDBOX_OK && progress->output.write_code)
		return sandbox_error(sandbox, SANDBOX_FAILED,
				     "cannot keep the program's output: %s",
				     strerror(-progress->output.write_code));
	if (status == SANDBOX_OK || status == SANDBOX_CANCELLED)
		step_output_publish(&progress->output);
	return status;
}

enum sandbox_status step_finish(struct step_progress *progress, enum sandbox_status status,
				struct step_report *report)
{
	return step_input_end(&progress->input, conclude(progress, status, report));
}

enum sandbox_status step_run(struct sandbox_connection *sandbox, const struct step *step,
			     struct run_result *run, struct step_report *report)
{
	*report = (struct step_report){ STEP_INTERRUPTED };
	struct step_progress progress;
	enum sandbox_status status = step_prepare(&progress, sandbox, step, run);
	if (status != SANDBOX_OK)
		return status;
	step_start(&progress);
	return step_finish(&progress, sandbox->spent ? SANDBOX_CLOSED : follow(&progress), report);
}
