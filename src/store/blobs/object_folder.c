/* A folder as a store: each object is a file. Paths are resolved anew, so a remount is noticed. */
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/io.h"
#include "store/blobs/object_backend.h"

#define READ_BYTES (256 * KIB)
/* Writing back starts after this much, so that the last sync has little left to do. */
#define WRITE_BACK_BYTES (8 * (int64_t)MIB)

struct folder_writer {
	struct object_writer base;
	const char *root;
	char *path;
	int fd;
	int64_t unsynced_bytes;
};

struct folder_reader {
	struct object_reader base;
	int fd;
	int64_t offset;
	int64_t end;
	char bytes[READ_BYTES];
};

static char *path_of(const struct objects *objects, const char *name)
{
	return xasprintf("%s/%s", objects->settings->blob_dir, name);
}

static char *parent_of(const char *path)
{
	return slice_dup((struct slice){ path, (size_t)(strrchr(path, '/') - path) });
}

/* Takes the cause from errno. */
static int away(const char *action, const char *path, struct error *err)
{
	error_format_errno(err, "the blob store cannot %s %s", action, path);
	return -EHOSTDOWN;
}

static int sync_folder(const char *path, struct error *err)
{
	auto_close int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 || fsync(fd) < 0 ? away("sync", path, err) : 0;
}

static int folder_store_open(UNUSED const struct settings *settings, struct objects **out,
			     UNUSED struct error *err)
{
	*out = xcalloc(1, sizeof(**out));
	return 0;
}

static void folder_store_close(struct objects *objects)
{
	free(objects);
}

static int read_marker(struct objects *objects, struct buf *out, struct error *err)
{
	auto_free char *path = path_of(objects, MARKER_NAME);
	return io_read_file(path, MARKER_MAX_BYTES, out, err);
}

/* link() replaces nothing, and the marker appears whole. */
static int make_marker(struct objects *objects, struct slice text, struct error *err)
{
	const char *root = objects->settings->blob_dir;
	if (io_make_dirs(root, 0700, err) < 0)
		return -EHOSTDOWN;
	auto_free char *path = path_of(objects, MARKER_NAME);
	auto_free char *draft = path_of(objects, MARKER_NAME ".XXXXXX");
	auto_close int fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0)
		return away("write in", root, err);
	bool made = io_write_all(fd, text, 0) == 0 && fsync(fd) == 0 &&
		    (link(draft, path) == 0 || errno == EEXIST);
	int r = made ? 0 : away("write", path, err);
	unlink(draft);
	return r < 0 ? r : sync_folder(root, err);
}

static int writer_open(struct objects *objects, const char *name, int64_t size,
		       UNUSED const struct digest_text *digest, struct object_writer **out,
		       struct error *err)
{
	auto_free char *path = path_of(objects, name);
	auto_free char *parent = parent_of(path);
	if (mkdir(parent, 0700) < 0 && errno != EEXIST)
		return away("make", parent, err);
	auto_close int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return away("make", path, err);
	/* So the next upload sees the disk as full as this one will leave it. */
	if (size > 0 && fallocate(fd, 0, 0, size) < 0 && errno != EOPNOTSUPP)
		return away("make room for", path, err);
	struct folder_writer *writer = xcalloc(1, sizeof(*writer));
	*writer = (struct folder_writer){
		{ &folder_backend }, objects->settings->blob_dir, TAKE_PTR(path), take_fd(&fd)
	};
	*out = &writer->base;
	return 0;
}

static int write_bytes(struct object_writer *base, struct slice bytes, struct error *err)
{
	struct folder_writer *writer = (struct folder_writer *)base;
	if (io_write_all(writer->fd, bytes, 0) < 0)
		return away("write", writer->path, err);
	writer->unsynced_bytes += (int64_t)bytes.len;
	if (writer->unsynced_bytes < WRITE_BACK_BYTES)
		return 0;
	writer->unsynced_bytes = 0;
	/* Without a flag that waits, this takes no error away from fsync(). */
	sync_file_range(writer->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	return 0;
}

static int writer_finish(struct object_writer *base, struct error *err)
{
	struct folder_writer *writer = (struct folder_writer *)base;
	if (fsync(writer->fd) < 0)
		return away("sync", writer->path, err);
	auto_free char *parent = parent_of(writer->path);
	int r = sync_folder(parent, err);
	return r < 0 ? r : sync_folder(writer->root, err);
}

static void writer_close(struct object_writer *base)
{
	struct folder_writer *writer = (struct folder_writer *)base;
	close_fd(&writer->fd);
	free(writer->path);
	free(writer);
}

/* A store that is not mounted has no files at all, which does not mean that any is lost. */
static int check_mounted(struct objects *objects, struct error *err)
{
	auto_free char *marker = path_of(objects, MARKER_NAME);
	return access(marker, F_OK) < 0 ? away("find", marker, err) : 0;
}

static int open_file(struct objects *objects, const char *name, struct error *err)
{
	auto_free char *path = path_of(objects, name);
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	if (fd >= 0 || errno != ENOENT)
		return fd >= 0 ? fd : away("open", path, err);
	int r = check_mounted(objects, err);
	return r < 0 ? r : error_set(err, ENOENT, "%s is gone", path);
}

static int reader_open(struct objects *objects, const char *name, int64_t offset, int64_t length,
		       struct object_reader **out, struct error *err)
{
	int fd = open_file(objects, name, err);
	if (fd < 0)
		return fd;
	struct folder_reader *reader = xcalloc(1, sizeof(*reader));
	reader->base.backend = &folder_backend;
	reader->fd = fd;
	reader->offset = offset;
	reader->end = offset + length;
	*out = &reader->base;
	return 0;
}

static int read_bytes(struct object_reader *base, struct slice *out, struct error *err)
{
	struct folder_reader *reader = (struct folder_reader *)base;
	size_t wanted = MIN(sizeof(reader->bytes), (size_t)(reader->end - reader->offset));
	ssize_t len = TEMP_FAILURE_RETRY(pread(reader->fd, reader->bytes, wanted, reader->offset));
	if (len < 0)
		return away("read", "a blob", err);
	if (len == 0 && wanted > 0)
		return error_set(err, ENOENT, "the blob's file is cut short");
	reader->offset += len;
	*out = (struct slice){ reader->bytes, (size_t)len };
	return 0;
}

static void reader_close(struct object_reader *base)
{
	struct folder_reader *reader = (struct folder_reader *)base;
	close_fd(&reader->fd);
	free(reader);
}

static int remove_object(struct objects *objects, const char *name, struct error *err)
{
	auto_free char *path = path_of(objects, name);
	if (unlink(path) == 0)
		return 0;
	return errno == ENOENT ? check_mounted(objects, err) : away("remove", path, err);
}

const struct object_backend folder_backend = {
	.open = folder_store_open,
	.close = folder_store_close,
	.read_marker = read_marker,
	.make_marker = make_marker,
	.writer_open = writer_open,
	.write = write_bytes,
	.writer_finish = writer_finish,
	.writer_close = writer_close,
	.reader_open = reader_open,
	.read = read_bytes,
	.reader_close = reader_close,
	.open_file = open_file,
	.remove = remove_object,
};
