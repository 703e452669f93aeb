/* Where gVisor's kernel differs from Linux in ways that the supervisor allows for. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

/* It counts memory as resident in blocks of this size. */
#define GVISOR_BLOCK_BYTES (2 * MIB)
/* It counts the pages for /proc/meminfo at most this often. */
#define GVISOR_RECOUNT_MS 10
/* It maps a program's whole stack at the start, up to this size. */
#define GVISOR_MAX_STACK_BYTES (128 * MIB)
/* The most CPU time that passing input on to a program is taken to cost. */
#define GVISOR_FEED_NS_PER_BYTE 5
#define GVISOR_FEED_NS_PER_WRITE 200000

/* The first call finds out, and must come before any program has run. */
bool under_gvisor(void);
