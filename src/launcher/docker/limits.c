#include "launcher/docker/limits.h"

#include <sys/sysinfo.h>

int docker_check_limits(const cJSON *info, struct error *err)
{
	static const struct {
		const char *field, *name;
	} limits[] = {
		{ "MemoryLimit", "memory" },
		{ "CpuCfsQuota", "CPU time" },
		{ "PidsLimit", "processes" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++)
		if (!json_get_bool(info, limits[i].field))
			return error_set(err, ENOTSUP,
					 "Docker cannot limit %s on this host: see `docker info`",
					 limits[i].name);
	struct sysinfo system;
	if (!json_get_bool(info, "SwapLimit") && (sysinfo(&system) < 0 || system.totalswap > 0))
		return error_set(err, ENOTSUP,
				 "Docker cannot limit swap on this host: boot with swapaccount=1, "
				 "or turn swap off");
	return 0;
}
