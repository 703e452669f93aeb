/*
 * Starts the supervisor in new namespaces. The new process comes from a threaded one and may share
 * its memory. So until it executes the supervisor it does not allocate, take a lock or write to
 * anything but its own stack: all it needs is in the plan.
 */
#pragma once

#include <linux/filter.h>

#include "base/error.h"
#include "base/slice.h"
#include "launcher/cgroup.h"

/* A job's uid and gid are NATIVE_UID_BASE plus a number below this. */
#define JAIL_UID_RANGE (1U << 20)
#define JAIL_HOSTNAME "sandbox"
#define JAIL_USER "nobody"
#define JAIL_GROUP "nogroup"

struct jail_plan {
	const char *folder; /* struct rootfs's */
	char *const *env;
	/* The image's /etc/passwd and /etc/group, without JAIL_USER and JAIL_GROUP. */
	struct slice passwd, group;
	uint64_t tmpfs_bytes;
	uid_t uid_base;
	const struct cgroup *cgroup;
	const struct sock_fprog *filter;
	int supervisor_fd;
	int stream_fd; /* becomes its stdin and stdout */
};

/* Returns a pidfd once the supervisor runs. If any step fails, no process is left. */
int jail_start(const struct jail_plan *plan, struct error *err);

/* Kills pid 1, which takes the namespace's other processes with it. */
void jail_kill(int pidfd);
/* Waits until all of them are gone: 0 or -ETIMEDOUT. */
int jail_reap(int pidfd, int64_t deadline_ms);

/* What follows is for the new process. */

struct jail {
	const struct jail_plan *plan;
	int report_fd;
	uid_t uid;
};

/* If `result` is negative, reports the step and errno to the parent, and exits. */
void jail_must(const struct jail *jail, long result, const char *step);
/* Builds the job's view of the file system, and pivots into it. */
void jail_enter_root(const struct jail *jail);
