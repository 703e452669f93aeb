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
	size_t reported;
};

struct watch {
	struct link *link;
	const struct run_order *order;
	struct run_result *run;
	struct output outputs[2];
	struct sandbox_usage before;

	int64_t ordered_ns, started_ns, ended_ns; /* 0 until then */
	int64_t deadline_ms, next_report_ms;
	bool exited;
	struct frame_exit ending;
};

static void queue_order(struct link *link, const struct run_order *order)
{
	const struct language *language = link->language;
	auto_strv struct strv env = { 0 };
	for (size_t i = 0; i < language->env.count; i++)
		strv_add(&env, language->env.items[i]);
	strv_push(&env, xasprintf("CEE_MEMORY_MB=%" PRId64, order->memory_mb));

	struct frame_run run = {
		.wall_ms = (uint64_t)order->wall_ms,
		.max_output_bytes = (uint64_t)link->settings->max_output_bytes,
		.stack_bytes = (uint64_t)language->stack_mb * MIB,
		.open_files = SANDBOX_OPEN_FILES,
		.nproc = link->nproc,
		.line = slice_of(order->line),
		.args = order->args ? *order->args : (struct strv){ 0 },
		.env = env,
	};
	frame_add_chunks(&link->out, FRAME_STDIN, order->input);
	frame_add_run(&link->out, &run);
}

static struct slice unreported(const struct watch *watch, const struct output *output)
{
	const size_t *left = watch->order->live_bytes;
	if (!left || !watch->link->hooks->output)
		return SLICE("");
	struct slice bytes = slice_at(buf_slice(output->bytes), output->reported, SIZE_MAX);
	if (!watch->ended_ns)
		bytes.len = utf8_boundary(bytes);
	return utf8_cut(bytes, *left);
}

static bool has_unreported(const struct watch *watch)
{
	return unreported(watch, &watch->outputs[0]).len ||
	       unreported(watch, &watch->outputs[1]).len;
}

static void report_output(struct watch *watch)
{
	const struct execute_hooks *hooks = watch->link->hooks;
	for (size_t i = 0; i < ARRAY_SIZE(watch->outputs); i++) {
		struct output *output = &watch->outputs[i];
		struct slice bytes = unreported(watch, output);
		if (bytes.len == 0)
			continue;
		hooks->output(hooks->context, output->name, watch->order->test, bytes);
		output->reported += bytes.len;
		*watch->order->live_bytes -= bytes.len;
		watch->next_report_ms = clock_ms() + LIVE_BATCH_MS;
	}
}

/* Every frame brings the run nearer to its end or to a cap, so none can come without end. */
static int take_frame(struct watch *watch, const struct frame *frame)
{
	struct link *link = watch->link;
	if (!watch->started_ns && frame->type == FRAME_STARTED) {
		watch->started_ns = clock_ns();
		watch->deadline_ms = clock_ms() + watch->order->wall_ms + GRACE_MS;
		return 0;
	}
	if (watch->started_ns && (frame->type == FRAME_STDOUT || frame->type == FRAME_STDERR)) {
		struct buf *bytes = watch->outputs[frame->type == FRAME_STDERR].bytes;
		if (frame->payload.len == 0 ||
		    !buf_add_capped(bytes, frame->payload,
				    (size_t)link->settings->max_output_bytes))
			return link_violation(link, "output that is empty or past the cap");
		return 0;
	}
	if (!watch->started_ns || frame->type != FRAME_EXIT ||
	    frame_parse_exit(frame->payload, &watch->ending) < 0)
		return link_violation(link, "a frame that is malformed or out of place");
	watch->exited = true;
	return 0;
}

static int follow(struct watch *watch)
{
	while (!watch->exited) {
		if (clock_ms() >= watch->next_report_ms)
			report_output(watch);
		bool batching = has_unreported(watch) && watch->next_report_ms < watch->deadline_ms;
		struct frame frame;
		int rc = link_next(watch->link,
				   batching ? watch->next_report_ms : watch->deadline_ms, &frame);
		if (rc == 0)
			rc = take_frame(watch, &frame);
		if (rc < 0 && !(rc == LINK_SILENT && batching))
			return rc;
	}
	return 0;
}

static bool ran_out_of_memory(const struct watch *watch)
{
	const struct sandbox_usage *after = &watch->link->usage;
	if (after->counted || !watch->exited)
		return after->oom_kills > watch->before.oom_kills;
	return watch->ending.signal == SIGKILL && !(watch->ending.flags & EXIT_TIMED_OUT);
}

/* The sandbox has ended without a report, or is overdue with it. */
static int investigate(struct watch *watch, bool overdue)
{
	struct link *link = watch->link;
	if (overdue)
		link_kill(link);
	int rc = link_autopsy(link);
	if (rc < 0)
		return rc;
	if (overdue && watch->started_ns) {
		/* If the delay was the daemon's, the report has been waiting there. */
		watch->deadline_ms = clock_ms() + GRACE_MS;
		rc = follow(watch);
		if (rc != LINK_ENDED && rc != LINK_SILENT)
			return rc;
		watch->ending.flags = EXIT_TIMED_OUT;
		return 0;
	}
	if (ran_out_of_memory(watch))
		return 0;
	return error_set(link->err, EIO, "the sandbox %s",
			 overdue ? "did not start the program" : "ended before the program did");
}

/*
 * The report leaves out the supervisor's share. But it misses processes that were never waited
 * for, and under gVisor includes time spent throttled, so the cgroup's count has the last word.
 */
static int64_t cpu_time(const struct watch *watch)
{
	const struct sandbox_usage *after = &watch->link->usage;
	const struct settings *settings = watch->link->settings;
	uint64_t cores = (uint64_t)howmany(settings->docker_cpu_quota, settings->docker_cpu_period);
	uint64_t possible_ns = (uint64_t)(watch->ended_ns - watch->ordered_ns) * cores +
			       (uint64_t)settings->docker_cpu_quota * 1000;

	uint64_t reported_ns = MIN(watch->ending.cpu_ns, possible_ns);
	if (!watch->before.counted || after->cpu_ns < watch->before.cpu_ns)
		return (int64_t)reported_ns;
	uint64_t counted_ns = MIN(after->cpu_ns - watch->before.cpu_ns, possible_ns);
	bool plausible = watch->exited && reported_ns <= counted_ns &&
			 counted_ns <= 2 * reported_ns + CPU_SLACK_NS;
	return (int64_t)(plausible ? reported_ns : counted_ns);
}

static void cut_output(struct watch *watch, struct buf *bytes, enum frame_exit_flag flag)
{
	if (!(watch->ending.flags & flag))
		return;
	buf_truncate(bytes, utf8_boundary(buf_slice(bytes)));
	watch->run->output_truncated = true;
}

static void write_result(struct watch *watch, struct run_outcome *outcome)
{
	struct run_result *run = watch->run;
	const struct frame_exit *ending = &watch->ending;
	outcome->observed_ns = watch->started_ns ? watch->ended_ns - watch->started_ns : 0;
	outcome->started = watch->started_ns != 0;
	outcome->stdout_cut = ending->flags & EXIT_STDOUT_CUT;
	cut_output(watch, &run->stdout_bytes, EXIT_STDOUT_CUT);
	cut_output(watch, &run->stderr_bytes, EXIT_STDERR_CUT);

	run->oom = ran_out_of_memory(watch);
	run->timeout = !run->oom && (ending->flags & EXIT_TIMED_OUT);
	run->signal = watch->exited ? (int)ending->signal : SIGKILL;
	run->exit_code = run->signal ? 128 + run->signal : (int)ending->code;

	uint64_t possible_ns = (uint64_t)(watch->ended_ns - watch->ordered_ns);
	run->wall_ns =
		watch->exited ? (int64_t)MIN(ending->wall_ns, possible_ns) : outcome->observed_ns;
	run->cpu_ns = cpu_time(watch);
	uint64_t limit_bytes = (uint64_t)watch->order->memory_mb * MIB;
	uint64_t peak_bytes = MIN(ending->peak_bytes, limit_bytes + UNCHARGED_BYTES);
	run->memory_bytes = (int64_t)(run->oom ? MAX(peak_bytes, limit_bytes) : peak_bytes);
}

int run_in_sandbox(struct link *link, const struct run_order *order, struct run_result *run,
		   struct run_outcome *outcome)
{
	queue_order(link, order);
	struct watch watch = {
		.link = link,
		.order = order,
		.run = run,
		.outputs = { { "stdout", &run->stdout_bytes }, { "stderr", &run->stderr_bytes } },
		.before = link->usage,
		.ordered_ns = clock_ns(),
		.deadline_ms = link_deadline_ms(link, 0),
	};
	int rc = follow(&watch);
	int64_t ended_ns = clock_ns();
	if (rc == 0) {
		rc = link_measure(link);
	} else if (rc == LINK_ENDED || rc == LINK_SILENT) {
		rc = investigate(&watch, rc == LINK_SILENT);
	} else if (rc == LINK_CANCELLED) {
		link_kill(link);
		link_measure(link); /* the CPU time so far is still to be accounted for */
	}
	watch.ended_ns = ended_ns;
	write_result(&watch, outcome);
	if (rc == 0 && run->timeout && (watch.ending.flags & EXIT_STALLED))
		return error_set(link->err, EIO,
				 "the program's output was held up until it timed out");
	if (rc == 0 || rc == LINK_CANCELLED)
		report_output(&watch);
	return rc;
}
