#include "base/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/alloc.h"
#include "base/io.h"

#define MAX_LINKS 16
/* Each level holds a descriptor. */
#define MAX_REMOVE_DEPTH 512
#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

/* Whether the account could put something else in the place of `entry`, or may have made it. */
static bool account_controls(int folder_fd, const struct stat *entry, bool is_last,
			     const struct account *account)
{
	struct stat folder;
	if (fstat(folder_fd, &folder) < 0 || folder.st_uid == account->uid)
		return true;
	/* With an access list, the group's bits are the most that it grants to any account. */
	bool in_group = folder.st_gid == account->gid ||
			fgetxattr(folder_fd, "system.posix_acl_access", NULL, 0) > 0;
	if (!(folder.st_mode & (in_group ? S_IWGRP | S_IWOTH : S_IWOTH)))
		return false;
	if (!(folder.st_mode & S_ISVTX))
		return true;
	if (S_ISDIR(entry->st_mode))
		return entry->st_uid == account->uid && !is_last;
	return entry->st_uid == account->uid || entry->st_nlink > 1;
}

/* Examines `name`, after making it a folder if it is missing. */
static int examine_or_make(int folder_fd, const char *name, mode_t mode, struct stat *out)
{
	if (fstatat(folder_fd, name, out, AT_SYMLINK_NOFOLLOW) == 0)
		return 0;
	mode_t mask = umask(0);
	int made = mkdirat(folder_fd, name, mode);
	umask(mask);
	if (made < 0 && errno != EEXIST)
		return -errno;
	return fstatat(folder_fd, name, out, AT_SYMLINK_NOFOLLOW) < 0 ? -errno : 0;
}

/* Resolves `path` a name at a time, as the kernel would, and checks each step. */
static int walk(const char *path, mode_t mode, const struct account *account, struct error *err)
{
	auto_close int fd = open("/", OPEN_FOLDER);
	auto_free char *remaining = xstrdup(path);
	struct slice rest = slice_of(remaining);
	int links = 0;
	for (struct slice part; fd >= 0 && slice_split(&rest, '/', &part);) {
		if (!part.len)
			continue;
		auto_free char *name = slice_dup(part);
		struct stat entry;
		int r = examine_or_make(fd, name, rest.len ? 0755 : mode, &entry);
		if (r < 0)
			return error_set(err, r, "cannot create the folder %s: %s", path,
					 strerror(-r));
		if (account_controls(fd, &entry, !rest.len, account))
			return error_set(err, EPERM,
					 "root does not follow %s, because the user %s can replace "
					 "\"%s\" in it; choose a folder elsewhere, such as under "
					 "/var/lib",
					 path, account->name, name);
		char target[PATH_MAX] = "";
		if (S_ISLNK(entry.st_mode)) {
			if (++links > MAX_LINKS ||
			    readlinkat(fd, name, target, sizeof(target) - 1) < 0)
				return error_set(err, ELOOP, "cannot follow the links in %s", path);
			char *joined = xasprintf("%s/%.*s", target, SLICE_ARGS(rest));
			free(remaining);
			remaining = joined;
			rest = slice_of(remaining);
		}
		auto_close int parent_fd = fd;
		fd = openat(parent_fd, !*target ? name : *target == '/' ? "/" : ".", OPEN_FOLDER);
	}
	return fd < 0 ? error_errno(err, "cannot open the folder %s", path) : take_fd(&fd);
}

int folder_open(const char *path, mode_t mode, const struct account *account, struct error *err)
{
	if (geteuid() == 0)
		return walk(path, mode, account, err);
	int r = io_make_dirs(path, mode, err);
	if (r < 0)
		return r;
	int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? error_errno(err, "cannot open the folder %s", path) : fd;
}

/* O_PATH opens nothing, so neither a FIFO nor a device is touched before it is examined. */
static int open_path_only(int folder_fd, const char *name, mode_t type, struct stat *status)
{
	auto_close int fd = openat(folder_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 || fstat(fd, status) < 0)
		return error_negative(errno);
	return (status->st_mode & S_IFMT) == type && status->st_nlink <= 1 ? take_fd(&fd) : -EPERM;
}

int folder_open_file(int folder_fd, const char *name, int flags, uid_t owner)
{
	struct stat status;
	auto_close int path_fd = open_path_only(folder_fd, name, S_IFREG, &status);
	if (path_fd < 0)
		return path_fd;
	if (status.st_uid != owner)
		return -EPERM;
	auto_free char *path = xasprintf("/proc/self/fd/%d", path_fd);
	int fd = open(path, flags | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int folder_claim_file(int folder_fd, const char *name, int flags, mode_t mode)
{
	int fd = folder_open_file(folder_fd, name, flags, geteuid());
	if (fd == -EPERM)
		folder_remove(folder_fd, name);
	else if (fd != -ENOENT)
		return fd;
	fd = openat(folder_fd, name, flags | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (fd >= 0)
		return fd;
	/* Another process of the caller's may have made it meanwhile. */
	return errno == EEXIST ? folder_open_file(folder_fd, name, flags, geteuid()) : -errno;
}

static void close_listing(DIR **listing)
{
	if (*listing)
		closedir(*listing);
}

static bool is_empty(int folder_fd)
{
	CLEANUP(close_listing) DIR *listing = fdopendir(openat(folder_fd, ".", OPEN_FOLDER));
	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
		    strcmp(entry->d_name, "lost+found") != 0)
			return false;
	return listing != NULL;
}

int folder_provide(const char *path, const char *user, struct error *err)
{
	struct account account;
	int r = process_account(user, &account, err);
	auto_close int fd = r < 0 ? r : folder_open(path, 0700, &account, err);
	if (fd < 0)
		return fd;
	struct stat status;
	/* A sticky folder, such as /tmp, is meant for everyone. */
	if (geteuid() != 0 || fstat(fd, &status) < 0 || status.st_uid != 0 ||
	    (status.st_mode & S_ISVTX) || !is_empty(fd))
		return 0;
	if (fchown(fd, account.uid, account.gid) < 0 || fchmod(fd, 0700) < 0)
		return error_errno(err, "cannot give %s to %s", path, account.name);
	return 0;
}

static int remove_entry(int folder_fd, const char *name, int depth)
{
	if (unlinkat(folder_fd, name, 0) == 0 || errno == ENOENT)
		return 0;
	if (errno != EISDIR)
		return -errno;
	if (depth == MAX_REMOVE_DEPTH)
		return -ELOOP;
	auto_close int fd = openat(folder_fd, name, OPEN_FOLDER);
	struct stat outer;
	struct stat inner;
	if (fd < 0 || fstat(folder_fd, &outer) < 0 || fstat(fd, &inner) < 0)
		return -errno;
	if (inner.st_dev != outer.st_dev)
		return -EXDEV;
	CLEANUP(close_listing) DIR *listing = fdopendir(fd);
	if (!listing)
		return -errno;
	int listed_fd = take_fd(&fd);
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
			continue;
		int r = remove_entry(listed_fd, entry->d_name, depth + 1);
		if (r < 0)
			return r;
	}
	return unlinkat(folder_fd, name, AT_REMOVEDIR) < 0 ? -errno : 0;
}

int folder_remove(int folder_fd, const char *name)
{
	return remove_entry(folder_fd, name, 0);
}

int folder_open_socket(int folder_fd, const char *name)
{
	struct stat status;
	return open_path_only(folder_fd, name, S_IFSOCK, &status);
}

int folder_connect(const char *path, struct error *err)
{
	auto_close int path_fd = folder_open_socket(AT_FDCWD, path);
	if (path_fd == -EPERM)
		return error_set(err, EPERM, "%s is a link, or no socket", path);
	auto_free char *proc_path = xasprintf("/proc/self/fd/%d", path_fd);
	int fd = path_fd < 0 ? path_fd : io_connect_unix(proc_path, NULL);
	return fd < 0 ? error_set(err, fd, "cannot connect to %s: %s", path, strerror(-fd)) : fd;
}
