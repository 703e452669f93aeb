/*
 * The place that BLOB_URL names: a folder or an S3 bucket. It holds objects, which are written once
 * and never changed. Every failure is -EHOSTDOWN, unless a function names another.
 */
#pragma once

#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"
#include "config/settings.h"
#include "store/blobs/store_id.h"

/* "ab/abcd…-RANDOM": the digest, under its first two digits. */
struct object_name {
	char text[3 + 2 * DIGEST_BYTES + 1 + 32 + 1];
};

/*
 * No two uploads share a name, so no late removal of one can hit another. Without a digest, the
 * name is all random.
 */
struct object_name object_name_new(const struct digest_text *digest);

/*
 * Checks the settings, and makes the store's folder for CEE_USER. So call it before giving up root.
 * -EINVAL for a bad setting. A folder that cannot be made is only logged: other jobs can still run.
 */
int objects_prepare(const struct settings *settings, struct error *err);

struct objects;

/* Touches nothing yet. `settings` must outlive it. -EINVAL for a bad setting. */
int objects_open(const struct settings *settings, struct objects **out, struct error *err);
void objects_close(struct objects **objects);
#define auto_objects CLEANUP(objects_close)

/* Reads the store's id from the store, and gives a new store one. */
int objects_probe(struct objects *objects, struct store_id *out, struct error *err);
/* As objects_probe(), but may give the id that it last read: at once, or if the store is away. */
int objects_id(struct objects *objects, struct store_id *out, struct error *err);

struct object_writer;

/* Write exactly `size` bytes. If the writer is closed unfinished, remove the object. */
int object_writer_open(struct objects *objects, const char *name, int64_t size,
		       const struct digest_text *digest, struct object_writer **out,
		       struct error *err);
int object_write(struct object_writer *writer, struct slice bytes, struct error *err);
/* Once this returns, the object survives a crash. */
int object_writer_finish(struct object_writer *writer, struct error *err);
void object_writer_close(struct object_writer **writer);
#define auto_object_writer CLEANUP(object_writer_close)

struct object_reader;

/* This or the first object_read() gives -ENOENT if the store is there and the object is not. */
int object_reader_open(struct objects *objects, const char *name, int64_t offset, int64_t length,
		       struct object_reader **out, struct error *err);
/*
 * Gives the next bytes, which last until the next call, and an empty slice at the end of the range.
 * -ENOENT if the object is lost, or shorter than the range. -EAGAIN, within a tenth of a second, if
 * none have come yet: call it again, since the reader itself gives up on a silent store.
 */
int object_read(struct object_reader *reader, struct slice *out, struct error *err);
void object_reader_close(struct object_reader **reader);
#define auto_object_reader CLEANUP(object_reader_close)

/* Writes an object that is in memory. After a failure, remove it. */
int object_put(struct objects *objects, const char *name, struct slice bytes,
	       const struct digest_text *digest, struct error *err);
/* Adds a whole object to `out`. -ENOENT if it is lost, or does not match the digest. */
int object_get(struct objects *objects, const char *name, int64_t size, const char *digest,
	       struct buf *out, struct error *err);

/* For a folder: a descriptor of the object's file, or -ENOENT as above. -ENOTSUP for S3. */
int object_open_file(struct objects *objects, const char *name, struct error *err);

/* It is no failure if there is no such object. */
int object_remove(struct objects *objects, const char *name, struct error *err);
