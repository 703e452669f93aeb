#include "supervisor/workdir.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/amount.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/relative_path.h"
#include "supervisor/attributes.h"
#include "supervisor/snapshot.h"
#include "supervisor/tree.h"

#define TMP "/tmp/"
/* For one walk: the sum of each glob's length times each path's. That is some seconds' work. */
#define MAX_MATCHING_COST (1ULL << 29)

int workdir_fail(struct workdir *workdir, int rc, const char *what, struct error *err)
{
	const char *cause = tree_explain(rc);
	if (!cause)
		return error_set(err, rc, "cannot %s: %s", what, strerror(-rc));
	if (!*workdir->obstacle.message)
		error_format(&workdir->obstacle, "cannot %s: %s", what, cause);
	return 0;
}

/* Replaces whatever else is there. A failure shows when something is made in the folder. */
static void make_folder(const char *path)
{
	struct stat status;
	if (mkdir(path, 0755) == 0 || lstat(path, &status) < 0)
		return;
	if (!S_ISDIR(status.st_mode)) {
		unlink(path);
		mkdir(path, 0755);
	} else if ((status.st_mode & S_IRWXU) != S_IRWXU) {
		chmod(path, status.st_mode | S_IRWXU);
	}
}

/* Those that the entry before has in common with this one are there already. */
static void make_parents(char *path, const char *path_before)
{
	size_t common_len = 0;
	while (path[common_len] && path[common_len] == path_before[common_len])
		common_len++;
	for (char *slash = strchr(path + MAX(common_len, 1), '/'); slash;
	     slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		make_folder(path);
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

void workdir_take_back(struct workdir *workdir)
{
	/* A program may have locked the folder against us. */
	chmod(SANDBOX_WORK_FOLDER, 0755);
	free(TAKE_PTR(workdir->file_path));
}

/* A later entry wins over an earlier one: a job's file over its archive's, a test's over both. */
static int make_way(char *path, const char *path_before)
{
	make_parents(path, path_before);
	return tree_remove(path);
}

static int begin_entry(struct workdir *workdir, const struct frame_entry *entry)
{
	workdir_close_file(workdir);
	auto_free char *path_before = workdir->file_path;
	char *path = workdir->file_path = slice_dup(entry->path);
	if (!*path)
		return -EINVAL;
	int rc = workdir->restoring ? 0 : make_way(path, path_before ? path_before : "");
	if (rc < 0)
		return rc;

	mode_t permissions = entry->mode & ACCESSPERMS;
	auto_free char *target = slice_dup(entry->link_target);
	if (S_ISDIR(entry->mode)) {
		rc = mkdir(path, permissions | S_IRWXU);
	} else if (S_ISFIFO(entry->mode)) {
		rc = mkfifo(path, permissions);
	} else if (S_ISLNK(entry->mode)) {
		rc = symlink(target, path);
	} else if (*target) {
		rc = link(target, path);
	} else {
		workdir->file_modified_ns = entry->modified_ns;
		rc = workdir->file_fd =
			open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
	}
	return rc < 0 ? -errno : 0;
}

int workdir_receive(struct workdir *workdir, const struct frame *frame, struct error *err)
{
	if (*workdir->obstacle.message)
		return 0;
	struct frame_entry entry;
	int rc;
	if (frame->type == FRAME_DATA && workdir->file_fd >= 0)
		rc = io_write_all(workdir->file_fd, frame->payload, 0);
	else if (frame->type == FRAME_ENTRY && frame_parse_entry(frame->payload, &entry) == 0)
		rc = begin_entry(workdir, &entry);
	else
		return error_set(err, EBADMSG, "a file's frames are malformed");
	if (rc >= 0)
		return 0;
	char what[2 * RELATIVE_PATH_MAX_BYTES];
	snprintf(what, sizeof(what), "write %.*s to the work folder", RELATIVE_PATH_MAX_BYTES,
		 workdir->file_path);
	return workdir_fail(workdir, rc, what, err);
}

static int add_size(void *context, const struct tree_entry *entry)
{
	uint64_t *total = context;
	*total += SANDBOX_PATH_MEMORY_BYTES;
	if (!S_ISDIR(entry->status.st_mode))
		*total += roundup((uint64_t)entry->status.st_size, PAGE_BYTES);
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

int workdir_take_snapshot(struct workdir *workdir, struct error *err)
{
	struct buf *snapshot = &workdir->snapshot;
	buf_truncate(snapshot, 0);
	int rc = snapshot_add_folder(snapshot, ".");
	if (rc == 0 && workdir->with_tmp)
		rc = snapshot_add_folder(snapshot, TMP);
	if (rc < 0)
		rc = workdir_fail(workdir, rc, "copy what the compilation left", err);
	if (*workdir->obstacle.message) {
		buf_free(snapshot);
		frame_add(snapshot, FRAME_FAULT, slice_of(workdir->obstacle.message));
	}
	return rc;
}

/*
 * Even if the folder looks untouched: a program can leave a mark in times, attributes, links and
 * the order of names as well.
 */
int workdir_empty(const struct workdir *workdir)
{
	int rc = tree_empty(".");
	if (rc == 0 && workdir->with_tmp)
		rc = tree_empty(TMP);
	/* Before anything is made in it, which would inherit its default ACL and its flags. */
	return rc < 0 ? rc : attributes_reset_folder(".");
}

int workdir_restore(struct workdir *workdir, struct error *err)
{
	*workdir->obstacle.message = '\0';
	workdir->restoring = true;
	int rc = 0;
	for (struct slice rest = buf_slice(&workdir->snapshot); rc == 0 && rest.len > 0;) {
		struct frame frame;
		if (frame_next(&rest, &frame) < 0)
			return error_set(err, EBADMSG, "the work folder's snapshot is malformed");
		if (frame.type == FRAME_FAULT)
			error_format(&workdir->obstacle, "%.*s", SLICE_ARGS(frame.payload));
		else
			rc = workdir_receive(workdir, &frame, err);
	}
	workdir_close_file(workdir);
	workdir->restoring = false;
	return rc;
}

struct matcher {
	const struct strv *globs;
	uint64_t cost;
};

/* 1 if a glob matches, else 0; or -ETIME once the walk has cost too much. */
static int match(struct matcher *matcher, const char *path)
{
	for (size_t i = 0; i < matcher->globs->count; i++) {
		const char *glob = matcher->globs->items[i];
		matcher->cost += strlen(glob) * strlen(path);
		if (matcher->cost > MAX_MATCHING_COST)
			return -ETIME;
		if (tree_glob_matches(glob, path))
			return 1;
	}
	return 0;
}

struct match_list {
	struct matcher matcher;
	struct strv paths;
};

static int note_match(void *context, const struct tree_entry *entry)
{
	struct match_list *matches = context;
	int rc = match(&matches->matcher, entry->path);
	if (rc > 0)
		strv_add(&matches->paths, entry->path);
	return MIN(rc, 0);
}

int workdir_remove(struct workdir *workdir, const struct strv *globs, struct error *err)
{
	struct match_list matches = { { globs } };
	int rc = tree_walk(".", true, note_match, &matches);
	for (size_t i = 0; rc == 0 && i < matches.paths.count; i++)
		rc = tree_remove(matches.paths.items[i]);
	strv_free(&matches.paths);
	return rc < 0 ? workdir_fail(workdir, rc, "delete the files of compile_only or report", err)
		      : 0;
}

struct collector {
	struct matcher matcher;
	struct buf *unsent;
	struct frame_collect left;
	bool truncated;
};

static int collect_entry(void *context, const struct tree_entry *entry)
{
	struct collector *collector = context;
	struct frame_collect *left = &collector->left;
	int rc = S_ISREG(entry->status.st_mode) ? match(&collector->matcher, entry->path) : 0;
	if (rc <= 0)
		return rc;

	uint64_t size = (uint64_t)entry->status.st_size;
	if (left->max_files == 0 || size > left->max_bytes ||
	    strlen(entry->path) > RELATIVE_PATH_MAX_BYTES ||
	    snapshot_send_file(collector->unsent, entry) < 0) {
		collector->truncated = true;
		return 0;
	}
	left->max_files--;
	left->max_bytes -= size;
	return 0;
}

void workdir_collect(const struct frame_collect *wanted, struct buf *unsent)
{
	struct collector collector = { { &wanted->globs }, unsent, *wanted };
	int rc = wanted->globs.count ? tree_walk(".", false, collect_entry, &collector) : 0;
	frame_add_number(unsent, FRAME_END, collector.truncated || rc < 0);
}
