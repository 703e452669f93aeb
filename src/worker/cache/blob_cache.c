#include "worker/cache/blob_cache.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "store/queue/metrics.h"
#include "worker/cache/file_cache.h"

#define TICK_MS 50
/* How often a slot looks whether another has fetched the blob. */
#define WAIT_MS 5
#define CHECK_BYTES (256 * KIB)

struct blob_cache {
	struct blobs *blobs;
	struct file_cache files;
};

/* One call of blob_cache_get(). */
struct fetch {
	struct blob_cache *cache;
	const char *tenant;
	const char *digest;
	const struct job_hooks *hooks;
	struct error *err;
	struct blob blob;
	int64_t ticked_ms;
};

int blob_cache_open(struct store *store, struct blob_cache **out, struct error *err)
{
	const struct settings *settings = store_settings(store);
	auto_free struct blob_cache *cache = xcalloc(1, sizeof(*cache));
	cache->files =
		(struct file_cache){ settings, "blobs", settings->blob_cache_mb * (int64_t)MIB };
	int r = blobs_open(store, &cache->blobs, err);
	if (r == 0)
		*out = TAKE_PTR(cache);
	return r;
}

void blob_cache_close(struct blob_cache **cache)
{
	if (*cache)
		blobs_close(&(*cache)->blobs);
	free(TAKE_PTR(*cache));
}

/* BLOB_READY means to go on, here and below. */
static enum blob_status tick(struct fetch *fetch)
{
	if (!fetch->hooks || !fetch->hooks->tick || clock_ms() < fetch->ticked_ms + TICK_MS)
		return BLOB_READY;
	fetch->ticked_ms = clock_ms();
	enum job_decision decision = fetch->hooks->tick(fetch->hooks->context);
	if (decision == JOB_CONTINUE)
		return BLOB_READY;
	error_format(fetch->err, "the job was abandoned");
	return decision == JOB_CANCEL ? BLOB_CANCELLED : BLOB_ABANDONED;
}

static enum blob_status damaged(struct fetch *fetch, const char *how)
{
	blobs_note_check(fetch->cache->blobs, fetch->tenant, &fetch->blob, false);
	error_format(fetch->err, "the blob %s is %s in the blob store; upload it again",
		     fetch->digest, how);
	return BLOB_FAILED;
}

static enum blob_status read_failed(struct fetch *fetch, int code)
{
	if (code != -ENOENT)
		return BLOB_AWAY;
	log_error("%s", fetch->err->message);
	return damaged(fetch, "lost");
}

static enum blob_status check_digest(struct fetch *fetch, const struct digest_stream *hash)
{
	if (strcmp(digest_stream_hex(hash).text, fetch->digest) != 0)
		return damaged(fetch, "corrupt");
	blobs_note_check(fetch->cache->blobs, fetch->tenant, &fetch->blob, true);
	return BLOB_READY;
}

static enum blob_status look_up(struct fetch *fetch)
{
	if (blobs_find(fetch->cache->blobs, fetch->tenant, fetch->digest, &fetch->blob,
		       fetch->err) < 0)
		return BLOB_AWAY;
	if (fetch->blob.held || fetch->blob.damaged)
		return BLOB_READY;
	error_format(fetch->err, "the blob %s is not in the blob store's index; upload it again",
		     fetch->digest);
	return BLOB_FAILED;
}

/* Waits while another slot fills the entry. Sets `fd` as file_cache_open() returns it. */
static enum blob_status open_entry(struct fetch *fetch, const char *key, struct cache_fill *fill,
				   int *fd)
{
	for (;;) {
		*fd = file_cache_open(&fetch->cache->files, slice_of(key), fill, fetch->err);
		enum blob_status status = *fd == -EAGAIN ? tick(fetch) : BLOB_READY;
		if (*fd != -EAGAIN || status != BLOB_READY)
			return status;
		clock_sleep_ms(WAIT_MS);
	}
}

static enum blob_status check_file(struct fetch *fetch, int fd)
{
	auto_digest_stream struct digest_stream *hash = digest_stream_new();
	auto_free char *bytes = xcalloc(1, CHECK_BYTES);
	for (off_t offset = 0;;) {
		ssize_t len = TEMP_FAILURE_RETRY(pread(fd, bytes, CHECK_BYTES, offset));
		if (len < 0) {
			error_format_errno(fetch->err, "cannot read the blob %s", fetch->digest);
			return BLOB_AWAY;
		}
		if (len == 0)
			return check_digest(fetch, hash);
		digest_stream_add(hash, (struct slice){ bytes, (size_t)len });
		offset += len;
		enum blob_status status = tick(fetch);
		if (status != BLOB_READY)
			return status;
	}
}

/* An empty entry says that the file was sound. Without a usable cache, it is checked every time. */
static enum blob_status check_file_once(struct fetch *fetch, int fd)
{
	struct stat file;
	if (fstat(fd, &file) < 0)
		return check_file(fetch, fd);
	auto_free char *key =
		xasprintf("checked %s %s %ju %jd %jd.%ld", fetch->digest, fetch->blob.object.text,
			  (uintmax_t)file.st_ino, (intmax_t)file.st_size,
			  (intmax_t)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
	auto_cache_fill struct cache_fill fill = { 0 };
	auto_close int entry = -1;
	enum blob_status status = open_entry(fetch, key, &fill, &entry);
	if (status != BLOB_READY || (entry >= 0 && !fetch->blob.damaged))
		return status;
	status = check_file(fetch, fd);
	if (status == BLOB_READY && fill.cache && cache_fill_reserve(&fill, 0, NULL) == 0)
		entry = cache_fill_commit(&fill, NULL);
	return status;
}

static enum blob_status open_in_place(struct fetch *fetch, int *out)
{
	enum blob_status status = look_up(fetch);
	if (status != BLOB_READY)
		return status;
	auto_close int fd =
		object_open_file(fetch->cache->blobs->objects, fetch->blob.object.text, fetch->err);
	status = fd < 0 ? read_failed(fetch, fd) : check_file_once(fetch, fd);
	if (status == BLOB_READY)
		*out = take_fd(&fd);
	return status;
}

static enum blob_status download(struct fetch *fetch, int fd)
{
	store_count(fetch->cache->blobs->store, "blob_fetches");
	auto_object_reader struct object_reader *reader = NULL;
	auto_digest_stream struct digest_stream *hash = digest_stream_new();
	int r = blobs_read(fetch->cache->blobs, &fetch->blob, 0, fetch->blob.size, &reader,
			   fetch->err);
	while (r == 0 || r == -EAGAIN) {
		enum blob_status status = tick(fetch);
		if (status != BLOB_READY)
			return status;
		struct slice bytes = { 0 };
		r = object_read(reader, &bytes, fetch->err);
		if (r == 0 && bytes.len == 0)
			return check_digest(fetch, hash);
		digest_stream_add(hash, bytes);
		if (io_write_all(fd, bytes, 0) < 0) {
			error_format_errno(fetch->err, "cannot write to the cache of blobs");
			return BLOB_AWAY;
		}
	}
	return read_failed(fetch, r);
}

static enum blob_status fill_entry(struct fetch *fetch, struct cache_fill *fill)
{
	enum blob_status status = look_up(fetch);
	if (status != BLOB_READY)
		return status;
	int r = cache_fill_reserve(fill, fetch->blob.size, fetch->err);
	if (r != -EFBIG)
		return r < 0 ? BLOB_AWAY : download(fetch, fill->fd);
	error_format(fetch->err,
		     "the blob %s is larger than the worker's cache of %" PRId64
		     " MB (BLOB_CACHE_MB)",
		     fetch->digest, fetch->cache->files.settings->blob_cache_mb);
	return BLOB_FAILED;
}

static enum blob_status open_copy(struct fetch *fetch, int *out)
{
	auto_free char *key = xasprintf("blob %s %s", fetch->digest, fetch->tenant);
	auto_cache_fill struct cache_fill fill = { 0 };
	int fd = -1;
	enum blob_status status = open_entry(fetch, key, &fill, &fd);
	if (status == BLOB_READY && fd == -ENOENT) {
		status = fill_entry(fetch, &fill);
		if (status == BLOB_READY)
			fd = cache_fill_commit(&fill, fetch->err);
	}
	if (fd >= 0)
		*out = fd;
	return status == BLOB_READY && fd < 0 ? BLOB_AWAY : status;
}

enum blob_status blob_cache_get(struct blob_cache *cache, const char *tenant, const char *digest,
				const struct job_hooks *hooks, int *fd, struct error *err)
{
	struct fetch fetch = { cache, tenant, digest, hooks, err, .ticked_ms = clock_ms() };
	return *cache->files.settings->blob_dir ? open_in_place(&fetch, fd) : open_copy(&fetch, fd);
}
