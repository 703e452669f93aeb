#include "worker/attempt/spool.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/io.h"
#include "config/disk.h"

static int open_nameless(const char *cache_dir)
{
	auto_free char *folder = xasprintf("%s/spool", cache_dir);
	int r = io_make_dirs(folder, 0700, NULL);
	if (r < 0)
		return r;
	int fd = open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
	if (fd < 0 && errno == EOPNOTSUPP) {
		/* A kill between these two calls leaves only an empty file. */
		auto_free char *path = xasprintf("%s/XXXXXX", folder);
		fd = mkostemp(path, O_CLOEXEC);
		if (fd >= 0)
			unlink(path);
	}
	return fd < 0 ? -errno : fd;
}

enum sandbox_status spool_begin(struct sandbox_connection *sandbox, int *fd, uint64_t max_bytes)
{
	const struct settings *settings = sandbox->settings;
	int r = 0;
	if (*fd < 0)
		r = *fd = open_nameless(settings->cache_dir);
	else if (ftruncate(*fd, 0) < 0 || lseek(*fd, 0, SEEK_SET) < 0)
		r = -errno;
	if (r < 0)
		return sandbox_error(sandbox, SANDBOX_FAILED,
				     "cannot keep the program's output in CACHE_DIR: %s",
				     strerror(-r));
	if (disk_spare_bytes(settings, settings->cache_dir) < (int64_t)max_bytes)
		return sandbox_error(
			sandbox, SANDBOX_AWAY,
			"CACHE_DIR has no room for the program's output (MIN_FREE_DISK_MB)");
	return SANDBOX_OK;
}

struct byte_source spool_content(int fd)
{
	off_t len = lseek(fd, 0, SEEK_CUR);
	return (struct byte_source){ .fd = fd, .file_len = (uint64_t)MAX(len, 0) };
}
