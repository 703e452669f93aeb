/*
 * Control groups, v1 and v2, behind one handle. Every function returns 0 or a negative errno,
 * logs nothing, and is safe to call from any thread.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/cleanup.h"

enum cgroup_controller {
	CGROUP_MEMORY,
	CGROUP_CPU,
	CGROUP_PIDS,
	CGROUP_CPUACCT,
	CGROUP_CONTROLLERS,
};

/* An open group. All zeroes is a closed one. */
struct cgroup {
	int version;		     /* 1 or 2; 0 when closed */
	int dir[CGROUP_CONTROLLERS]; /* v1: a folder per controller; v2: dir[0] alone */
};

/*
 * Opens the group that `pid` is in; 0 means the caller. Unless `marker` is NULL the group's path
 * must hold it, else -ESRCH: pass a container's id, so that a reused pid, or the pid of a daemon
 * on another host, never leads to a stranger's group.
 */
int cgroup_open_pid(pid_t pid, const char *marker, struct cgroup *out);
int cgroup_open_child(const struct cgroup *parent, const char *name, struct cgroup *out);
/*
 * Opens a group in which the caller may make children with limits. On v1 that is its own. On v2
 * it is the one that systemd delegated to it, whose processes move to a leaf, else the root.
 */
int cgroup_open_delegated(struct cgroup *out);
void cgroup_close(struct cgroup *group);
#define auto_cgroup CLEANUP(cgroup_close)

/* Makes the child group if it is missing, and opens it. */
int cgroup_create(const struct cgroup *parent, const char *name, struct cgroup *out);
/* -EBUSY while the group holds a process. A missing group counts as removed. */
int cgroup_remove(const struct cgroup *parent, const char *name);

/*
 * Raises or lowers the memory limit, with no swap beyond it. Below the current usage it fails
 * with -EBUSY on v1 and kills on v2. -ENOTSUP if the host has swap that cannot be limited.
 */
int cgroup_set_memory(const struct cgroup *group, uint64_t bytes);
int cgroup_set_cpu(const struct cgroup *group, uint64_t quota_us, uint64_t period_us);
int cgroup_set_pids(const struct cgroup *group, uint64_t max);

/* Processes that the OOM killer has ended in the group since it was made. */
int cgroup_oom_kills(const struct cgroup *group, uint64_t *out);
/* CPU time of every process that has been in the group. */
int cgroup_cpu_usage(const struct cgroup *group, uint64_t *ns);

struct cgroup_memory {
	/* Anonymous and tmpfs pages. */
	uint64_t resident_bytes;
	/*
	 * The group's peak, less the page cache and the kernel's memory that it has now; 0 before
	 * Linux 5.19 on v2. On v1 each call starts a new peak, if the caller may write to the
	 * group.
	 */
	uint64_t peak_bytes;
	/* As in struct sandbox_usage. */
	uint64_t lifetime_peak_bytes;
};

int cgroup_memory(const struct cgroup *group, struct cgroup_memory *out);

/* Binds every thread in the group to one core. Those that they start later inherit that. */
int cgroup_bind_to_core(const struct cgroup *group, int core);

/* Sends SIGKILL to every process in the group, and does not wait for them to end. */
int cgroup_kill(const struct cgroup *group);

/* Moves the calling process, which must have one thread, into the group. Async-signal-safe. */
int cgroup_enter(const struct cgroup *group);
