#include "launcher/docker/container_config.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "launcher/docker/passwd.h"
#include "protocol/frame.h"

#define SUPERVISOR_PATH "/cee-supervisor"

#define GVISOR_KERNEL_BYTES (32 * MIB)
/* gVisor runs each of a job's threads on several of the host's, and crashes if it gets none. */
#define GVISOR_PIDS_FACTOR 6
#define GVISOR_KERNEL_PIDS 128

int64_t docker_container_memory(const struct docker_template *common, uint64_t sandbox_bytes)
{
	return (int64_t)(sandbox_bytes + (common->gvisor ? GVISOR_KERNEL_BYTES : 0));
}

static cJSON *add_list(cJSON *object, const char *name, const char *first)
{
	cJSON *list = cJSON_AddArrayToObject(object, name);
	cJSON_AddItemToArray(list, cJSON_CreateString(first));
	return list;
}

static void add_ulimit(cJSON *ulimits, const char *name, int64_t value)
{
	cJSON *ulimit = json_append_object(ulimits);
	json_add_text(ulimit, "Name", name);
	json_add_int(ulimit, "Soft", value);
	json_add_int(ulimit, "Hard", value);
}

static void add_limits(cJSON *host, const struct docker_template *common,
		       const struct sandbox_plan *plan)
{
	const struct settings *settings = common->settings;
	int64_t memory_bytes = docker_container_memory(common, plan->memory_bytes);
	json_add_int(host, "Memory", memory_bytes);
	json_add_int(host, "MemorySwap", memory_bytes);
	json_add_int(host, "CpuPeriod", settings->docker_cpu_period);
	json_add_int(host, "CpuQuota", settings->docker_cpu_quota);
	int64_t pids = settings->docker_pids_limit;
	json_add_int(host, "PidsLimit",
		     common->gvisor ? pids * GVISOR_PIDS_FACTOR + GVISOR_KERNEL_PIDS : pids);

	cJSON *ulimits = cJSON_AddArrayToObject(host, "Ulimits");
	/* Unlike 0, this also keeps a crash from starting the handler in core_pattern. */
	if (!common->core_limit_is_stuck)
		add_ulimit(ulimits, "core", 1);
	add_ulimit(ulimits, "nofile", SANDBOX_OPEN_FILES);
}

static void add_bind(cJSON *mounts, const char *source, const char *target)
{
	cJSON *mount = json_append_object(mounts);
	json_add_text(mount, "Type", "bind");
	json_add_text(mount, "Source", source);
	json_add_text(mount, "Target", target);
	cJSON_AddTrueToObject(mount, "ReadOnly");
}

static void add_own_file(cJSON *mounts, const char *folder, const char *name, const char *target)
{
	auto_free char *source = xasprintf("%s/%s", folder, name);
	add_bind(mounts, source, target);
}

static void add_binds(cJSON *host, const struct docker_template *common, const char *own_files)
{
	cJSON *mounts = cJSON_AddArrayToObject(host, "Mounts");
	if (own_files) {
		add_own_file(mounts, own_files, DOCKER_OWN_SUPERVISOR, SUPERVISOR_PATH);
		add_own_file(mounts, own_files, DOCKER_OWN_HOSTS, "/etc/hosts");
		add_own_file(mounts, own_files, DOCKER_OWN_PASSWD, "/etc/passwd");
		add_own_file(mounts, own_files, DOCKER_OWN_SOCKET, SANDBOX_DIRECT_SOCKET);
	} else {
		add_bind(mounts, common->supervisor_path, SUPERVISOR_PATH);
		add_bind(mounts, common->hosts_path, "/etc/hosts");
	}
}

static void add_tmpfs(cJSON *tmpfs, const char *target, const char *access, uint64_t bytes)
{
	auto_free char *options = xasprintf("rw,exec,nosuid,nodev,size=%" PRIu64 ",nr_inodes=%d,%s",
					    bytes, SANDBOX_TMPFS_INODES, access);
	json_add_text(tmpfs, target, options);
}

static void add_file_systems(cJSON *host, const struct sandbox_plan *plan, uid_t uid,
			     const cJSON *volumes)
{
	cJSON_AddTrueToObject(host, "ReadonlyRootfs");
	cJSON *tmpfs = cJSON_AddObjectToObject(host, "Tmpfs");
	auto_free char *owned = xasprintf("mode=0755,uid=%u,gid=%d", uid, NOBODY_ID);
	add_tmpfs(tmpfs, "/app", owned, plan->tmpfs_bytes);
	add_tmpfs(tmpfs, "/tmp", "mode=1777", plan->tmpfs_bytes);
	add_tmpfs(tmpfs, "/dev/shm", "mode=1777", plan->tmpfs_bytes);
	if (plan->scratch_bytes)
		add_tmpfs(tmpfs, SANDBOX_COMPILER_SCRATCH, "mode=1777", plan->scratch_bytes);

	/* An image's VOLUME would be a folder on the host's disk, writable and without bound. */
	const cJSON *volume;
	cJSON_ArrayForEach(volume, volumes)
		if (volume->string && !json_get(tmpfs, volume->string))
			json_add_text(tmpfs, volume->string, "ro,size=4096");
}

static void add_isolation(cJSON *host, const struct docker_template *common)
{
	json_add_text(host, "NetworkMode", "none");
	json_add_text(host, "IpcMode", "none"); /* private, and /dev/shm is ours to mount */
	add_list(host, "CapDrop", "ALL");
	cJSON *options = add_list(host, "SecurityOpt", "no-new-privileges");
	auto_free char *seccomp = xasprintf("seccomp=%s", common->seccomp_profile);
	cJSON_AddItemToArray(options, cJSON_CreateString(seccomp));
	if (common->settings->docker_runtime[0])
		json_add_text(host, "Runtime", common->settings->docker_runtime);

	/* On v2, the host's namespace would let a job open and lock every other's cgroup. */
	if (common->cgroup_v2)
		json_add_text(host, "CgroupnsMode", "private");

	/* Whatever the daemon's defaults: the supervisor is pid 1, and no output goes to disk. */
	cJSON_AddFalseToObject(host, "Init");
	json_add_text(cJSON_AddObjectToObject(host, "LogConfig"), "Type", "none");
}

/*
 * gVisor lets a program open the supervisor's streams through /proc if its uid owns them. They
 * belong to the user that the container starts as, so there the supervisor changes user itself.
 */
static void add_supervisor(cJSON *config, cJSON *host, const struct docker_template *common,
			   uid_t uid)
{
	cJSON *argv = add_list(config, "Entrypoint", SUPERVISOR_PATH);
	auto_free char *user = xasprintf("%u:%d", uid, NOBODY_ID);
	json_add_text(config, "User", common->gvisor ? "0:0" : user);
	if (!common->gvisor)
		return;
	auto_free char *number = xasprintf("%u", uid);
	cJSON_AddItemToArray(argv, cJSON_CreateString(number));
	static const char *const needed[] = { "SETUID", "SETGID", "SETPCAP" };
	cJSON_AddItemToObject(host, "CapAdd", cJSON_CreateStringArray(needed, ARRAY_SIZE(needed)));
}

cJSON *docker_container_config(const struct docker_template *common,
			       const struct sandbox_plan *plan,
			       const struct docker_identity *identity, const cJSON *volumes)
{
	cJSON *config = cJSON_CreateObject();
	json_add_text(config, "Image", plan->image->id);
	json_add_text(config, "WorkingDir", "/");
	json_add_text(config, "Hostname", "sandbox");
	json_add_text(config, "StopSignal", "SIGKILL");
	add_list(cJSON_AddObjectToObject(config, "Healthcheck"), "Test", "NONE");
	cJSON_AddTrueToObject(config, "NetworkDisabled");
	cJSON_AddTrueToObject(config, "OpenStdin");
	cJSON_AddTrueToObject(config, "StdinOnce");

	cJSON *labels = cJSON_AddObjectToObject(config, "Labels");
	json_add_text(labels, DOCKER_INSTANCE_LABEL, common->owner.instance);
	json_add_text(labels, DOCKER_LAUNCHER_LABEL, common->owner.launcher);
	json_add_text(labels, "cee.state_dir", common->settings->cee_state_dir);
	json_add_text(labels, "cee.language", plan->language->id);

	cJSON *host = cJSON_AddObjectToObject(config, "HostConfig");
	add_limits(host, common, plan);
	add_binds(host, common, identity->own_files);
	add_file_systems(host, plan, identity->uid, volumes);
	add_isolation(host, common);
	add_supervisor(config, host, common, identity->uid);
	return config;
}
