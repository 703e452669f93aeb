#include "supervisor/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/buf.h"
#include "base/strv.h"
#include "protocol/frame.h"

/* A path of a request has at most this many parts. */
#define MAX_DEPTH 128
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

struct walk {
	bool strict;
	tree_visit_fn *visit;
	void *context;
	struct buf path;
	size_t count;
	/* Why a folder was passed over, or 0. */
	int skipped;
};

/* Returns the open folder. */
static int list_folder(int parent_fd, const char *name, struct strv *names)
{
	auto_close int fd = openat(parent_fd, name, FOLDER_FLAGS);
	if (fd < 0)
		return -errno;
	_Alignas(struct dirent64) char block[4096];
	ssize_t len;
	while ((len = getdents64(fd, block, sizeof(block))) > 0) {
		for (ssize_t at = 0; at < len;) {
			const struct dirent64 *item = (const void *)(block + at);
			if (strcmp(item->d_name, ".") != 0 && strcmp(item->d_name, "..") != 0)
				strv_add(names, item->d_name);
			at += item->d_reclen;
		}
		if (names->count > SANDBOX_TMPFS_INODES)
			return -EMLINK;
	}
	if (len < 0)
		return -errno;
	strv_sort(names);
	return take_fd(&fd);
}

static int skip_folder(struct walk *walk, int rc)
{
	walk->skipped = rc;
	return walk->strict ? rc : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it */
static int walk_folder(struct walk *walk, int parent_fd, const char *name, int depth)
{
	auto_strv struct strv names = { 0 };
	auto_close int fd = depth > MAX_DEPTH ? -ELOOP : list_folder(parent_fd, name, &names);
	if (fd < 0)
		return skip_folder(walk, fd);

	size_t prefix_len = walk->path.len;
	for (size_t i = 0; i < names.count; i++) {
		if (++walk->count > SANDBOX_TMPFS_INODES)
			return -EMLINK;
		buf_truncate(&walk->path, prefix_len);
		buf_add_text(&walk->path, names.items[i]);
		struct tree_entry entry = { fd, names.items[i], buf_text(&walk->path) };
		if (fstatat(fd, entry.name, &entry.status, AT_SYMLINK_NOFOLLOW) < 0)
			return skip_folder(walk, -errno);
		int rc = walk->visit(walk->context, &entry);
		if (rc == 0 && S_ISDIR(entry.status.st_mode)) {
			buf_add_byte(&walk->path, '/');
			rc = walk_folder(walk, fd, entry.name, depth + 1);
		}
		if (rc != 0)
			return rc;
	}
	return 0;
}

int tree_walk(const char *folder, bool strict, tree_visit_fn *visit, void *context)
{
	struct walk walk = { strict, visit, context };
	buf_add_text(&walk.path, strcmp(folder, ".") == 0 ? "" : folder);
	int rc = walk_folder(&walk, AT_FDCWD, folder, 0);
	buf_free(&walk.path);
	return rc ? rc : walk.skipped;
}

/* Unlinks a file. A folder is unlocked instead, and gives -EISDIR. */
static int remove_file(int parent_fd, const char *name)
{
	if (unlinkat(parent_fd, name, 0) == 0)
		return 0;
	if (errno != EISDIR && errno != EPERM)
		return -errno;
	return fchmodat(parent_fd, name, S_IRWXU, 0) < 0 ? -errno : -EISDIR;
}

static int move_to_top(int parent_fd, const char *name, int top_fd)
{
	static unsigned long serial;
	char fresh[32];
	struct stat taken;
	do
		snprintf(fresh, sizeof(fresh), "%lu", serial++);
	while (fstatat(top_fd, fresh, &taken, AT_SYMLINK_NOFOLLOW) == 0);
	return renameat(parent_fd, name, top_fd, fresh) < 0 ? -errno : 0;
}

/* Removes a folder of the top, whose own folders move up: so depth costs no stack. */
static int remove_top_folder(int top_fd, const char *name, size_t *removed)
{
	auto_strv struct strv names = { 0 };
	auto_close int fd = list_folder(top_fd, name, &names);
	if (fd < 0)
		return fd;
	for (size_t i = 0; i < names.count; i++) {
		int rc = remove_file(fd, names.items[i]);
		*removed += rc == 0;
		if (rc == -EISDIR)
			rc = move_to_top(fd, names.items[i], top_fd);
		if (rc < 0)
			return rc;
	}
	return unlinkat(top_fd, name, AT_REMOVEDIR) < 0 ? -errno : 0;
}

int tree_empty(const char *folder)
{
	for (size_t removed = 0;;) {
		auto_strv struct strv names = { 0 };
		auto_close int fd = list_folder(AT_FDCWD, folder, &names);
		if (fd < 0)
			return fd;
		if (names.count == 0)
			return 0;
		for (size_t i = 0; i < names.count; i++) {
			int rc = remove_file(fd, names.items[i]);
			if (rc == -EISDIR)
				rc = remove_top_folder(fd, names.items[i], &removed);
			if (rc < 0)
				return rc;
			if (++removed > SANDBOX_TMPFS_INODES)
				return -EMLINK;
		}
	}
}

int tree_remove(const char *path)
{
	int rc = remove_file(AT_FDCWD, path);
	if (rc != -EISDIR)
		return rc == -ENOENT ? 0 : rc;
	rc = tree_empty(path);
	return rc == 0 && rmdir(path) < 0 ? -errno : rc;
}

const char *tree_explain(int rc)
{
	switch (-rc) {
	case ELOOP:
		return "folders are nested too deeply";
	case ENAMETOOLONG:
		return "a path is too long";
	case EMLINK:
		return "there are too many files and folders";
	case ENOSPC:
		return "the files do not fit";
	case EACCES:
		return "a file or folder may not be read or changed";
	case ETIME:
		return "there are too many paths for so many globs";
	default:
		return NULL;
	}
}

static void split_path(const char *path, struct strv *parts)
{
	struct slice part;
	for (struct slice rest = slice_of(path); slice_split(&rest, '/', &part);)
		if (part.len > 0 && !slice_is(part, "."))
			strv_add_slice(parts, part);
}

bool tree_glob_matches(const char *glob, const char *path)
{
	auto_strv struct strv patterns = { 0 };
	auto_strv struct strv parts = { 0 };
	split_path(glob, &patterns);
	split_path(path, &parts);

	/* On a mismatch, the latest `**` swallows one more part. */
	size_t pattern = 0, part = 0, retry_pattern = 0, retry_part = 0;
	while (part < parts.count) {
		const char *wanted = pattern < patterns.count ? patterns.items[pattern] : NULL;
		if (wanted && strcmp(wanted, "**") == 0) {
			retry_pattern = ++pattern;
			retry_part = part;
		} else if (wanted && fnmatch(wanted, parts.items[part], 0) == 0) {
			pattern++;
			part++;
		} else if (retry_pattern > 0) {
			pattern = retry_pattern;
			part = ++retry_part;
		} else {
			return false;
		}
	}
	return pattern == patterns.count;
}
