/* Where a process's control groups are in the file system. Pure: it only reads the texts given. */
#pragma once

#include <limits.h>

struct cgroup_path {
	char mount[PATH_MAX]; /* the hierarchy's mount point */
	char group[PATH_MAX]; /* the group's folder, at or below it */
};

/*
 * Finds the group from /proc/PID/cgroup and the caller's /proc/self/mountinfo. `controller` names
 * a v1 controller; "" means v2. -ENOENT if the process is in no such hierarchy, or no mount shows
 * its group.
 */
int cgroup_path_find(const char *membership, const char *mountinfo, const char *controller,
		     struct cgroup_path *out);
