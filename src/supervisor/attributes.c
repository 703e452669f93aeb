#include "supervisor/attributes.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/limits.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/cleanup.h"
#include "base/slice.h"

/* The others, such as SELinux's label, only the host can set. */
static bool is_the_programs(const char *name)
{
	return slice_starts_with(slice_of(name), "user.") ||
	       slice_starts_with(slice_of(name), "system.posix_acl_");
}

static int remove_extended(int fd)
{
	static char names[XATTR_LIST_MAX];
	ssize_t len = flistxattr(fd, names, sizeof(names));
	if (len < 0)
		return errno == ENOTSUP ? 0 : -errno;
	for (const char *name = names; name < names + len; name += strlen(name) + 1)
		if (is_the_programs(name) && fremovexattr(fd, name) < 0)
			return -errno;
	return 0;
}

/* A kernel that cannot read these back has not stored them either. */
static int remove_flags(int fd)
{
	int flags = 0;
	if (ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0 && flags &&
	    ioctl(fd, FS_IOC_SETFLAGS, &(int){ 0 }) < 0)
		return -errno;
	uint64_t hint = 0;
	if (fcntl(fd, F_GET_RW_HINT, &hint) == 0 && hint &&
	    fcntl(fd, F_SET_RW_HINT, &(uint64_t){ 0 }) < 0)
		return -errno;
	return 0;
}

int attributes_reset_folder(const char *path)
{
	auto_close int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int rc = fd < 0 ? -errno : remove_extended(fd);
	if (rc == 0)
		rc = remove_flags(fd);
	attributes_reset_times(path);
	return rc;
}

void attributes_reset_times(const char *path)
{
	/* We have the program's user, so where this is refused, it was refused too. */
	utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
}
