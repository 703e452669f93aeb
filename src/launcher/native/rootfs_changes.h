/*
 * Notices changes to an exported root, whose id says nothing of what was done to its files since.
 *
 * It compares the times of change of the root's folders, programs and shared libraries, which takes
 * a few milliseconds. So it sees any file that is added, removed or replaced, but of the files that
 * are rewritten in place only those two kinds. Watches by inotify would see more, but the roots of
 * many languages would use up the allowance that all of root's processes share.
 */
#pragma once

#include "base/buf.h"
#include "base/digest.h"
#include "config/settings.h"

/* Set `since_unix_us`, and leave the rest zeroed. */
struct rootfs_changes {
	/* The first look reports what has changed since then. */
	int64_t since_unix_us;
	bool listed;
	/* What is compared, as paths from the root's folder, each with its NUL. */
	struct buf paths;
	struct digest state;
};

/* Whether the image's root has changed since the last call. It may have appeared or gone. */
bool rootfs_changes_look(struct rootfs_changes *changes, const struct settings *settings,
			 const char *image);
void rootfs_changes_free(struct rootfs_changes *changes);
