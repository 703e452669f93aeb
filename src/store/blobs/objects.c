#include "store/blobs/objects.h"

#include <stdio.h>
#include <string.h>
#include <uuid.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/folder.h"
#include "base/log.h"
#include "store/blobs/object_backend.h"

#define HEX_DIGITS "0123456789abcdef"
/* The marker is this, and then the id. */
#define MARKER_START "cee blob store, format 1, id "

static struct digest_text random_hex(void)
{
	uuid_t uuid;
	uuid_generate_random(uuid);
	return digest_hex((struct slice){ (const char *)uuid, sizeof(uuid) });
}

struct object_name object_name_new(const struct digest_text *digest)
{
	struct digest_text start = digest ? *digest : random_hex();
	struct object_name name;
	snprintf(name.text, sizeof(name.text), "%.2s/%s-%.32s", start.text, start.text,
		 random_hex().text);
	return name;
}

/* Names come from Redis, which is not trusted with paths. */
static int check_name(const char *name, struct error *err)
{
	if (strspn(name, HEX_DIGITS) == 2 && name[2] == '/' && name[3] &&
	    !name[3 + strspn(name + 3, HEX_DIGITS "-")])
		return 0;
	return error_set(err, ENOENT, "the index names no object of the blob store");
}

int objects_prepare(const struct settings *settings, struct error *err)
{
	struct error trouble;
	if (*settings->blob_dir &&
	    folder_provide(settings->blob_dir, settings->cee_user, &trouble) < 0)
		log_warn("BLOB_URL: %s", trouble.message);
	auto_objects struct objects *objects = NULL;
	return objects_open(settings, &objects, err);
}

int objects_open(const struct settings *settings, struct objects **out, struct error *err)
{
	const struct object_backend *backend = *settings->blob_dir ? &folder_backend : &s3_backend;
	int r = backend->open(settings, out, err);
	if (r == 0)
		**out = (struct objects){ .backend = backend, .settings = settings };
	return r;
}

void objects_close(struct objects **objects)
{
	if (*objects)
		(*objects)->backend->close(*objects);
	*objects = NULL;
}

static int read_or_make_marker(struct objects *objects, struct buf *out, struct error *err)
{
	int r = objects->backend->read_marker(objects, out, err);
	if (r != -ENOENT)
		return r;
	auto_free char *text = xasprintf(MARKER_START "%.16s\n", random_hex().text);
	r = objects->backend->make_marker(objects, slice_of(text), err);
	return r < 0 ? r : objects->backend->read_marker(objects, out, err);
}

int objects_probe(struct objects *objects, struct store_id *out, struct error *err)
{
	auto_buf struct buf marker = { 0 };
	int r = read_or_make_marker(objects, &marker, err);
	objects->probed_ms = clock_ms();
	if (r < 0)
		return -EHOSTDOWN;
	struct slice id = slice_trim(buf_slice(&marker));
	if (!slice_consume(&id, MARKER_START) || id.len != sizeof(out->text) - 1 ||
	    strspn(id.data, HEX_DIGITS) != id.len)
		return error_set(err, EHOSTDOWN,
				 "%s/" MARKER_NAME
				 " is damaged, or of a format that this version of cee cannot read",
				 objects->settings->blob_url);
	snprintf(objects->id.text, sizeof(objects->id.text), "%.*s", SLICE_ARGS(id));
	*out = objects->id;
	return 0;
}

int objects_id(struct objects *objects, struct store_id *out, struct error *err)
{
	bool is_known = objects->id.text[0] != '\0';
	if (!is_known || clock_ms() >= objects->probed_ms + objects->backend->id_lifetime_ms) {
		int r = objects_probe(objects, out, err);
		if (r < 0 && !is_known)
			return r;
	}
	*out = objects->id;
	return 0;
}

int object_writer_open(struct objects *objects, const char *name, int64_t size,
		       const struct digest_text *digest, struct object_writer **out,
		       struct error *err)
{
	return objects->backend->writer_open(objects, name, size, digest, out, err);
}

int object_write(struct object_writer *writer, struct slice bytes, struct error *err)
{
	return writer->backend->write(writer, bytes, err);
}

int object_writer_finish(struct object_writer *writer, struct error *err)
{
	return writer->backend->writer_finish(writer, err);
}

void object_writer_close(struct object_writer **writer)
{
	if (*writer)
		(*writer)->backend->writer_close(*writer);
	*writer = NULL;
}

int object_reader_open(struct objects *objects, const char *name, int64_t offset, int64_t length,
		       struct object_reader **out, struct error *err)
{
	int r = check_name(name, err);
	return r < 0 ? r : objects->backend->reader_open(objects, name, offset, length, out, err);
}

int object_read(struct object_reader *reader, struct slice *out, struct error *err)
{
	return reader->backend->read(reader, out, err);
}

void object_reader_close(struct object_reader **reader)
{
	if (*reader)
		(*reader)->backend->reader_close(*reader);
	*reader = NULL;
}

int object_put(struct objects *objects, const char *name, struct slice bytes,
	       const struct digest_text *digest, struct error *err)
{
	auto_object_writer struct object_writer *writer = NULL;
	int r = object_writer_open(objects, name, (int64_t)bytes.len, digest, &writer, err);
	if (r == 0)
		r = object_write(writer, bytes, err);
	return r < 0 ? r : object_writer_finish(writer, err);
}

int object_get(struct objects *objects, const char *name, int64_t size, const char *digest,
	       struct buf *out, struct error *err)
{
	size_t start = out->len;
	auto_object_reader struct object_reader *reader = NULL;
	int r = object_reader_open(objects, name, 0, size, &reader, err);
	while (r == -EAGAIN || (r == 0 && out->len - start < (size_t)size)) {
		struct slice bytes = { 0 };
		r = object_read(reader, &bytes, err);
		buf_add_slice(out, bytes);
	}
	if (r == 0 &&
	    strcmp(digest_hex(slice_at(buf_slice(out), start, SIZE_MAX)).text, digest) != 0)
		r = error_set(err, ENOENT, "the object %s of the blob store is corrupt", name);
	if (r < 0)
		buf_truncate(out, start);
	return r;
}

int object_open_file(struct objects *objects, const char *name, struct error *err)
{
	if (!objects->backend->open_file)
		return error_set(err, ENOTSUP, "the blob store is no folder");
	int r = check_name(name, err);
	return r < 0 ? r : objects->backend->open_file(objects, name, err);
}

int object_remove(struct objects *objects, const char *name, struct error *err)
{
	return check_name(name, NULL) < 0 ? 0 : objects->backend->remove(objects, name, err);
}
