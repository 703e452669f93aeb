/*
 * Unpacks an untrusted zip or tar, gzipped or not, in memory. It writes no file and starts no
 * program.
 */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/slice.h"

/* Files, links and folders, also the folders that only a path implies. */
#define ARCHIVE_MAX_ITEMS 4096

struct archive_item {
	/* As relative_path_clean() leaves it. */
	const char *path;
	/* S_IFREG with 0644 or 0755, S_IFDIR with 0755, or S_IFLNK with 0777. */
	mode_t mode;
	/* NULL but for a link. It never leads out of the folder. */
	const char *link_target;
	uint64_t size;
	/* Empty without `with_content`. */
	struct slice content;
	/* The name of the folder that was taken off the front of every path, or NULL. */
	const char *stripped_folder;
};

struct archive_options {
	/* For all files together, each rounded up to whole pages of 4 KiB. */
	uint64_t max_bytes;
	/* Holds every file in memory during the walk. Without it they are decoded and dropped. */
	bool with_content;
	/* By default, an archive that holds just one folder stands for that folder's content. */
	bool keep_top_folder;
};

/* The item lasts until the function returns. A result below 0 ends the walk. */
typedef int archive_visit_fn(void *context, const struct archive_item *item, struct error *err);

/*
 * Checks the whole archive, and only then visits its items in the order of their paths, so each
 * folder before its content. A hard link is a copy, the last file with a path wins, and what
 * macOS adds (__MACOSX, .DS_Store, ._*) is left out.
 *
 * -E2BIG for too many items, too many bytes or too long a path; -EINVAL for any other fault of
 * the archive; or the result of `visit`.
 */
int archive_walk(struct slice bytes, const struct archive_options *options, archive_visit_fn *visit,
		 void *context, struct error *err);
