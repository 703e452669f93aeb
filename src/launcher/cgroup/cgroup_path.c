#include "launcher/cgroup/cgroup_path.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"

static bool list_has(char *list, const char *word)
{
	while (list)
		if (strcmp(strsep(&list, ","), word) == 0)
			return true;
	return false;
}

/* Lines are "ID:CONTROLLER,...:PATH". */
static const char *find_membership(char *lines, const char *controller)
{
	while (lines) {
		char *line = strsep(&lines, "\n");
		strsep(&line, ":");
		char *controllers = strsep(&line, ":");
		if (line && list_has(controllers, controller))
			return line;
	}
	return NULL;
}

/* The part of `path` under `root`, or NULL if it lies elsewhere. */
static const char *path_below(const char *path, const char *root)
{
	size_t len = strcmp(root, "/") == 0 ? 0 : strlen(root);
	if (strncmp(path, root, len) != 0 || (path[len] != '/' && path[len] != '\0'))
		return NULL;
	if (strncmp(path + len, "/..", 3) == 0) /* outside the reader's cgroup namespace */
		return NULL;
	return strcmp(path + len, "/") == 0 ? "" : path + len;
}

/* What follows " - " in a line of mountinfo: "TYPE SOURCE OPTION,...". */
static bool is_hierarchy(char *tail, const char *controller)
{
	const char *type = strsep(&tail, " ");
	strsep(&tail, " ");
	if (!*controller)
		return strcmp(type, "cgroup2") == 0;
	return strcmp(type, "cgroup") == 0 && list_has(tail, controller);
}

int cgroup_path_find(const char *membership, const char *mountinfo, const char *controller,
		     struct cgroup_path *out)
{
	auto_free char *groups = xstrdup(membership);
	auto_free char *mounts = xstrdup(mountinfo);
	const char *path = find_membership(groups, controller);
	for (char *lines = mounts; path && lines;) {
		char *line = strsep(&lines, "\n"); /* "ID PARENT DEVICE ROOT POINT ... - TAIL" */
		char *dash = strstr(line, " - ");
		if (!dash || !is_hierarchy(dash + 3, controller))
			continue;
		for (int skipped = 0; skipped < 3; skipped++)
			strsep(&line, " ");
		const char *root = strsep(&line, " ");
		const char *point = strsep(&line, " ");
		const char *below = point ? path_below(path, root) : NULL;
		if (!below)
			continue;
		if (snprintf(out->group, sizeof(out->group), "%s%s", point, below) >= PATH_MAX)
			return -ENAMETOOLONG;
		memcpy(out->mount, point, strlen(point) + 1);
		return 0;
	}
	return -ENOENT;
}
