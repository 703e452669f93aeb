/*
 * What compilations left, kept on the worker's disk for all of its slots. An entry holds the
 * compiler's output and the work folder's snapshot, which only a supervisor ever unpacks.
 *
 * A fault of the cache is logged and counts as a miss, so it never costs a job.
 */
#pragma once

#include "job/result/result.h"
#include "worker/cache/file_cache.h"

/* In memory that a worker's processes share. The heartbeat takes off what it has reported. */
struct compile_cache_counts {
	_Atomic int64_t hits, misses;
};

/* One for each slot. There is nothing to free. */
struct compile_cache {
	struct file_cache files;
	struct compile_cache_counts *counts;
	/* The fault that was logged last. */
	struct error trouble;
};

struct compile_cache compile_cache_new(const struct settings *settings,
				       struct compile_cache_counts *counts);

/* A compilation that succeeded. It borrows all three. */
struct compilation {
	struct run_result *run;
	struct buf *snapshot;
	uint64_t *folder_bytes;
};

/*
 * 0 if it has filled in `out`, whose run starts zeroed. -EAGAIN while another slot compiles the
 * same. -ENOENT for a miss: then `fill` has the right to store the entry, unless its `cache` is
 * NULL.
 */
int compile_cache_load(struct compile_cache *cache, const struct digest *key,
		       struct cache_fill *fill, const struct compilation *out);
void compile_cache_store(struct compile_cache *cache, const struct digest *key,
			 struct cache_fill *fill, const struct compilation *compilation);

/* Whether this has been asked of the key before. */
bool compile_cache_seen_before(struct compile_cache *cache, const struct digest *key);
