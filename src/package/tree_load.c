#include "package/tree_load.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/utf8.h"
#include "job/archive/archive_names.h"

#define BLOCK_BYTES (64 * KIB)

static enum node_kind kind_of(mode_t mode)
{
	if (S_ISDIR(mode))
		return NODE_FOLDER;
	return S_ISREG(mode) ? NODE_FILE : S_ISLNK(mode) ? NODE_LINK : NODE_UNREADABLE;
}

static int add_walked(struct tree *tree, FTS *walk, FTSENT *entry, struct error *err)
{
	/* A folder is reported once more after its content, or if it cannot be listed. */
	if (entry->fts_info == FTS_DNR && entry->fts_pointer)
		((struct node *)entry->fts_pointer)->kind = NODE_UNREADABLE;
	if (entry->fts_info == FTS_DP || entry->fts_info == FTS_DNR)
		return 0;
	bool is_known = entry->fts_info != FTS_NS && entry->fts_info != FTS_ERR;
	enum node_kind kind = is_known ? kind_of(entry->fts_statp->st_mode) : NODE_UNREADABLE;
	struct slice path = slice_of(entry->fts_path + strlen(tree->folder));
	slice_consume(&path, "/");
	struct node *node;
	int rc = tree_add(tree, path, kind, &node, err);
	if (rc < 0 || !node) {
		fts_set(walk, entry, FTS_SKIP);
		return rc;
	}
	entry->fts_pointer = node;
	if (kind == NODE_FILE) {
		node->size = (uint64_t)entry->fts_statp->st_size;
		node->device = entry->fts_statp->st_dev;
		node->inode = entry->fts_statp->st_ino;
	} else if (kind == NODE_LINK) {
		char target[PATH_MAX];
		ssize_t len = readlink(entry->fts_path, target, sizeof(target));
		if (len < 0)
			return error_errno(err, "cannot read %s", entry->fts_path);
		buf_add(&node->bytes, target, (size_t)len);
	}
	return 0;
}

static int load_folder(struct tree *tree, const char *path, struct error *err)
{
	tree->folder = realpath(path, NULL);
	FTS *walk = tree->folder ? fts_open((char *[]){ tree->folder, NULL },
					    FTS_PHYSICAL | FTS_NOCHDIR, NULL)
				 : NULL;
	if (!walk)
		return error_errno(err, "cannot read it");
	int rc = 0;
	for (FTSENT *entry; rc == 0 && (entry = fts_read(walk));)
		rc = entry->fts_level > FTS_ROOTLEVEL ? add_walked(tree, walk, entry, err) : 0;
	fts_close(walk);
	return rc;
}

static int zip_fault(struct archive *zip, struct error *err)
{
	const char *reason = archive_error_string(zip);
	return error_set(err, EINVAL, "it is neither a folder nor a whole zip (%s)",
			 reason ? reason : "no reason given");
}

/* Takes the next entry into the tree, and gives a file its place in the temporary file. */
static int list_entry(struct tree *tree, struct archive_entry *entry, uint64_t *total_bytes,
		      struct node **out, struct error *err)
{
	if (!archive_entry_pathname(entry))
		return error_set(err, EINVAL, "a name in the zip is not UTF-8");
	auto_buf struct buf name = { 0 };
	archive_name_from_zip(&name, slice_of(archive_entry_pathname(entry)));
	if (archive_entry_is_encrypted(entry))
		return error_set(err, EINVAL, "%s needs a password", buf_text(&name));
	enum node_kind kind = slice_ends_with(buf_slice(&name), "/")
				      ? NODE_FOLDER
				      : kind_of(archive_entry_mode(entry));
	int rc = tree_add(tree, buf_slice(&name), kind, out, err);
	if (rc < 0 || !*out)
		return rc;
	struct slice target = slice_of(archive_entry_symlink(entry));
	if (kind == NODE_LINK && !buf_add_capped(&(*out)->bytes, target, KIB))
		return error_set(err, E2BIG, "the link %s is too long", buf_text(&name));
	if (kind != NODE_FILE)
		return 0;
	(*out)->place = PLACE_UNPACKED;
	(*out)->offset = *total_bytes;
	(*out)->size = (uint64_t)archive_entry_size(entry);
	if ((*out)->size > TREE_MAX_UNPACKED_BYTES - *total_bytes)
		return error_set(err, E2BIG,
				 "the zip holds more than %" PRIu64 " MiB; unpack it first",
				 TREE_MAX_UNPACKED_BYTES / MIB);
	*total_bytes += (*out)->size;
	return 0;
}

static int unpack_file(const struct tree *tree, struct archive *zip, const struct node *file,
		       struct error *err)
{
	auto_free char *block = xcalloc(1, BLOCK_BYTES);
	uint64_t left = file->size;
	for (;;) {
		la_ssize_t len = archive_read_data(zip, block, BLOCK_BYTES);
		if (len < 0)
			return zip_fault(zip, err);
		if ((uint64_t)len > left || (len == 0 && left > 0))
			return error_set(err, EINVAL, "%s has not the size that the zip states",
					 file->name);
		if (len == 0)
			return 0;
		left -= (uint64_t)len;
		int rc = io_write_all(tree->unpacked_fd, (struct slice){ block, (size_t)len }, 0);
		if (rc < 0)
			return error_set(err, rc,
					 "cannot unpack the zip (TMPDIR names the place): %s",
					 strerror(-rc));
	}
}

static void close_zip(struct archive **zip)
{
	archive_read_free(*zip);
}

static int read_zip(struct tree *tree, int fd, bool unpack, struct error *err)
{
	CLEANUP(close_zip) struct archive *zip = archive_read_new();
	if (!zip || lseek(fd, 0, SEEK_SET) < 0)
		return error_errno(err, "cannot read it");
	if (archive_read_support_format_zip_seekable(zip) != ARCHIVE_OK ||
	    archive_read_open_fd(zip, fd, BLOCK_BYTES) != ARCHIVE_OK)
		return zip_fault(zip, err);
	uint64_t total_bytes = 0;
	for (;;) {
		struct archive_entry *entry;
		int status = archive_read_next_header(zip, &entry);
		if (status == ARCHIVE_EOF)
			return 0;
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return zip_fault(zip, err);
		struct node *node = NULL;
		int rc = list_entry(tree, entry, &total_bytes, &node, err);
		if (rc == 0 && unpack && node && node->kind == NODE_FILE)
			rc = unpack_file(tree, zip, node, err);
		if (rc < 0)
			return rc;
	}
}

static int load_zip(struct tree *tree, int fd, struct error *err)
{
	/* A first pass over the names and sizes refuses a bomb before a byte of it is written. */
	CLEANUP(tree_free) struct tree listing;
	tree_init(&listing);
	int rc = read_zip(&listing, fd, false, err);
	if (rc < 0)
		return rc;

	const char *folder = getenv("TMPDIR");
	auto_free char *path = xasprintf("%s/cee-XXXXXX", folder && *folder ? folder : "/tmp");
	tree->unpacked_fd = mkostemp(path, O_CLOEXEC);
	if (tree->unpacked_fd < 0 || unlink(path) < 0)
		return error_errno(err, "cannot make the temporary file %s", path);
	rc = read_zip(tree, fd, true, err);
	struct node *only = tree->root->child_count == 1 ? tree->root->children[0] : NULL;
	if (only && only->kind == NODE_FOLDER && strcmp(only->name, "data") != 0)
		tree->root = only;
	return rc;
}

int tree_load(struct tree *tree, const char *path, struct error *err)
{
	struct stat status;
	auto_close int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status) < 0)
		return error_errno(err, "cannot read it");
	if (S_ISDIR(status.st_mode))
		return load_folder(tree, path, err);
	if (!S_ISREG(status.st_mode))
		return error_set(err, EINVAL, "it is neither a folder nor a zip");

	struct utf8_locale locale = utf8_locale_enter();
	int rc = load_zip(tree, fd, err);
	utf8_locale_leave(locale);
	return rc;
}
