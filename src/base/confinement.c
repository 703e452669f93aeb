/*
 * There are three layers:
 *   - A mount namespace whose root holds only the plan's paths. The hidden socket is not among
 *     them, nor is a way to make another process open it, such as a shell's start-up file.
 *   - A user namespace, which allows the first without root. It also ends ptrace and /proc/PID/root
 *     for processes outside it, even those of the same uid.
 *   - Landlock, against writing through /proc/self/exe, which still leads to the host's mount, and
 *     since Linux 6.12 against abstract sockets.
 */
#include "base/confinement.h"

#include <fcntl.h>
#include <libgen.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <linux/mount.h>
#include <mntent.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/io.h"

/* <sys/mount.h> has this one, but in some versions clashes with <linux/mount.h>. */
#define UNMOUNT_DETACH 2

/* Landlock's names that older headers lack, and the version of it that brought each. */
#define ACCESS_REFER (UINT64_C(1) << 13)
#define ACCESS_TRUNCATE (UINT64_C(1) << 14)
#define SCOPE_ABSTRACT_SOCKETS UINT64_C(1)
#define REFER_VERSION 2
#define TRUNCATE_VERSION 3
#define SCOPE_VERSION 6
#define ACCESS_WRITE                                                                               \
	(LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |                           \
	 LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR |                            \
	 LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |                              \
	 LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_SYM | ACCESS_REFER)

/* One of the plan's paths, with a copy of its mounts that is not yet attached anywhere. */
struct tree {
	const char *path;
	char *real_path;
	int fd;
};

struct trees {
	struct tree *items;
	size_t count;
};

static void trees_free(struct trees *trees)
{
	for (size_t i = 0; i < trees->count; i++) {
		free(trees->items[i].real_path);
		close_fd(&trees->items[i].fd);
	}
	free(trees->items);
}

static bool write_text(const char *path, const char *text)
{
	auto_close int fd = open(path, O_WRONLY | O_CLOEXEC);
	return fd >= 0 && io_write_all(fd, slice_of(text), 0) == 0;
}

static int enter_namespaces(struct error *err)
{
	auto_free char *uid_map = xasprintf("%u %u 1", geteuid(), geteuid());
	auto_free char *gid_map = xasprintf("%u %u 1", getegid(), getegid());
	/* The maps of an undumpable process belong to root. */
	if (prctl(PR_SET_DUMPABLE, 1) < 0 || unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0 ||
	    !write_text("/proc/self/uid_map", uid_map) ||
	    !write_text("/proc/self/setgroups", "deny") ||
	    !write_text("/proc/self/gid_map", gid_map) || prctl(PR_SET_DUMPABLE, 0) < 0 ||
	    syscall(SYS_mount, NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return error_errno(err, "cannot use a user namespace");
	return 0;
}

static bool is_inside_any(const char *path, const struct strv *folders)
{
	for (size_t i = 0; i < folders->count; i++) {
		struct slice rest = slice_of(path);
		if (slice_consume(&rest, folders->items[i]) && slice_starts_with(rest, "/"))
			return true;
	}
	return false;
}

static int make_read_only(int fd, const char *path, unsigned int flags)
{
	struct mount_attr attributes = { .attr_set = MOUNT_ATTR_RDONLY };
	return (int)syscall(SYS_mount_setattr, fd, path, flags, &attributes, sizeof(attributes));
}

static int copy_trees(const struct confinement *plan, const struct strv *paths, struct trees *out,
		      struct error *err)
{
	for (size_t i = 0; i < paths->count; i++) {
		const char *path = paths->items[i];
		/* A confined process can plant links in a writable folder, so follow none there. */
		if (is_inside_any(path, &plan->writable) ||
		    (paths != &plan->writable && strv_contains(&plan->writable, path)))
			continue;
		auto_free char *real_path = realpath(path, NULL);
		if (!real_path)
			continue;
		auto_close int fd =
			(int)syscall(SYS_open_tree, AT_FDCWD, real_path,
				     OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
		if (fd < 0 || (paths != &plan->writable &&
			       make_read_only(fd, "", AT_EMPTY_PATH | AT_RECURSIVE) < 0))
			return error_errno(err, "cannot copy the mount of %s", path);
		out->items = xreallocarray(out->items, out->count + 1, sizeof(*out->items));
		out->items[out->count++] = (struct tree){ path, TAKE_PTR(real_path), take_fd(&fd) };
	}
	return 0;
}

static int outermost_first(const void *a, const void *b)
{
	return strcmp(((const struct tree *)a)->real_path, ((const struct tree *)b)->real_path);
}

static void make_parents(const char *path)
{
	auto_free char *copy = xstrdup(path);
	io_make_dirs(dirname(copy), 0755, NULL);
}

static int attach(const struct tree *tree, struct error *err)
{
	struct stat status = { 0 };
	fstat(tree->fd, &status);
	make_parents(tree->real_path);
	if (S_ISDIR(status.st_mode))
		mkdir(tree->real_path, 0755);
	else
		mknod(tree->real_path, S_IFREG | 0644, 0);
	if (syscall(SYS_move_mount, tree->fd, "", AT_FDCWD, tree->real_path,
		    MOVE_MOUNT_F_EMPTY_PATH) < 0)
		return error_errno(err, "cannot mount %s", tree->real_path);
	return 0;
}

static int build_root(const struct confinement *plan, struct error *err)
{
	CLEANUP(trees_free) struct trees trees = { 0 };
	auto_free char *here = getcwd(NULL, 0);
	int r = copy_trees(plan, &plan->readable, &trees, err);
	if (r == 0)
		r = copy_trees(plan, &plan->writable, &trees, err);
	if (r < 0)
		return r;
	/* Any folder will do to hold the new root for a moment. */
	if (syscall(SYS_mount, "tmpfs", "/dev", "tmpfs", MS_NOSUID | MS_NODEV, "mode=755") < 0 ||
	    chdir("/dev") < 0 || syscall(SYS_pivot_root, ".", ".") < 0 ||
	    syscall(SYS_umount2, ".", UNMOUNT_DETACH) < 0 || chdir("/") < 0)
		return error_errno(err, "cannot make a root folder");

	if (trees.count)
		qsort(trees.items, trees.count, sizeof(*trees.items), outermost_first);
	for (size_t i = 0; r == 0 && i < trees.count; i++)
		r = attach(&trees.items[i], err);
	for (size_t i = 0; r == 0 && i < trees.count; i++) {
		const struct tree *tree = &trees.items[i];
		if (access(tree->path, F_OK) == 0)
			continue;
		make_parents(tree->path);
		if (symlink(tree->real_path, tree->path) < 0)
			r = error_errno(err, "cannot make the link %s", tree->path);
	}
	/* A setting may hold a relative path. */
	UNUSED bool returned = here && io_make_dirs(here, 0755, NULL) == 0 && chdir(here) == 0;
	if (r == 0 && make_read_only(AT_FDCWD, "/", 0) < 0)
		return error_errno(err, "cannot make the root folder read-only");
	return r;
}

/* A file or folder of the host. `real_path` is NULL if there is none. */
struct host_file {
	char *real_path;
	struct stat status;
};

static void host_file_free(struct host_file *file)
{
	free(file->real_path);
}

static struct host_file find_host_file(const char *path)
{
	struct host_file file = { 0 };
	if (stat(path, &file.status) == 0)
		file.real_path = realpath(path, NULL);
	return file;
}

/* A mount of any folder above the file shows it under the rest of its path. */
static bool mount_shows(const char *mount_point, const struct host_file *file)
{
	struct stat seen;
	if (!file->real_path || stat(mount_point, &seen) < 0)
		return false;
	/* A hard link could be anywhere in the file system. */
	if (seen.st_dev == file->status.st_dev && S_ISSOCK(file->status.st_mode) &&
	    file->status.st_nlink > 1)
		return true;
	for (const char *rest = file->real_path;; rest = strchrnul(rest + 1, '/')) {
		auto_free char *path = xasprintf("%s%s", mount_point, rest);
		if (stat(path, &seen) == 0 && seen.st_dev == file->status.st_dev &&
		    seen.st_ino == file->status.st_ino)
			return true;
		if (!*rest)
			return false;
	}
}

/* The socket's folder counts too: the server makes its socket anew whenever it starts. */
static int check_hidden(const struct host_file *socket, const struct host_file *folder,
			struct error *err)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	if (!mounts)
		return error_errno(err, "cannot list the mounts");
	int r = 0;
	for (const struct mntent *mount; r == 0 && (mount = getmntent(mounts));)
		if (strcmp(mount->mnt_dir, "/") != 0 &&
		    (mount_shows(mount->mnt_dir, socket) || mount_shows(mount->mnt_dir, folder)))
			r = error_set(err, EPERM, "they need %s, which may lead to the socket",
				      mount->mnt_dir);
	endmntent(mounts);
	return r;
}

static bool allow(int ruleset_fd, const char *path, uint64_t access)
{
	auto_close int fd = open(path, O_PATH | O_CLOEXEC);
	const struct landlock_path_beneath_attr rule = { access, fd };
	return fd < 0 || syscall(SYS_landlock_add_rule, ruleset_fd, LANDLOCK_RULE_PATH_BENEATH,
				 &rule, 0) == 0;
}

static int apply_landlock(const struct confinement *plan, struct error *err)
{
	long version =
		syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
	/* The first version forbids moving a file to another folder, which Redis does. */
	if (version < REFER_VERSION) {
		struct stat program;
		if (stat("/proc/self/exe", &program) == 0 && program.st_uid != geteuid() &&
		    access("/proc/self/exe", W_OK) < 0)
			return 0;
		return error_set(err, ENOTSUP,
				 "they could rewrite the cee program, since it is not root's and "
				 "the kernel lacks Landlock of Linux 5.19 or later");
	}
	uint64_t writes = ACCESS_WRITE | (version >= TRUNCATE_VERSION ? ACCESS_TRUNCATE : 0);
	const struct {
		uint64_t files, network, scopes;
	} handled = { writes, 0, version >= SCOPE_VERSION ? SCOPE_ABSTRACT_SOCKETS : 0 };
	auto_close int fd = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
	bool done = fd >= 0 && allow(fd, "/dev/null", LANDLOCK_ACCESS_FS_WRITE_FILE);
	for (size_t i = 0; done && i < plan->writable.count; i++)
		if (!is_inside_any(plan->writable.items[i], &plan->writable))
			done = allow(fd, plan->writable.items[i], writes);
	if (!done || syscall(SYS_landlock_restrict_self, fd, 0) < 0)
		return error_errno(err, "cannot apply Landlock");
	return 0;
}

static int drop_capabilities(struct error *err)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
	return syscall(SYS_capset, &header, none) < 0 ? error_errno(err, "cannot drop capabilities")
						      : 0;
}

int confinement_enter(const struct confinement *plan, struct error *err)
{
	CLEANUP(host_file_free) struct host_file socket = find_host_file(plan->hidden_socket);
	auto_free char *path = xstrdup(socket.real_path ? socket.real_path : plan->hidden_socket);
	CLEANUP(host_file_free) struct host_file folder = find_host_file(dirname(path));
	int r = enter_namespaces(err);
	if (r == 0)
		r = build_root(plan, err);
	if (r == 0)
		r = drop_capabilities(err);
	if (r == 0)
		r = check_hidden(&socket, &folder, err);
	return r < 0 ? r : apply_landlock(plan, err);
}
