/* A run's pseudo-terminal. It is of the sandbox's own /dev/pts, and leads to no other. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/slice.h"

/* Ctrl-D. */
#define TERMINAL_EOF "\x04"

/* Our side, and the program's; and that once more, opened so that we can look at it. */
struct terminal {
	int master_fd, program_fd, probe_fd;
};

/* `size` is as in FRAME_TERMINAL. The caller closes all three, whatever the outcome. */
int terminal_open(struct terminal *out, uint64_t size, struct error *err);
/* Whether the program is in a read of it, or has asked for each key as it is typed. */
bool terminal_is_waited_on(int probe_fd);
/*
 * gVisor's terminal may not know Ctrl-C. If `keys` has one that is to interrupt, this does so, and
 * returns what follows it.
 */
struct slice terminal_interrupt_under_gvisor(int probe_fd, struct slice keys);
