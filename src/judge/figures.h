/*
 * A step's CPU time and memory. Neither source has them right alone: the supervisor sees what
 * belongs to the program but can miss some of it, and the cgroup misses nothing but also counts the
 * supervisor and the kernel.
 */
#pragma once

#include "protocol/frame.h"
#include "protocol/launcher_messages.h"

struct measurements {
	/* The supervisor's report. All zeroes, without `reported`, if the sandbox ended first. */
	bool reported;
	struct frame_exit ending;
	struct frame_usage usage;
	/* The cgroup's counts before and after the step. */
	struct sandbox_usage before;
	struct sandbox_usage after;
};

/*
 * `limited` says that the cgroup was first read when the sandbox had finished starting, as it is
 * for a step with a CPU limit. The figure is then exact enough to judge by.
 */
uint64_t figures_cpu_ns(const struct measurements *measured, bool limited);

/* The peak of the program's own anonymous and tmpfs pages. */
uint64_t figures_memory_bytes(const struct measurements *measured);

/* Whether the kernel killed one of the step's processes for want of memory. */
bool figures_show_oom_kill(const struct measurements *measured);
