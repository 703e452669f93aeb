#include "launcher/native/rootfs_changes.h"

#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "launcher/native/rootfs.h"

static void add_state(struct buf *state, const struct stat *status)
{
	const int64_t values[] = { (int64_t)status->st_ino, status->st_ctim.tv_sec,
				   status->st_ctim.tv_nsec };
	buf_add_slice(state, (struct slice){ (const char *)values, sizeof(values) });
}

static bool is_compared(const FTSENT *entry)
{
	if (entry->fts_info == FTS_F)
		return (entry->fts_statp->st_mode & 0111) || strstr(entry->fts_name, ".so");
	return entry->fts_info == FTS_D;
}

/* A time in the future says nothing: it comes from a clock that has since been set back. */
static bool is_recent(const struct rootfs_changes *changes, const struct stat *status)
{
	int64_t changed_us = status->st_ctim.tv_sec * 1000000 + status->st_ctim.tv_nsec / 1000;
	return changed_us >= changes->since_unix_us && changed_us <= clock_unix_us();
}

/* Returns whether anything in the list has changed after `since_unix_us`. */
static bool list_again(struct rootfs_changes *changes, const char *folder)
{
	buf_truncate(&changes->paths, 0);
	auto_buf struct buf state = { 0 };
	bool recent = false;
	/* With "/.", the walk follows a root that is a link, as a sandbox does. */
	auto_free char *top = folder ? xasprintf("%s/" ROOTFS_FILES "/.", folder) : NULL;
	char *const tops[] = { top, NULL };
	FTS *walk = top ? fts_open(tops, FTS_PHYSICAL | FTS_NOCHDIR, NULL) : NULL;
	for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
		if (!is_compared(entry))
			continue;
		buf_add_text(&changes->paths, entry->fts_path + strlen(folder) + 1);
		buf_add_byte(&changes->paths, '\0');
		add_state(&state, entry->fts_statp);
		recent |= is_recent(changes, entry->fts_statp);
	}
	if (walk)
		fts_close(walk);
	changes->state = digest_of(buf_slice(&state));
	changes->listed = true;
	return recent;
}

static bool is_as_listed(const struct rootfs_changes *changes, const char *folder)
{
	auto_close int fd = folder ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	const struct buf *paths = &changes->paths;
	if (paths->len == 0)
		return fd < 0 || faccessat(fd, ROOTFS_FILES, F_OK, 0) < 0;
	auto_buf struct buf state = { 0 };
	for (size_t at = 0; at < paths->len; at += strlen(paths->data + at) + 1) {
		struct stat status;
		if (fd < 0 || fstatat(fd, paths->data + at, &status, AT_SYMLINK_NOFOLLOW) < 0)
			return false;
		add_state(&state, &status);
	}
	struct digest now = digest_of(buf_slice(&state));
	return digest_equal(&now, &changes->state);
}

bool rootfs_changes_look(struct rootfs_changes *changes, const struct settings *settings,
			 const char *image)
{
	auto_rootfs struct rootfs root = { 0 };
	const char *folder = rootfs_load(settings, image, &root, NULL) == 0 ? root.folder : NULL;
	if (!changes->listed)
		return list_again(changes, folder);
	if (is_as_listed(changes, folder))
		return false;
	list_again(changes, folder);
	return true;
}

void rootfs_changes_free(struct rootfs_changes *changes)
{
	buf_free(&changes->paths);
}
