#include "config/disk.h"

#include <sys/param.h>
#include <sys/statvfs.h>

#include "base/slice.h"

/* The default reserve is a quarter of the disk, within these. */
#define LEAST_RESERVE_BYTES (32 * (int64_t)MIB)
#define MOST_RESERVE_BYTES (256 * (int64_t)MIB)

struct disk_space disk_space_of(const struct settings *settings, const char *folder)
{
	struct statvfs disk;
	/* A file system without a size, such as ramfs, reports no blocks. */
	if (statvfs(folder, &disk) < 0 || disk.f_blocks == 0)
		return (struct disk_space){ 0 };
	int64_t quarter_bytes = (int64_t)(disk.f_blocks * disk.f_frsize / 4);
	return (struct disk_space){
		.known = true,
		.free_bytes = (int64_t)(disk.f_bavail * disk.f_frsize),
		.reserve_bytes =
			settings->min_free_disk_mb
				? settings->min_free_disk_mb * (int64_t)MIB
				: MAX(LEAST_RESERVE_BYTES, MIN(quarter_bytes, MOST_RESERVE_BYTES)),
	};
}

int64_t disk_spare_bytes(const struct settings *settings, const char *folder)
{
	struct disk_space disk = disk_space_of(settings, folder);
	return disk.known ? disk.free_bytes - disk.reserve_bytes : INT64_MAX;
}
