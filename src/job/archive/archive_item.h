/* One file, link or folder of an archive. */
#pragma once

#include <sys/stat.h>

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
