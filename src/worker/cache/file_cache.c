/*
 * An entry is the file HASH, and is HASH.part while it is written. Its readers hold a shared lock
 * on it, and its writer an exclusive one, so a file that can be locked exclusively is free to
 * remove. Its modification time is that of its last use.
 *
 * The file "ledger" holds a figure that is never below the folder's size, so the folder is listed
 * only when that figure reaches the bound. Only the holder of the ledger's lock makes a file
 * larger, renames one or evicts one.
 */
#include "worker/cache/file_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "config/disk.h"

/* Part of every folder's name, so that another format starts with an empty cache. */
#define FORMAT "1"
#define PART ".part"
#define LEDGER "ledger"
#define LEDGER_WAIT_MS 30000
/* An entry counts for at least this, which bounds their number. */
#define LEAST_ENTRY_BYTES (32 * (int64_t)KIB)
/* Eviction frees this part of the cache beyond what is needed, so that it is seldom. */
#define SLACK_DIVISOR 16

struct entry {
	char name[2 * DIGEST_BYTES + sizeof(PART)];
	int64_t bytes;
	int64_t used_ns;
};

struct entries {
	struct entry *items;
	size_t count;
	int64_t bytes;
};

static char *path_of(const struct file_cache *cache, const char *name, const char *suffix)
{
	return xasprintf("%s/%s-" FORMAT "/%s%s", cache->settings->cache_dir, cache->name, name,
			 suffix);
}

static int64_t counted_bytes(int64_t size)
{
	return MAX(size, LEAST_ENTRY_BYTES);
}

/* -EAGAIN if another has the lock, or if the file lost its name before we had it. */
static int open_locked(const char *path, int flags, int lock, struct error *err)
{
	auto_close int fd = open(path, flags | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd < 0)
		return error_errno(err, "cannot open %s", path);
	if (flock(fd, lock | LOCK_NB) < 0)
		return error_errno(err, "cannot lock %s", path);
	struct stat opened;
	struct stat named;
	if (fstat(fd, &opened) < 0 || stat(path, &named) < 0 || opened.st_ino != named.st_ino)
		return error_set(err, EAGAIN, "%s has just been replaced", path);
	return take_fd(&fd);
}

/* The kernel's own timestamps are too coarse to order entries that are used together. */
static void note_use(int fd)
{
	struct timespec times[2] = { { .tv_nsec = UTIME_OMIT } };
	clock_gettime(CLOCK_REALTIME, &times[1]);
	futimens(fd, times);
}

static int open_entry(const struct file_cache *cache, const char *name, struct error *err)
{
	auto_free char *path = path_of(cache, name, "");
	int fd = open_locked(path, O_RDONLY, LOCK_SH, err);
	if (fd >= 0)
		note_use(fd);
	return fd;
}

int file_cache_open(struct file_cache *cache, struct slice key, struct cache_fill *fill,
		    struct error *err)
{
	struct digest_text name = digest_hex(key);
	int fd = open_entry(cache, name.text, err);
	if (fd != -ENOENT || !fill)
		return fd;
	auto_free char *folder = path_of(cache, "", "");
	folder[strlen(folder) - 1] = '\0';
	auto_free char *part = path_of(cache, name.text, PART);
	int r = io_make_dirs(folder, 0700, err);
	if (r == 0)
		r = open_locked(part, O_RDWR | O_CREAT, LOCK_EX, err);
	if (r < 0)
		return r == -ENOENT ? -EIO : r;
	*fill = (struct cache_fill){ cache, name, r };
	/* Another process may have committed it since we looked. */
	fd = open_entry(cache, name.text, err);
	if (fd == -ENOENT && ftruncate(fill->fd, 0) < 0)
		fd = error_errno(err, "cannot empty %s", part);
	if (fd != -ENOENT)
		cache_fill_close(fill);
	return fd;
}

static int lock_ledger(const struct file_cache *cache, struct error *err)
{
	auto_free char *path = path_of(cache, LEDGER, "");
	int64_t deadline_ms = clock_ms() + LEDGER_WAIT_MS;
	int fd;
	while ((fd = open_locked(path, O_RDWR | O_CREAT, LOCK_EX, err)) == -EAGAIN &&
	       clock_ms() < deadline_ms)
		clock_sleep_ms(1);
	return fd == -EAGAIN ? -ETIMEDOUT : fd;
}

static void entries_free(struct entries *entries)
{
	free(entries->items);
}

static void close_listing(DIR **listing)
{
	if (*listing)
		closedir(*listing);
}

/* What a killed writer left counts as older than any entry. The caller's own file is left out. */
static int list_entries(const struct cache_fill *fill, struct entries *out, struct error *err)
{
	auto_free char *folder = path_of(fill->cache, "", "");
	CLEANUP(close_listing) DIR *listing = opendir(folder);
	if (!listing)
		return error_errno(err, "cannot list %s", folder);
	size_t capacity = 0;
	for (const struct dirent *found; (found = readdir(listing));) {
		struct slice name = slice_of(found->d_name);
		struct stat status;
		if (name.len < 2 * DIGEST_BYTES || name.len >= sizeof(out->items->name) ||
		    slice_starts_with(name, fill->name.text) ||
		    fstatat(dirfd(listing), found->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
			continue;
		if (out->count == capacity) {
			capacity = MAX(2 * capacity, 64);
			out->items = xreallocarray(out->items, capacity, sizeof(*out->items));
		}
		struct entry *entry = &out->items[out->count++];
		memcpy(entry->name, name.data, name.len + 1);
		entry->bytes = counted_bytes(status.st_size);
		entry->used_ns =
			slice_ends_with(name, PART)
				? 0
				: status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec;
		out->bytes += entry->bytes;
	}
	return 0;
}

static int compare_use(const void *a, const void *b)
{
	int64_t first = ((const struct entry *)a)->used_ns;
	int64_t second = ((const struct entry *)b)->used_ns;
	return (first > second) - (first < second);
}

static bool evict(const struct file_cache *cache, const char *name)
{
	auto_free char *path = path_of(cache, name, "");
	auto_close int fd = open_locked(path, O_RDONLY, LOCK_EX, NULL);
	return fd >= 0 && unlink(path) == 0;
}

/* Evicts until `needed` bytes fit, and gives the size of what is left. */
static int64_t make_room(const struct cache_fill *fill, int64_t needed, int64_t disk_spare,
			 struct error *err)
{
	const struct file_cache *cache = fill->cache;
	CLEANUP(entries_free) struct entries entries = { 0 };
	int r = list_entries(fill, &entries, err);
	if (r < 0)
		return r;
	int64_t most =
		MIN(cache->max_bytes, entries.bytes + MIN(disk_spare, cache->max_bytes)) - needed;
	int64_t goal = entries.bytes > most ? most - cache->max_bytes / SLACK_DIVISOR : most;
	if (entries.count > 0)
		qsort(entries.items, entries.count, sizeof(*entries.items), compare_use);
	for (size_t i = 0; i < entries.count; i++)
		if ((entries.bytes > goal || entries.items[i].used_ns == 0) &&
		    evict(cache, entries.items[i].name))
			entries.bytes -= entries.items[i].bytes;
	if (entries.bytes <= most)
		return entries.bytes;
	return error_set(err, ENOSPC, "the cache of %s has no room: %s", cache->name,
			 most < cache->max_bytes - needed
				 ? "its disk is nearly full (MIN_FREE_DISK_MB)"
				 : "running jobs are using all of it");
}

int cache_fill_reserve(struct cache_fill *fill, int64_t size, struct error *err)
{
	struct file_cache *cache = fill->cache;
	int64_t needed = counted_bytes(size);
	if (needed > cache->max_bytes)
		return error_set(err, EFBIG,
				 "%" PRId64 " bytes are more than the cache of %s holds", size,
				 cache->name);
	auto_close int ledger = lock_ledger(cache, err);
	if (ledger < 0)
		return ledger;
	/* The ledger is not synced, so after a crash of the host it may be too low. */
	int64_t total = 0;
	int64_t disk_spare = disk_spare_bytes(cache->settings, cache->settings->cache_dir);
	if (!cache->has_counted || pread(ledger, &total, sizeof(total), 0) != sizeof(total) ||
	    total < 0 || total > cache->max_bytes - needed || needed > disk_spare)
		total = make_room(fill, needed, disk_spare, err);
	if (total < 0)
		return (int)total;
	cache->has_counted = true;
	total += needed;
	if (pwrite(ledger, &total, sizeof(total), 0) != sizeof(total) ||
	    ftruncate(fill->fd, size) < 0 ||
	    (size > 0 && fallocate(fill->fd, 0, 0, size) < 0 && errno != EOPNOTSUPP))
		return error_errno(err, "cannot make room in the cache of %s", cache->name);
	return 0;
}

int cache_fill_commit(struct cache_fill *fill, struct error *err)
{
	const struct file_cache *cache = fill->cache;
	auto_free char *part = path_of(cache, fill->name.text, PART);
	auto_free char *path = path_of(cache, fill->name.text, "");
	off_t written = lseek(fill->fd, 0, SEEK_CUR);
	if (written < 0 || ftruncate(fill->fd, written) < 0 ||
	    (written > 0 && !cache->unsynced && fdatasync(fill->fd) < 0))
		return error_errno(err, "cannot sync %s", part);
	/* The entry has no lock between the writer's and the reader's, so eviction must wait. */
	auto_close int ledger = lock_ledger(cache, err);
	if (ledger < 0)
		return ledger;
	if (rename(part, path) < 0)
		return error_errno(err, "cannot rename %s", part);
	close_fd(&fill->fd);
	fill->cache = NULL;
	/* A writer that opened the file under its old name may hold the lock for a moment. */
	int64_t deadline_ms = clock_ms() + LEDGER_WAIT_MS;
	int fd;
	while ((fd = open_entry(cache, fill->name.text, err)) == -EAGAIN &&
	       clock_ms() < deadline_ms)
		clock_sleep_ms(1);
	return fd;
}

void file_cache_remove(struct file_cache *cache, struct slice key)
{
	auto_close int ledger = lock_ledger(cache, NULL);
	if (ledger >= 0)
		evict(cache, digest_hex(key).text);
}

void cache_fill_close(struct cache_fill *fill)
{
	if (!fill->cache)
		return;
	auto_free char *part = path_of(fill->cache, fill->name.text, PART);
	unlink(part);
	close_fd(&fill->fd);
	fill->cache = NULL;
}
