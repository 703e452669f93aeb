/* What the process that becomes a native sandbox is told, and how it reports a failed step. */
#pragma once

#include <linux/filter.h>

#include "base/slice.h"
#include "launcher/cgroup/cgroup.h"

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
	uint64_t scratch_bytes; /* see struct sandbox_plan */
	uid_t uid_base;
	const struct cgroup *cgroup;
	const struct sock_fprog *filter;
	int supervisor_fd;
	int stream_fd; /* becomes its stdin and stdout */
	void *stack;   /* see clone_and_run() */
	int64_t start_timeout_ms;
};

/* The new process's own state. */
struct jail {
	const struct jail_plan *plan;
	int report_fd;
	uid_t uid;
};

/* What it writes to `report_fd` before it exits. */
struct jail_failure {
	int code;
	char step[96];
};

/* If `result` is negative, reports the step and errno to the parent, and exits. */
void jail_must(const struct jail *jail, long result, const char *step);
