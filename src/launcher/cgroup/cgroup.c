#include "launcher/cgroup/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/io.h"
#include "launcher/cgroup/cgroup_path.h"

#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_CLOEXEC)
/* Where a delegated group's own processes go, since a v2 group with children can hold none. */
#define SERVICE_LEAF "service"
#define MAX_EVACUATIONS 10
#define MAX_BINDING_ROUNDS 10
#define READ_BYTES (4 * KIB)

static const char *const controller_names[CGROUP_CONTROLLERS] = { "memory", "cpu", "pids",
								  "cpuacct" };

static int folder_count(const struct cgroup *group)
{
	return group->version == 1 ? CGROUP_CONTROLLERS : group->version == 2;
}

static int folder(const struct cgroup *group, enum cgroup_controller controller)
{
	return group->version ? group->dir[group->version == 1 ? controller : 0] : -1;
}

/* `dir` is -1 for a group that is closed. */
static int open_in(int dir, const char *name, int flags)
{
	errno = EBADF;
	return dir >= 0 || dir == AT_FDCWD ? openat(dir, name, flags | O_CLOEXEC) : -1;
}

/* Reads a whole file of unknown size; the caller frees it. NULL with errno set on failure. */
static char *read_text(int dir, const char *name)
{
	auto_close int fd = open_in(dir, name, O_RDONLY);
	if (fd < 0)
		return NULL;
	struct buf text = { 0 };
	ssize_t len;
	while ((len = io_read_some(fd, &text, READ_BYTES)) > 0)
		continue;
	if (len == 0)
		return buf_take(&text);
	buf_free(&text);
	errno = (int)-len;
	return NULL;
}

static int write_text(int dir, const char *name, const char *text)
{
	auto_close int fd = open_in(dir, name, O_WRONLY);
	return fd < 0 || write(fd, text, strlen(text)) < 0 ? -errno : 0;
}

static int write_number(int dir, const char *name, uint64_t value)
{
	char text[24];
	(void)snprintf(text, sizeof(text), "%" PRIu64, value);
	return write_text(dir, name, text);
}

/* Finds the number on the line that starts with `key`. */
static int find_number(const char *text, const char *key, uint64_t *out)
{
	size_t key_len = strlen(key);
	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (strncmp(line, key, key_len) != 0)
			continue;
		char *end;
		uint64_t value = strtoull(line + key_len, &end, 10);
		if (end == line + key_len)
			break;
		*out = value;
		return 0;
	}
	return -ENODATA;
}

static int read_number(int dir, const char *name, const char *key, uint64_t *out)
{
	auto_free char *text = read_text(dir, name);
	return text ? find_number(text, key, out) : -errno;
}

/* Opens paths[i] under dirs[i] for each of the version's hierarchies. */
static int open_folders(int version, const int dirs[], const char *const paths[],
			struct cgroup *out)
{
	struct cgroup group = { version, { -1, -1, -1, -1 } };
	for (int i = 0; i < folder_count(&group); i++) {
		group.dir[i] = openat(dirs[i], paths[i], OPEN_FOLDER);
		if (group.dir[i] < 0) {
			int rc = -errno;
			cgroup_close(&group);
			return rc;
		}
	}
	*out = group;
	return 0;
}

/* Fills `paths` and returns the version: 1 where the memory controller is in a v1 hierarchy. */
static int locate(pid_t pid, struct cgroup_path paths[CGROUP_CONTROLLERS])
{
	char name[32] = "/proc/self/cgroup";
	if (pid)
		(void)snprintf(name, sizeof(name), "/proc/%d/cgroup", pid);
	auto_free char *groups = read_text(AT_FDCWD, name);
	if (!groups)
		return errno == ENOENT ? -ESRCH : -errno;
	auto_free char *mounts = read_text(AT_FDCWD, "/proc/self/mountinfo");
	if (!mounts)
		return -errno;
	for (int i = 0; i < CGROUP_CONTROLLERS; i++) {
		int rc = cgroup_path_find(groups, mounts, controller_names[i], &paths[i]);
		if (rc == -ENOENT && i == CGROUP_MEMORY) {
			rc = cgroup_path_find(groups, mounts, "", &paths[0]);
			return rc < 0 ? rc : 2;
		}
		if (rc < 0)
			return rc;
	}
	return 1;
}

static int open_paths(int version, const struct cgroup_path paths[], struct cgroup *out)
{
	const int dirs[] = { AT_FDCWD, AT_FDCWD, AT_FDCWD, AT_FDCWD };
	const char *const names[] = { paths[0].group, paths[1].group, paths[2].group,
				      paths[3].group };
	return open_folders(version, dirs, names, out);
}

int cgroup_open_pid(pid_t pid, const char *marker, struct cgroup *out)
{
	struct cgroup_path paths[CGROUP_CONTROLLERS] = { 0 };
	struct cgroup group = { .version = locate(pid, paths) };
	if (group.version < 0)
		return group.version;
	for (int i = 0; marker && i < folder_count(&group); i++)
		if (!strstr(paths[i].group, marker))
			return -ESRCH;
	return open_paths(group.version, paths, out);
}

int cgroup_open_child(const struct cgroup *parent, const char *name, struct cgroup *out)
{
	if (!parent->version)
		return -EBADF;
	const char *const names[] = { name, name, name, name };
	return open_folders(parent->version, parent->dir, names, out);
}

void cgroup_close(struct cgroup *group)
{
	for (int i = 0; i < folder_count(group); i++)
		if (group->dir[i] >= 0)
			close(group->dir[i]);
	*group = (struct cgroup){ 0 };
}

int cgroup_create(const struct cgroup *parent, const char *name, struct cgroup *out)
{
	for (int i = 0; i < folder_count(parent); i++)
		if (mkdirat(parent->dir[i], name, 0755) < 0 && errno != EEXIST)
			return -errno;
	return cgroup_open_child(parent, name, out);
}

int cgroup_remove(const struct cgroup *parent, const char *name)
{
	/* The first folder goes last, so whoever lists it finds a group that is half removed. */
	for (int i = folder_count(parent) - 1; i >= 0; i--)
		if (unlinkat(parent->dir[i], name, AT_REMOVEDIR) < 0 && errno != ENOENT)
			return -errno;
	return 0;
}

/* Lets the group's children have limits. It can then hold no process itself. */
static int enable_controllers(const struct cgroup *group)
{
	if (group->version == 1)
		return 0;
	return write_text(folder(group, 0), "cgroup.subtree_control", "+memory +cpu +pids");
}

static bool is_delegated(const char *path)
{
	char value = 0;
	return (getxattr(path, "trusted.delegate", &value, 1) == 1 ||
		getxattr(path, "user.delegate", &value, 1) == 1) &&
	       value == '1';
}

static int evacuate(const struct cgroup *group)
{
	auto_free char *pids = read_text(group->dir[0], "cgroup.procs");
	if (!pids)
		return -errno;
	if (mkdirat(group->dir[0], SERVICE_LEAF, 0755) < 0 && errno != EEXIST)
		return -errno;
	for (char *lines = pids; lines && *lines;) {
		int rc = write_text(group->dir[0], SERVICE_LEAF "/cgroup.procs",
				    strsep(&lines, "\n"));
		if (rc < 0 && rc != -ESRCH)
			return rc;
	}
	return 0;
}

/* The caller is in the delegated group itself, or in its leaf after an earlier start. */
static void climb_to_delegated(struct cgroup_path *path)
{
	if (is_delegated(path->group) || strcmp(path->group, path->mount) == 0)
		return;
	char *slash = strrchr(path->group, '/');
	if (slash)
		*slash = '\0';
	if (!is_delegated(path->group))
		memcpy(path->group, path->mount, sizeof(path->group));
}

int cgroup_open_delegated(struct cgroup *out)
{
	struct cgroup_path paths[CGROUP_CONTROLLERS] = { 0 };
	int version = locate(0, paths);
	if (version < 0)
		return version;
	if (version == 2)
		climb_to_delegated(&paths[0]);
	struct cgroup group = { 0 };
	int rc = open_paths(version, paths, &group);
	if (rc < 0)
		return rc;
	rc = enable_controllers(&group);
	/* Repeated, because a process may fork while the others are moved. */
	for (int tries = 0; rc == -EBUSY && tries < MAX_EVACUATIONS; tries++) {
		rc = evacuate(&group);
		if (rc == 0)
			rc = enable_controllers(&group);
	}
	if (rc < 0)
		cgroup_close(&group);
	else
		*out = group;
	return rc;
}

/* A kernel without swap accounting lacks the file, which is harmless only without swap. */
static int limit_swap(int dir, const char *name, uint64_t bytes)
{
	int rc = write_number(dir, name, bytes);
	if (rc != -ENOENT)
		return rc;
	struct sysinfo host;
	return sysinfo(&host) == 0 && host.totalswap == 0 ? 0 : -ENOTSUP;
}

static int set_memory_v1(int dir, uint64_t bytes)
{
	/* The limit on memory plus swap may never be below that on memory: a rise starts there. */
	int rc = write_number(dir, "memory.limit_in_bytes", bytes);
	bool rising = rc == -EINVAL;
	if (rc == 0 || rising)
		rc = limit_swap(dir, "memory.memsw.limit_in_bytes", bytes);
	if (rc == 0 && rising)
		rc = write_number(dir, "memory.limit_in_bytes", bytes);
	if (rc < 0)
		return rc;
	/* v1 counts TCP buffers apart, and only once they have a limit. */
	rc = write_number(dir, "memory.kmem.tcp.limit_in_bytes", bytes);
	return rc == -ENOENT || rc == -ENOTSUP ? 0 : rc;
}

int cgroup_set_memory(const struct cgroup *group, uint64_t bytes)
{
	int dir = folder(group, CGROUP_MEMORY);
	if (group->version == 1)
		return set_memory_v1(dir, bytes);
	int rc = limit_swap(dir, "memory.swap.max", 0);
	return rc < 0 ? rc : write_number(dir, "memory.max", bytes);
}

int cgroup_set_cpu(const struct cgroup *group, uint64_t quota_us, uint64_t period_us)
{
	int dir = folder(group, CGROUP_CPU);
	if (group->version == 1) {
		int rc = write_number(dir, "cpu.cfs_period_us", period_us);
		return rc < 0 ? rc : write_number(dir, "cpu.cfs_quota_us", quota_us);
	}
	char text[48];
	(void)snprintf(text, sizeof(text), "%" PRIu64 " %" PRIu64, quota_us, period_us);
	return write_text(dir, "cpu.max", text);
}

int cgroup_set_pids(const struct cgroup *group, uint64_t max)
{
	return write_number(folder(group, CGROUP_PIDS), "pids.max", max);
}

int cgroup_oom_kills(const struct cgroup *group, uint64_t *out)
{
	const char *name = group->version == 1 ? "memory.oom_control" : "memory.events";
	return read_number(folder(group, CGROUP_MEMORY), name, "oom_kill ", out);
}

int cgroup_cpu_usage(const struct cgroup *group, uint64_t *ns)
{
	int dir = folder(group, CGROUP_CPUACCT);
	if (group->version == 1)
		return read_number(dir, "cpuacct.usage", "", ns);
	uint64_t us = 0;
	int rc = read_number(dir, "cpu.stat", "usage_usec ", &us);
	if (rc == 0)
		*ns = us * 1000;
	return rc;
}

int cgroup_memory(const struct cgroup *group, struct cgroup_memory *out)
{
	int dir = folder(group, CGROUP_MEMORY);
	bool v1 = group->version == 1;
	auto_free char *stat = read_text(dir, "memory.stat");
	if (!stat)
		return -errno;
	uint64_t anonymous = 0, shared = 0, cached = 0, kernel = 0, peak = 0;
	find_number(stat, v1 ? "rss " : "anon ", &anonymous);
	find_number(stat, "shmem ", &shared);
	find_number(stat, v1 ? "cache " : "file ", &cached);
	if (v1) {
		read_number(dir, "memory.kmem.usage_in_bytes", "", &kernel);
		read_number(dir, "memory.max_usage_in_bytes", "", &peak);
		write_number(dir, "memory.max_usage_in_bytes", 0);
	} else {
		find_number(stat, "kernel ", &kernel);
		read_number(dir, "memory.peak", "", &peak);
	}
	/* The page cache's figure includes tmpfs pages. */
	uint64_t others = cached - MIN(cached, shared) + kernel;
	*out = (struct cgroup_memory){ anonymous + shared, peak - MIN(peak, others),
				       v1 ? 0 : peak };
	return 0;
}

/* Returns how many threads had to be moved. */
static int bind_listed_threads(const struct cgroup *group, const cpu_set_t *wanted)
{
	auto_free char *threads = read_text(folder(group, CGROUP_PIDS),
					    group->version == 1 ? "tasks" : "cgroup.threads");
	if (!threads)
		return -errno;
	int moved = 0;
	for (char *lines = threads; lines;) {
		pid_t thread = (pid_t)strtol(strsep(&lines, "\n"), NULL, 10);
		cpu_set_t has;
		if (thread <= 0 ||
		    (sched_getaffinity(thread, sizeof(has), &has) == 0 && CPU_EQUAL(&has, wanted)))
			continue;
		if (sched_setaffinity(thread, sizeof(*wanted), wanted) < 0 && errno != ESRCH)
			return -errno;
		moved++;
	}
	return moved;
}

int cgroup_bind_to_core(const struct cgroup *group, int core)
{
	cpu_set_t wanted;
	CPU_ZERO(&wanted);
	CPU_SET(core, &wanted);
	/* Repeated, because a thread may start another before it is moved. */
	int moved = 1;
	for (int round = 0; moved > 0 && round < MAX_BINDING_ROUNDS; round++)
		moved = bind_listed_threads(group, &wanted);
	return moved > 0 ? -EBUSY : moved;
}

int cgroup_kill(const struct cgroup *group)
{
	int dir = folder(group, CGROUP_PIDS);
	int rc = group->version == 2 ? write_text(dir, "cgroup.kill", "1") : -ENOENT;
	if (rc != -ENOENT)
		return rc;
	/* With forks stopped, the list is complete. Should that fail, kill what it does show. */
	rc = cgroup_set_pids(group, 0);
	auto_free char *pids = read_text(dir, "cgroup.procs");
	if (!pids)
		return -errno;
	for (char *lines = pids; lines;) {
		pid_t pid = (pid_t)strtol(strsep(&lines, "\n"), NULL, 10);
		if (pid > 0 && kill(pid, SIGKILL) < 0 && errno != ESRCH)
			rc = -errno;
	}
	return rc;
}

int cgroup_enter(const struct cgroup *group)
{
	/* Moving one thread, through `tasks`, spares a lock that waits for an RCU grace period. */
	const char *name = group->version == 1 ? "tasks" : "cgroup.procs";
	int rc = -EBADF;
	for (int i = 0; i < folder_count(group); i++) {
		rc = write_text(group->dir[i], name, "0");
		if (rc < 0)
			break;
	}
	return rc;
}
