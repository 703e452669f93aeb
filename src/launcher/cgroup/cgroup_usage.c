#include "launcher/cgroup/cgroup_usage.h"

int cgroup_read_usage(const struct cgroup *group, bool with_memory, struct sandbox_usage *out)
{
	struct sandbox_usage usage = { .counted = true };
	int rc = cgroup_oom_kills(group, &usage.oom_kills);
	if (rc == 0)
		rc = cgroup_cpu_usage(group, &usage.cpu_ns);
	if (rc < 0)
		return rc;
	/* Not every kernel has these figures, and a job can be judged without them. */
	struct cgroup_memory memory = { 0 };
	if (with_memory && cgroup_memory(group, &memory) == 0) {
		usage.resident_bytes = memory.resident_bytes;
		usage.peak_bytes = memory.peak_bytes;
		usage.lifetime_peak_bytes = memory.lifetime_peak_bytes;
	}
	*out = usage;
	return 0;
}
