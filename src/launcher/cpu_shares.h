/* How one core is shared out among the sandboxes of interactive jobs. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The least quota that the kernel takes. */
#define CPU_SHARE_MIN_US 1000

struct cpu_share {
	const char *tenant;
	/* It has computed lately. */
	bool busy;
	uint64_t quota_us;
};

/*
 * Sets each `quota_us`. One that is not busy gets the least. The rest of `total_us` goes in equal
 * parts to the tenants that have a busy one, and each tenant's part in equal parts to those.
 */
void cpu_shares_divide(struct cpu_share *shares, size_t count, uint64_t total_us);
