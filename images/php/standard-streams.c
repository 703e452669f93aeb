/*
 * Preloaded into PHP, which follows links by itself and so cannot open /dev/stdin when that is a
 * pipe: the last link reads "pipe:[N]". This hides those links, and the kernel then follows them.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

int lstat(const char *file, struct stat *buf)
{
	int is_stream = strncmp(file, "/dev/std", strlen("/dev/std")) == 0;
	return fstatat(AT_FDCWD, file, buf, is_stream ? 0 : AT_SYMLINK_NOFOLLOW);
}
