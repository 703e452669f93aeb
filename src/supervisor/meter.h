/*
 * Samples a run's own memory: its anonymous and tmpfs pages, each counted once. The kernel keeps a
 * peak only for each process, and with its shared libraries in it. judge/figures.c puts that and
 * these samples together.
 */
#pragma once

#include <stdbool.h>

#include "protocol/frame.h"

struct meter {
	int64_t started_ms;
	int64_t next_sample_ms;
	/* What the sandbox held when the run began. */
	uint64_t file_bytes_before;
	uint64_t anonymous_bytes_before;
	/* The last sum over several processes. */
	uint64_t last_sum_bytes;
	/*
	 * Under gVisor: the highest resident size of a process, and two figures for the part of it
	 * that is not the program's memory, of which either can be too low.
	 */
	uint64_t largest_bytes;
	uint64_t unused_bytes;
	uint64_t files_and_stack_bytes;
};

/* Each fills in its part of the memory figures in `usage`. Start before the program does. */
void meter_start(struct meter *meter, struct frame_usage *usage);
void meter_sample(struct meter *meter, struct frame_usage *usage);
/* Takes a sample if one is due. */
void meter_update(struct meter *meter, struct frame_usage *usage);
/* Call once the program's processes are gone. */
void meter_finish(const struct meter *meter, struct frame_usage *usage);

/*
 * The supervisor's own CPU time, which is not charged to the program. Always 0 under gVisor, whose
 * clock also runs while a process waits for a core: a busy host would add to the program's limit.
 */
int64_t meter_own_cpu_ns(void);
/* The same, but under gVisor it is that kernel's estimate, which is fair only over many ticks. */
int64_t meter_rough_cpu_ns(void);

/* False once the process is exiting: it gives up its memory before it closes its descriptors. */
bool meter_has_memory(long pid);
