/* An entry is a struct header, then the compiler's two streams, their order and the snapshot. */
#include "worker/cache/compile_cache.h"

#include <string.h>

#include "base/io.h"
#include "base/log.h"

#define FORMAT_VERSION 2

enum part {
	PART_STDOUT,
	PART_STDERR,
	PART_STREAM_ORDER,
	PART_SNAPSHOT,
	PART_COUNT,
};

/* It has no padding, and never leaves the host. */
struct header {
	uint64_t version;
	int64_t wall_ns, cpu_ns, memory_bytes;
	uint64_t output_truncated;
	uint64_t folder_bytes;
	uint64_t lens[PART_COUNT];
	/* See checksum_of(). */
	struct digest checksum;
};

struct compile_cache compile_cache_new(const struct settings *settings,
				       struct compile_cache_counts *counts)
{
	/* A sync would slow every miss, and the checksum shows what a crash has damaged. */
	return (struct compile_cache){ { settings, "compiled",
					 settings->compile_cache_mb * (int64_t)MIB,
					 .unsynced = true },
				       counts };
}

static struct slice slice_of_key(const struct digest *key)
{
	return (struct slice){ (const char *)key->bytes, sizeof(key->bytes) };
}

/* It covers the key too, so that an entry is worthless under any other name. */
static struct digest checksum_of(const struct digest *key, struct header header,
				 const struct slice parts[PART_COUNT])
{
	header.checksum = *key;
	struct digest digests[PART_COUNT + 1];
	for (size_t i = 0; i < PART_COUNT; i++)
		digests[i] = digest_of(parts[i]);
	digests[PART_COUNT] = digest_of((struct slice){ (const char *)&header, sizeof(header) });
	return digest_of((struct slice){ (const char *)digests, sizeof(digests) });
}

static void note_trouble(struct compile_cache *cache, const struct error *err)
{
	if (strcmp(cache->trouble.message, err->message) != 0)
		log_warn("going without the compile cache: %s", err->message);
	cache->trouble = *err;
}

/* False if the entry is damaged. */
static bool read_entry(const struct compile_cache *cache, int fd, const struct digest *key,
		       const struct compilation *out)
{
	auto_buf struct buf entry = { 0 };
	struct header header;
	if (io_read_all(fd, (size_t)cache->files.max_bytes, &entry) < 0 ||
	    entry.len < sizeof(header))
		return false;
	memcpy(&header, entry.data, sizeof(header));
	struct slice rest = slice_at(buf_slice(&entry), sizeof(header), SIZE_MAX);
	struct slice parts[PART_COUNT];
	for (size_t i = 0; i < PART_COUNT; i++) {
		parts[i] = slice_at(rest, 0, header.lens[i]);
		slice_skip(&rest, parts[i].len);
	}
	struct digest checksum = checksum_of(key, header, parts);
	if (header.version != FORMAT_VERSION || rest.len ||
	    !digest_equal(&checksum, &header.checksum))
		return false;

	*out->run = (struct run_result){ .wall_ns = header.wall_ns,
					 .cpu_ns = header.cpu_ns,
					 .memory_bytes = header.memory_bytes,
					 .output_truncated = header.output_truncated };
	buf_add_slice(&out->run->stdout_bytes, parts[PART_STDOUT]);
	buf_add_slice(&out->run->stderr_bytes, parts[PART_STDERR]);
	buf_add_slice(&out->run->stream_order, parts[PART_STREAM_ORDER]);
	*out->folder_bytes = header.folder_bytes;
	buf_consume(&entry, entry.len - parts[PART_SNAPSHOT].len);
	buf_free(out->snapshot);
	*out->snapshot = entry;
	entry = (struct buf){ 0 };
	return true;
}

int compile_cache_load(struct compile_cache *cache, const struct digest *key,
		       struct cache_fill *fill, const struct compilation *out)
{
	struct error err;
	auto_close int fd = file_cache_open(&cache->files, slice_of_key(key), fill, &err);
	if (fd >= 0 && read_entry(cache, fd, key, out))
		return 0;
	if (fd >= 0) {
		log_warn("an entry of the compile cache is damaged, and is dropped");
		close_fd(&fd);
		file_cache_remove(&cache->files, slice_of_key(key));
		fd = file_cache_open(&cache->files, slice_of_key(key), fill, &err);
	}
	if (fd < 0 && fd != -ENOENT && fd != -EAGAIN)
		note_trouble(cache, &err);
	return fd == -EAGAIN ? -EAGAIN : -ENOENT;
}

static int write_entry(struct cache_fill *fill, const struct slice *pieces, size_t count,
		       struct error *err)
{
	size_t size = 0;
	for (size_t i = 0; i < count; i++)
		size += pieces[i].len;
	int r = cache_fill_reserve(fill, (int64_t)size, err);
	for (size_t i = 0; r == 0 && i < count; i++)
		if ((r = io_write_all(fill->fd, pieces[i], 0)) < 0)
			error_format(err, "cannot write an entry: %s", strerror(-r));
	auto_close int fd = r < 0 ? r : cache_fill_commit(fill, err);
	return fd < 0 ? fd : 0;
}

void compile_cache_store(struct compile_cache *cache, const struct digest *key,
			 struct cache_fill *fill, const struct compilation *compilation)
{
	const struct run_result *run = compilation->run;
	struct header header = { FORMAT_VERSION,	run->wall_ns,
				 run->cpu_ns,		run->memory_bytes,
				 run->output_truncated, *compilation->folder_bytes };
	const struct slice pieces[1 + PART_COUNT] = {
		{ (const char *)&header, sizeof(header) },
		buf_slice(&run->stdout_bytes),
		buf_slice(&run->stderr_bytes),
		buf_slice(&run->stream_order),
		buf_slice(compilation->snapshot),
	};
	const struct slice *parts = pieces + 1;
	for (size_t i = 0; i < PART_COUNT; i++)
		header.lens[i] = parts[i].len;
	header.checksum = checksum_of(key, header, parts);
	struct error err;
	if (write_entry(fill, pieces, ARRAY_SIZE(pieces), &err) < 0)
		note_trouble(cache, &err);
}

/* An empty entry, under a longer key, is the mark. */
bool compile_cache_seen_before(struct compile_cache *cache, const struct digest *key)
{
	auto_buf struct buf mark = { 0 };
	buf_add_text(&mark, "seen ");
	buf_add_slice(&mark, slice_of_key(key));
	struct error err;
	auto_cache_fill struct cache_fill fill = { 0 };
	auto_close int fd = file_cache_open(&cache->files, buf_slice(&mark), &fill, &err);
	if (fd == -ENOENT && write_entry(&fill, NULL, 0, &err) < 0)
		note_trouble(cache, &err);
	return fd >= 0;
}
