/*
 * Unpacks an untrusted zip or tar, gzipped or not, in memory. It writes no file and starts no
 * program.
 */
#pragma once

#include "base/error.h"
#include "job/archive/archive_item.h"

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
