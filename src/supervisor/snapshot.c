#include "supervisor/snapshot.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/vfs.h>

#include "base/amount.h"
#include "base/clock.h"
#include "supervisor/frame_writer.h"

struct packer {
	struct buf *frames;
	bool sending;
	/* What is left for the files' content, and for the entries' frames. */
	uint64_t content_room_bytes;
	uint64_t names_room_bytes;
	/* The files that have several names: an ino_t for each, and the first of its paths. */
	struct buf linked_inodes;
	struct strv linked_paths;
};

static int take_room(uint64_t *room_bytes, uint64_t bytes)
{
	if (bytes > *room_bytes)
		return -ENOSPC;
	*room_bytes -= bytes;
	return 0;
}

static int pack_content(struct packer *packer, int fd)
{
	static char chunk[FRAME_CHUNK_BYTES];
	ssize_t len;
	while ((len = read(fd, chunk, sizeof(chunk))) > 0) {
		frame_add(packer->frames, FRAME_DATA, (struct slice){ chunk, (size_t)len });
		if (packer->sending && packer->frames->len >= FRAME_WRITER_FULL_BYTES)
			frame_writer_flush(packer->frames);
	}
	return len < 0 ? -errno : 0;
}

/* The path under which this file has been packed already, or NULL. */
static const char *earlier_path(struct packer *packer, const struct tree_entry *entry)
{
	const ino_t *inode = &entry->status.st_ino;
	if (packer->sending || !S_ISREG(entry->status.st_mode) || entry->status.st_nlink < 2)
		return NULL;
	for (size_t i = 0; i < packer->linked_paths.count; i++)
		if (memcmp(packer->linked_inodes.data + i * sizeof(*inode), inode,
			   sizeof(*inode)) == 0)
			return packer->linked_paths.items[i];
	buf_add(&packer->linked_inodes, inode, sizeof(*inode));
	strv_add(&packer->linked_paths, entry->path);
	return NULL;
}

static int pack_entry(void *context, const struct tree_entry *entry)
{
	struct packer *packer = context;
	const struct stat *status = &entry->status;
	struct frame_entry packed = { .mode = status->st_mode, .path = slice_of(entry->path) };
	if (packed.path.len >= PATH_MAX)
		return -ENAMETOOLONG;
	char target[PATH_MAX];
	auto_close int fd = -1;
	uint64_t content_bytes = 0;

	const char *original = earlier_path(packer, entry);
	if (original) {
		packed.link_target = slice_of(original);
	} else if (S_ISLNK(status->st_mode)) {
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
		content_bytes = roundup((uint64_t)status->st_size, PAGE_BYTES);
	}
	size_t len_before = packer->frames->len;
	frame_add_entry(packer->frames, &packed);
	uint64_t headers_bytes = howmany(content_bytes, FRAME_CHUNK_BYTES) * FRAME_HEADER;
	int rc = take_room(&packer->content_room_bytes, content_bytes);
	if (rc == 0)
		rc = take_room(&packer->names_room_bytes,
			       packer->frames->len - len_before + headers_bytes);
	return rc < 0 || fd < 0 ? rc : pack_content(packer, fd);
}

int snapshot_add_folder(struct buf *snapshot, const char *folder)
{
	struct statfs tmpfs;
	if (statfs(folder, &tmpfs) < 0)
		return -errno;
	struct packer packer = {
		.frames = snapshot,
		.content_room_bytes = (uint64_t)tmpfs.f_blocks * (uint64_t)tmpfs.f_bsize,
		.names_room_bytes = SNAPSHOT_NAMES_BYTES,
	};
	int rc = tree_walk(folder, true, pack_entry, &packer);
	buf_free(&packer.linked_inodes);
	strv_free(&packer.linked_paths);
	return rc;
}

int snapshot_send_file(struct buf *unsent, const struct tree_entry *entry)
{
	struct packer packer = { unsent, true, UINT64_MAX, UINT64_MAX };
	return pack_entry(&packer, entry);
}
