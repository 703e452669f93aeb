/*
 * Linked into every C, C++ and Rust program, and preloaded into Node, Deno and Julia. gVisor gives
 * the main thread a stack of at most 128 MB, whatever RLIMIT_STACK says, and never grows it. This
 * maps the rest below it.
 */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define GVISOR_STACK_BYTES ((size_t)128 << 20)

/* Linux starts with a small mapping and grows it, so one of gVisor's size tells the two apart. */
static void extend(uintptr_t free_from, uintptr_t low, uintptr_t high, size_t limit)
{
	if (high - low != GVISOR_STACK_BYTES || high - free_from < limit)
		return;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the address comes from /proc as text */
	(void)mmap((void *)(high - limit), limit - GVISOR_STACK_BYTES, PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
}

__attribute__((constructor(101))) static void extend_stack(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_STACK, &limit) < 0 || limit.rlim_cur <= GVISOR_STACK_BYTES ||
	    limit.rlim_cur == RLIM_INFINITY)
		return;
	FILE *maps = fopen("/proc/self/maps", "re");
	if (!maps)
		return;
	char *line = NULL;
	size_t size = 0;
	for (uintptr_t free_from = 0; getline(&line, &size, maps) > 0;) {
		char *dash;
		uintptr_t low = strtoul(line, &dash, 16), high = strtoul(dash + 1, NULL, 16);
		if (strstr(line, " [stack]\n")) {
			extend(free_from, low, high, limit.rlim_cur);
			break;
		}
		free_from = high;
	}
	free(line);
	fclose(maps);
}
