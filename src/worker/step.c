#include "worker/step.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/utf8.h"

/* How long after the wall limit the supervisor's report may come, before we kill from outside. */
#define GRACE_MS 2000
#define LIVE_BATCH_MS 50
/* CPU time that the cgroup may count beyond twice the report: the supervisor's, and gVisor's. */
#define CPU_SLACK_NS (100 * NS_PER_MS)
/* Shared libraries are resident without being charged to the sandbox. */
#define UNCHARGED_BYTES (256 * MIB)

struct output {
	const char *name;
	struct buf *bytes;
	size_t published;
};

/* A step while it runs. */
struct step_progress {
	struct sandbox_connection *sandbox;
	const struct step *step;
	struct run_result *run;
	struct output outputs[2];
	struct sandbox_usage before;

	int64_t sent_ns, started_ns, ended_ns; /* 0 until then */
	int64_t deadline_ms, next_publication_ms;
	bool exited;
	struct frame_exit ending;
};

static void send_step(struct sandbox_connection *sandbox, const struct step *step)
{
	const struct language *language = sandbox->language;
	auto_strv struct strv env = { 0 };
	for (size_t i = 0; i < language->env.count; i++)
		strv_add(&env, language->env.items[i]);
	strv_push(&env, xasprintf("CEE_MEMORY_MB=%" PRId64, step->limits.memory_mb));

	struct frame_run run = {
		.wall_ms = (uint64_t)step->limits.wall_ms,
		.max_output_bytes = (uint64_t)sandbox->settings->max_output_bytes,
		.stack_bytes = (uint64_t)step->limits.stack_mb * MIB,
		.open_files = SANDBOX_OPEN_FILES,
		.nproc = sandbox->nproc,
		.command = slice_of(step->command),
		.args = step->args ? *step->args : (struct strv){ 0 },
		.env = env,
	};
	frame_add_chunks(&sandbox->out, FRAME_STDIN, step->input);
	frame_add_run(&sandbox->out, &run);
}

static struct slice unpublished(const struct step_progress *progress, const struct output *output)
{
	const size_t *left = progress->step->live_bytes;
	if (!left || !progress->sandbox->hooks->output)
		return SLICE("");
	struct slice bytes = slice_at(buf_slice(output->bytes), output->published, SIZE_MAX);
	if (!progress->ended_ns)
		bytes.len = utf8_boundary(bytes);
	return utf8_cut(bytes, *left);
}

static bool has_unpublished(const struct step_progress *progress)
{
	return unpublished(progress, &progress->outputs[0]).len ||
	       unpublished(progress, &progress->outputs[1]).len;
}

static void publish_output(struct step_progress *progress)
{
	const struct job_hooks *hooks = progress->sandbox->hooks;
	for (size_t i = 0; i < ARRAY_SIZE(progress->outputs); i++) {
		struct output *output = &progress->outputs[i];
		struct slice bytes = unpublished(progress, output);
		if (bytes.len == 0)
			continue;
		hooks->output(hooks->context, output->name, progress->step->test, bytes);
		output->published += bytes.len;
		*progress->step->live_bytes -= bytes.len;
		progress->next_publication_ms = clock_ms() + LIVE_BATCH_MS;
	}
}

/* Every frame brings the step nearer to its end or to a cap, so a sandbox cannot send for ever. */
static enum sandbox_status take_frame(struct step_progress *progress, const struct frame *frame)
{
	struct sandbox_connection *sandbox = progress->sandbox;
	if (!progress->started_ns && frame->type == FRAME_STARTED) {
		progress->started_ns = clock_ns();
		progress->deadline_ms = clock_ms() + progress->step->limits.wall_ms + GRACE_MS;
		return SANDBOX_OK;
	}
	if (progress->started_ns && (frame->type == FRAME_STDOUT || frame->type == FRAME_STDERR)) {
		struct buf *bytes = progress->outputs[frame->type == FRAME_STDERR].bytes;
		if (frame->payload.len == 0 ||
		    !buf_add_capped(bytes, frame->payload,
				    (size_t)sandbox->settings->max_output_bytes))
			return sandbox_broke_protocol(sandbox,
						      "output that is empty or past the cap");
		return SANDBOX_OK;
	}
	if (!progress->started_ns || frame->type != FRAME_EXIT ||
	    frame_parse_exit(frame->payload, &progress->ending) < 0)
		return sandbox_broke_protocol(sandbox, "a frame that is malformed or out of place");
	progress->exited = true;
	return SANDBOX_OK;
}

static enum sandbox_status follow(struct step_progress *progress)
{
	while (!progress->exited) {
		if (clock_ms() >= progress->next_publication_ms)
			publish_output(progress);
		bool batching = has_unpublished(progress) &&
				progress->next_publication_ms < progress->deadline_ms;
		struct frame frame;
		enum sandbox_status status = sandbox_next_frame(
			progress->sandbox,
			batching ? progress->next_publication_ms : progress->deadline_ms, &frame);
		if (status == SANDBOX_OK)
			status = take_frame(progress, &frame);
		if (status != SANDBOX_OK && !(status == SANDBOX_SILENT && batching))
			return status;
	}
	return SANDBOX_OK;
}

static bool was_oom_killed(const struct step_progress *progress)
{
	const struct sandbox_usage *after = &progress->sandbox->usage;
	if (after->counted || !progress->exited)
		return after->oom_kills > progress->before.oom_kills;
	/* Without the cgroup's count, a SIGKILL that the supervisor did not send is the best sign.
	 */
	return progress->ending.signal == SIGKILL && !(progress->ending.flags & EXIT_TIMED_OUT);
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
		status = follow(progress);
		if (status != SANDBOX_CLOSED && status != SANDBOX_SILENT)
			return status;
		progress->ending.flags = EXIT_TIMED_OUT;
		return SANDBOX_OK;
	}
	if (was_oom_killed(progress) || (sandbox->usage.crashed && progress->started_ns))
		return SANDBOX_OK;
	return sandbox_error(sandbox, SANDBOX_FAILED, "the sandbox %s",
			     overdue ? "did not start the program"
				     : "ended before the program did");
}

/*
 * The supervisor's report leaves out its own share. But it misses processes that were never waited
 * for, and under gVisor includes time spent throttled, so the cgroup's count has the last word.
 */
static int64_t cpu_time(const struct step_progress *progress)
{
	const struct sandbox_usage *after = &progress->sandbox->usage;
	const struct settings *settings = progress->sandbox->settings;
	uint64_t cores = (uint64_t)howmany(settings->docker_cpu_quota, settings->docker_cpu_period);
	uint64_t possible_ns = (uint64_t)(progress->ended_ns - progress->sent_ns) * cores +
			       (uint64_t)settings->docker_cpu_quota * 1000;

	uint64_t reported_ns = MIN(progress->ending.cpu_ns, possible_ns);
	if (!progress->before.counted || after->cpu_ns < progress->before.cpu_ns)
		return (int64_t)reported_ns;
	uint64_t counted_ns = MIN(after->cpu_ns - progress->before.cpu_ns, possible_ns);
	bool plausible = progress->exited && reported_ns <= counted_ns &&
			 counted_ns <= 2 * reported_ns + CPU_SLACK_NS;
	return (int64_t)(plausible ? reported_ns : counted_ns);
}

static void cut_output(struct step_progress *progress, struct buf *bytes, enum frame_exit_flag flag)
{
	if (!(progress->ending.flags & flag))
		return;
	buf_truncate(bytes, utf8_boundary(buf_slice(bytes)));
	progress->run->output_truncated = true;
}

static enum step_outcome outcome_of(const struct step_progress *progress,
				    enum sandbox_status status)
{
	if (status != SANDBOX_OK)
		return STEP_INTERRUPTED;
	if (was_oom_killed(progress))
		return progress->started_ns ? STEP_OUT_OF_MEMORY : STEP_NOT_STARTED;
	if (progress->ending.flags & EXIT_TIMED_OUT)
		return STEP_OUT_OF_TIME;
	return progress->exited ? STEP_ENDED : STEP_CRASHED_SANDBOX;
}

static void write_figures(struct step_progress *progress, struct step_report *report)
{
	struct run_result *run = progress->run;
	const struct frame_exit *ending = &progress->ending;
	report->observed_ns = progress->started_ns ? progress->ended_ns - progress->started_ns : 0;
	report->stdout_cut = ending->flags & EXIT_STDOUT_CUT;
	cut_output(progress, &run->stdout_bytes, EXIT_STDOUT_CUT);
	cut_output(progress, &run->stderr_bytes, EXIT_STDERR_CUT);

	run->signal = progress->exited ? (int)ending->signal : SIGKILL;
	run->exit_code = run->signal ? 128 + run->signal : (int)ending->code;
	uint64_t possible_ns = (uint64_t)(progress->ended_ns - progress->sent_ns);
	run->wall_ns =
		progress->exited ? (int64_t)MIN(ending->wall_ns, possible_ns) : report->observed_ns;
	run->cpu_ns = cpu_time(progress);
	uint64_t limit_bytes = (uint64_t)progress->step->limits.memory_mb * MIB;
	run->memory_bytes = (int64_t)MIN(ending->peak_bytes, limit_bytes + UNCHARGED_BYTES);
}

enum sandbox_status step_run(struct sandbox_connection *sandbox, const struct step *step,
			     struct run_result *run, struct step_report *report)
{
	send_step(sandbox, step);
	struct step_progress progress = {
		.sandbox = sandbox,
		.step = step,
		.run = run,
		.outputs = { { "stdout", &run->stdout_bytes }, { "stderr", &run->stderr_bytes } },
		.before = sandbox->usage,
		.sent_ns = clock_ns(),
		.deadline_ms = sandbox_deadline_ms(sandbox, 0),
	};
	enum sandbox_status status = follow(&progress);
	int64_t ended_ns = clock_ns();
	if (status == SANDBOX_OK) {
		status = sandbox_measure(sandbox);
	} else if (status == SANDBOX_CLOSED || status == SANDBOX_SILENT) {
		status = investigate(&progress, status == SANDBOX_SILENT);
	} else if (status == SANDBOX_CANCELLED) {
		sandbox_kill(sandbox);
		sandbox_measure(sandbox); /* the CPU time so far is still to be accounted for */
	}
	progress.ended_ns = ended_ns;
	report->outcome = outcome_of(&progress, status);
	write_figures(&progress, report);
	if (report->outcome == STEP_OUT_OF_TIME && (progress.ending.flags & EXIT_STALLED))
		return sandbox_error(sandbox, SANDBOX_FAILED,
				     "the program's output was held up until it timed out");
	if (status == SANDBOX_OK || status == SANDBOX_CANCELLED)
		publish_output(&progress);
	return status;
}
