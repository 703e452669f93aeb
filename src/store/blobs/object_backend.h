/* What a kind of store does for objects.c, which has checked each name. */
#pragma once

#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"
#include "config/settings.h"
#include "store/blobs/store_id.h"

/* The object that holds a store's format and id. */
#define MARKER_NAME "cee-blob-store"
#define MARKER_MAX_BYTES 256

/* Each backend's own struct starts with one of these three. */
struct objects {
	const struct object_backend *backend;
	const struct settings *settings;
	/* What objects_probe() last read, or "". */
	struct store_id id;
	int64_t probed_ms;
};

struct object_writer {
	const struct object_backend *backend;
};

struct object_reader {
	const struct object_backend *backend;
};

/* As the functions of objects.h. */
struct object_backend {
	/* For how long objects_id() relies on what it last read. */
	int64_t id_lifetime_ms;
	int (*open)(const struct settings *settings, struct objects **out, struct error *err);
	void (*close)(struct objects *objects);

	/* -ENOENT if the store has none. */
	int (*read_marker)(struct objects *objects, struct buf *out, struct error *err);
	/* It is no failure if another host was first. */
	int (*make_marker)(struct objects *objects, struct slice text, struct error *err);

	int (*writer_open)(struct objects *objects, const char *name, int64_t size,
			   const struct digest_text *digest, struct object_writer **out,
			   struct error *err);
	int (*write)(struct object_writer *writer, struct slice bytes, struct error *err);
	int (*writer_finish)(struct object_writer *writer, struct error *err);
	void (*writer_close)(struct object_writer *writer);

	int (*reader_open)(struct objects *objects, const char *name, int64_t offset,
			   int64_t length, struct object_reader **out, struct error *err);
	int (*read)(struct object_reader *reader, struct slice *out, struct error *err);
	void (*reader_close)(struct object_reader *reader);

	/* May be NULL. */
	int (*open_file)(struct objects *objects, const char *name, struct error *err);
	int (*remove)(struct objects *objects, const char *name, struct error *err);
};

extern const struct object_backend folder_backend, s3_backend;
