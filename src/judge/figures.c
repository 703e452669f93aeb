#include "judge/figures.h"

#include <signal.h>
#include <sys/param.h>

#include "base/amount.h"
#include "base/clock.h"

/* What the cgroup may count beyond twice the report: the sandbox's start, and gVisor's own work. */
#define CPU_SLACK_NS (100 * NS_PER_MS)
/* gVisor reports CPU time in steps of this, and so nothing of a shorter run. */
#define CPU_TICK_NS (10 * NS_PER_MS)
/* The kernel counts pages in batches, so its peaks can be this much too low. */
#define COUNT_LAG_BYTES (384 * KIB)

uint64_t figures_cpu_ns(const struct measurements *measured, bool limited)
{
	uint64_t reported_ns = measured->ending.cpu_ns;
	if (!measured->before.counted || measured->after.cpu_ns < measured->before.cpu_ns)
		return reported_ns;
	/*
	 * The report misses processes that nobody waited for. Under gVisor it also includes time
	 * spent throttled, and so can be more than the whole count.
	 */
	uint64_t counted_ns = measured->after.cpu_ns - measured->before.cpu_ns;
	reported_ns = MIN(reported_ns, counted_ns);
	uint64_t programs_ns = MAX(reported_ns, less(counted_ns, measured->usage.own_cpu_ns));
	if (limited || !measured->reported || programs_ns > 2 * reported_ns + CPU_SLACK_NS)
		return programs_ns;
	return reported_ns ? reported_ns : MIN(programs_ns, CPU_TICK_NS);
}

static bool peak_is_of_this_step(const struct measurements *measured)
{
	uint64_t lifetime_bytes = measured->after.lifetime_peak_bytes;
	return !lifetime_bytes || lifetime_bytes > measured->before.lifetime_peak_bytes;
}

uint64_t figures_memory_bytes(const struct measurements *measured)
{
	if (!measured->reported)
		return 0;
	const struct frame_usage *usage = &measured->usage;
	/* Samples miss a brief peak. The kernel's peak of the largest process does not. */
	uint64_t process_bytes =
		less(measured->ending.peak_bytes, less(usage->library_bytes, COUNT_LAG_BYTES));
	uint64_t bytes = MAX(usage->sampled_bytes, MAX(process_bytes, usage->new_file_bytes));
	if (!measured->after.peak_bytes)
		return MAX(bytes, PAGE_BYTES);

	/*
	 * The cgroup's peak has no libraries in it and misses nothing, so it is a bound. Page
	 * tables are not taken off it, since some hosts do not count them.
	 */
	uint64_t bound_bytes =
		less(measured->after.peak_bytes + COUNT_LAG_BYTES, usage->held_bytes);
	/* This step's own peak also shows if the process and its files were there together. */
	if (peak_is_of_this_step(measured))
		bytes = MAX(bytes,
			    process_bytes + MIN(usage->new_file_bytes, UINT64_MAX - process_bytes));
	return MAX(MIN(bytes, bound_bytes), PAGE_BYTES);
}

bool figures_show_oom_kill(const struct measurements *measured)
{
	if (measured->after.counted || !measured->reported)
		return measured->after.oom_kills > measured->before.oom_kills;
	/* Without the cgroup's count, the best sign is a SIGKILL that was not the supervisor's. */
	return measured->ending.signal == SIGKILL && !(measured->ending.flags & EXIT_STOPPED);
}
