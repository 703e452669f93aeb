/* How much of a disk cee may still fill. */
#pragma once

#include "config/settings.h"

struct disk_space {
	/* False if the folder cannot be examined. The figures are then 0. */
	bool known;
	int64_t free_bytes;
	/* What is to stay free: MIN_FREE_DISK_MB, or its default for a disk of this size. */
	int64_t reserve_bytes;
};

/* Of the file system that holds `folder`. */
struct disk_space disk_space_of(const struct settings *settings, const char *folder);

/* The free bytes above the reserve. Negative if the disk is short; INT64_MAX if it is unknown. */
int64_t disk_spare_bytes(const struct settings *settings, const char *folder);
