#include "launcher/cpu_shares.h"

#include <string.h>
#include <sys/param.h>

#include "base/amount.h"

/* Among the first `count`. */
static size_t busy_count_of(const struct cpu_share *shares, size_t count, const char *tenant)
{
	size_t found = 0;
	for (size_t i = 0; i < count; i++)
		found += shares[i].busy && strcmp(shares[i].tenant, tenant) == 0;
	return found;
}

void cpu_shares_divide(struct cpu_share *shares, size_t count, uint64_t total_us)
{
	size_t tenants = 0;
	for (size_t i = 0; i < count; i++)
		tenants += shares[i].busy && !busy_count_of(shares, i, shares[i].tenant);
	uint64_t spare_us = less(total_us, count * CPU_SHARE_MIN_US);
	for (size_t i = 0; i < count; i++) {
		size_t parts = tenants * busy_count_of(shares, count, shares[i].tenant);
		shares[i].quota_us =
			CPU_SHARE_MIN_US + (shares[i].busy ? spare_us / MAX(parts, 1) : 0);
	}
}
