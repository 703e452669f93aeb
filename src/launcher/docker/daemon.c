#include "launcher/docker/daemon.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

/* From this version on, Docker takes a containerd shim's name without its being registered. */
#define FIRST_VERSION_WITH_SHIMS 23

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

int docker_refuse_snap(const cJSON *info, struct error *err)
{
	if (!strstr(json_get_text(info, "DockerRootDir", ""), "/var/snap/docker/"))
		return 0;
	return error_set(err, ENOTSUP,
			 "this Docker is a snap, which cannot mount cee's files into a sandbox: "
			 "remove it, and install docker.io or docker-ce");
}

int docker_find_runtime(const cJSON *info, const char *wanted, struct docker_runtime *out,
			struct error *err)
{
	const char *name = *wanted ? wanted : json_get_text(info, "DefaultRuntime", "runc");
	const cJSON *registered = json_get(json_get(info, "Runtimes"), name);
	bool is_shim = slice_starts_with(slice_of(name), "io.containerd.") &&
		       strtol(json_get_text(info, "ServerVersion", ""), NULL, 10) >=
			       FIRST_VERSION_WITH_SHIMS;
	if (*wanted && !registered && !is_shim)
		return error_set(
			err, ENOTSUP,
			"DOCKER_RUNTIME is %s, but Docker has no such runtime: register it "
			"under \"runtimes\" in daemon.json, and restart Docker",
			name);
	*out = (struct docker_runtime){
		name,
		strstr(name, "runsc") || strstr(name, "gvisor") ||
			strstr(json_get_text(registered, "path", ""), "runsc") ||
			strstr(json_get_text(registered, "runtimeType", ""), "runsc"),
	};
	return 0;
}
