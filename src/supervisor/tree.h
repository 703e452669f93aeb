/*
 * Walking and emptying folders that a hostile program has written to. No process but the supervisor
 * may be running.
 *
 * gVisor ignores SANDBOX_TMPFS_INODES. To bound their time, these functions give -EMLINK past it.
 */
#pragma once

#include <sys/stat.h>

#include "base/slice.h"

struct tree_entry {
	int parent_fd;
	const char *name;
	const char *path; /* as open() would take it */
	struct stat status;
};

typedef int tree_visit_fn(void *context, const struct tree_entry *entry);

/*
 * Visits everything below `folder`, which is "." or ends in a slash, in the order of its names and
 * a folder before its content. Follows no link. Stops at the first result that is not 0, and
 * returns it. A folder that is locked or too deep is an error, which stops the walk only if
 * `strict`.
 */
int tree_walk(const char *folder, bool strict, tree_visit_fn *visit, void *context);

/* Removes everything below `folder`, however deep or locked. 0 or a negative errno. */
int tree_empty(const char *folder);

/* Removes a file, a link or a whole folder. A path that does not exist is no error. */
int tree_remove(const char *path);

/* The cause of an error that a job's own files can bring about; NULL for any other. */
const char *tree_explain(int rc);

/* `*`, `?` and `[...]` stay within one part of the path; a part that is `**` spans any number. */
bool tree_glob_matches(const char *glob, const char *path);
