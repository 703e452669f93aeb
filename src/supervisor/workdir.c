#include "supervisor/workdir.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/clock.h"
#include "base/io.h"
#include "supervisor/frame_writer.h"
#include "supervisor/tree.h"

#define TMP "/tmp/"
#define PAGE_BYTES 4096
#define MAX_RETURNED_PATH_BYTES 255

/* Replaces whatever else is there. A failure shows when something is made in the folder. */
static void make_folder(const char *path, mode_t permissions)
{
	struct stat status;
	if (mkdir(path, permissions) == 0 || (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)))
		return;
	unlink(path);
	mkdir(path, permissions);
}

static void make_parents(char *path)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		make_folder(path, 0755);
		*slash = '/';
	}
}

void workdir_close_file(struct workdir *workdir)
{
	if (workdir->file_fd >= 0 && workdir->file_modified_ns > 0) {
		struct timespec when = { (time_t)(workdir->file_modified_ns / NS_PER_SECOND),
					 (long)(workdir->file_modified_ns % NS_PER_SECOND) };
		futimens(workdir->file_fd, (struct timespec[]){ when, when });
	}
	close_fd(&workdir->file_fd);
}

static int begin_entry(struct workdir *workdir, const struct frame_entry *entry)
{
	workdir_close_file(workdir);
	free(workdir->file_path);
	char *path = workdir->file_path = slice_dup(entry->path);
	if (!*path) {
		errno = EINVAL;
		return -1;
	}
	make_parents(path);
	/*
	 * A later entry wins over an earlier one: a job's file over its archive's, and a test's
	 * over both.
	 */
	tree_remove(path);

	mode_t permissions = entry->mode & ACCESSPERMS;
	if (S_ISDIR(entry->mode))
		return mkdir(path, permissions | S_IRWXU);
	if (S_ISFIFO(entry->mode))
		return mkfifo(path, permissions);
	if (S_ISLNK(entry->mode)) {
		auto_free char *target = slice_dup(entry->link_target);
		return symlink(target, path);
	}
	workdir->file_modified_ns = entry->modified_ns;
	workdir->file_fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
	return workdir->file_fd;
}

int workdir_receive(struct workdir *workdir, const struct frame *frame, struct error *err)
{
	struct frame_entry entry;
	if (frame->type == FRAME_DATA && workdir->file_fd >= 0) {
		int rc = io_write_all(workdir->file_fd, frame->payload, 0);
		if (rc < 0)
			return error_set(err, rc, "cannot write %s to the work folder: %s",
					 workdir->file_path, strerror(-rc));
		return 0;
	}
	if (frame->type != FRAME_ENTRY || frame_parse_entry(frame->payload, &entry) < 0)
		return error_set(err, EBADMSG, "a file's frames are malformed");
	if (begin_entry(workdir, &entry) < 0)
		return error_errno(err, "cannot create %s in the work folder", workdir->file_path);
	return 0;
}

static int add_size(void *context, const struct tree_entry *entry)
{
	uint64_t *total = context;
	*total += ((uint64_t)entry->status.st_size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
	return 0;
}

uint64_t workdir_bytes(const struct workdir *workdir)
{
	uint64_t total = 0;
	tree_walk(".", false, add_size, &total);
	if (workdir->with_tmp)
		tree_walk(TMP, false, add_size, &total);
	return total;
}

/* Turns entries into frames. `drain` is called after each frame, and may take from `frames`. */
struct packer {
	struct buf *frames;
	int (*drain)(struct packer *packer);
	struct slice expected; /* for drain_by_comparing() */
};

static int pack_content(struct packer *packer, int fd)
{
	static char chunk[FRAME_CHUNK_BYTES];
	ssize_t len;
	while ((len = read(fd, chunk, sizeof(chunk))) > 0) {
		frame_add(packer->frames, FRAME_DATA, (struct slice){ chunk, (size_t)len });
		int rc = packer->drain(packer);
		if (rc < 0)
			return rc;
	}
	return len < 0 ? -errno : 0;
}

static int pack_entry(void *context, const struct tree_entry *entry)
{
	struct packer *packer = context;
	const struct stat *status = &entry->status;
	struct frame_entry packed = { .mode = status->st_mode, .path = slice_of(entry->path) };
	char target[PATH_MAX];
	auto_close int fd = -1;

	if (S_ISLNK(status->st_mode)) {
		ssize_t len = readlinkat(entry->parent_fd, entry->name, target, sizeof(target));
		if (len < 0)
			return -errno;
		packed.link_target = (struct slice){ target, (size_t)len };
	} else if (S_ISREG(status->st_mode)) {
		fd = openat(entry->parent_fd, entry->name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
		if (fd < 0)
			return -errno;
		packed.modified_ns = (uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND +
				     (uint64_t)status->st_mtim.tv_nsec;
	}
	frame_add_entry(packer->frames, &packed);
	int rc = packer->drain(packer);
	return rc < 0 || fd < 0 ? rc : pack_content(packer, fd);
}

static int pack_all(const struct workdir *workdir, struct packer *packer)
{
	int rc = tree_walk(".", true, pack_entry, packer);
	return rc < 0 || !workdir->with_tmp ? rc : tree_walk(TMP, true, pack_entry, packer);
}

static int drain_never(UNUSED struct packer *packer)
{
	return 0;
}

static int drain_by_comparing(struct packer *packer)
{
	struct slice actual = buf_slice(packer->frames);
	if (!slice_equal(actual, slice_at(packer->expected, 0, actual.len)))
		return -ESTALE;
	slice_skip(&packer->expected, actual.len);
	buf_truncate(packer->frames, 0);
	return 0;
}

static int drain_to_slot(struct packer *packer)
{
	if (packer->frames->len >= FRAME_WRITER_FULL_BYTES)
		frame_writer_flush(packer->frames);
	return 0;
}

int workdir_take_snapshot(struct workdir *workdir, struct error *err)
{
	buf_truncate(&workdir->snapshot, 0);
	struct packer packer = { &workdir->snapshot, drain_never };
	int rc = pack_all(workdir, &packer);
	if (rc < 0)
		return error_set(err, rc, "cannot read the work folder: %s", strerror(-rc));
	return 0;
}

/* By content: times are too coarse, and a write through mmap() may not touch them at all. */
static bool matches_snapshot(const struct workdir *workdir)
{
	auto_buf struct buf frames = { 0 };
	struct packer packer = { &frames, drain_by_comparing, buf_slice(&workdir->snapshot) };
	return pack_all(workdir, &packer) == 0 && packer.expected.len == 0;
}

int workdir_restore(struct workdir *workdir, struct error *err)
{
	if (matches_snapshot(workdir))
		return 0;
	int rc = tree_empty(".");
	if (rc == 0 && workdir->with_tmp)
		rc = tree_empty(TMP);
	if (rc < 0)
		return error_set(err, rc, "cannot empty the work folder: %s", strerror(-rc));
	for (struct slice rest = buf_slice(&workdir->snapshot); rc == 0 && rest.len > 0;) {
		struct frame frame;
		if (frame_next(&rest, &frame) < 0)
			return error_set(err, EBADMSG, "the work folder's snapshot is malformed");
		rc = workdir_receive(workdir, &frame, err);
	}
	workdir_close_file(workdir);
	return rc;
}

struct collector {
	struct packer packer;
	struct frame_collect left;
	bool truncated;
};

static bool is_wanted(const struct strv *globs, const char *path)
{
	for (size_t i = 0; i < globs->count; i++)
		if (tree_glob_matches(globs->items[i], path))
			return true;
	return false;
}

struct match_list {
	const struct strv *globs;
	struct strv paths;
};

static int note_match(void *context, const struct tree_entry *entry)
{
	struct match_list *matches = context;
	if (is_wanted(matches->globs, entry->path))
		strv_add(&matches->paths, entry->path);
	return 0;
}

int workdir_remove(const struct strv *globs, struct error *err)
{
	struct match_list matches = { globs };
	int rc = tree_walk(".", true, note_match, &matches);
	for (size_t i = 0; rc == 0 && i < matches.paths.count; i++)
		rc = tree_remove(matches.paths.items[i]);
	strv_free(&matches.paths);
	return rc < 0 ? error_set(err, rc, "cannot delete the compile_only files: %s",
				  strerror(-rc))
		      : 0;
}

static int collect_entry(void *context, const struct tree_entry *entry)
{
	struct collector *collector = context;
	struct frame_collect *left = &collector->left;
	if (!S_ISREG(entry->status.st_mode) || !is_wanted(&left->globs, entry->path))
		return 0;

	uint64_t size = (uint64_t)entry->status.st_size;
	if (left->max_files == 0 || size > left->max_bytes ||
	    strlen(entry->path) > MAX_RETURNED_PATH_BYTES ||
	    pack_entry(&collector->packer, entry) < 0) {
		collector->truncated = true;
		return 0;
	}
	left->max_files--;
	left->max_bytes -= size;
	return 0;
}

void workdir_collect(const struct frame_collect *wanted, struct buf *unsent)
{
	struct collector collector = { { unsent, drain_to_slot }, *wanted };
	tree_walk(".", false, collect_entry, &collector);
	frame_add_number(unsent, FRAME_END, collector.truncated);
}
