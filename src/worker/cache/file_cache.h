/*
 * A folder of files that any number of processes share, within a bound on its size. Those that were
 * used longest ago make room for new ones. A key is any bytes, and must hold all that tells one
 * entry from another, the tenant included.
 *
 * An entry is never removed while a descriptor of it is open, and is never seen half written. The
 * kernel's locks keep both promises, so a process may be killed at any moment.
 */
#pragma once

#include "base/digest.h"
#include "base/error.h"
#include "config/settings.h"

/* Set the first four; the rest starts zeroed. There is nothing to free. */
struct file_cache {
	const struct settings *settings;
	/* Of the folder within CACHE_DIR, which is made when it is needed. */
	const char *name;
	int64_t max_bytes;
	/* Entries are not synced, so their readers must notice one that a crash has damaged. */
	bool unsynced;
	/* Whether this process has counted the files itself. */
	bool has_counted;
};

/* The right to write one entry, which one process has at a time. Starts zeroed. */
struct cache_fill {
	struct file_cache *cache;
	struct digest_text name;
	/* Write the entry here, from its start. */
	int fd;
};

/*
 * Returns a read-only descriptor of the entry. Otherwise:
 *   -ENOENT  there is none. Unless `fill` is NULL, the caller now has the right to write it.
 *   -EAGAIN  another process is writing it. Ask again soon.
 * Any other errno is a fault of the folder.
 */
int file_cache_open(struct file_cache *cache, struct slice key, struct cache_fill *fill,
		    struct error *err);

/*
 * Makes room for `size` bytes. Call it before writing them. -EFBIG if that is more than the whole
 * cache; -ENOSPC if the entries that are open, or the disk's reserve, leave no room now.
 */
int cache_fill_reserve(struct cache_fill *fill, int64_t size, struct error *err);

/* Syncs what was written, makes it the entry, and returns a read-only descriptor of that. */
int cache_fill_commit(struct cache_fill *fill, struct error *err);

/* Removes an entry that is damaged, unless a descriptor of it is open. */
void file_cache_remove(struct file_cache *cache, struct slice key);

/* Gives up the right, and drops what was written unless it was committed. */
void cache_fill_close(struct cache_fill *fill);
#define auto_cache_fill CLEANUP(cache_fill_close)
