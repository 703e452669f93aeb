#include "worker/sandbox/byte_source.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "worker/cache/blob_cache.h"

static enum sandbox_status fetch(struct sandbox_connection *sandbox, const char *digest, int *fd)
{
	if (!sandbox->blobs.cache)
		return sandbox_error(sandbox, SANDBOX_FAILED, "there is no blob store to read");
	static const enum sandbox_status statuses[] = {
		[BLOB_READY] = SANDBOX_OK,
		[BLOB_CANCELLED] = SANDBOX_CANCELLED,
		[BLOB_ABANDONED] = SANDBOX_ABANDONED,
		[BLOB_AWAY] = SANDBOX_AWAY,
		[BLOB_FAILED] = SANDBOX_FAILED,
	};
	/* The supervisor can clear up after the last test meanwhile. */
	sandbox_send_now(sandbox);
	int64_t began_ns = clock_ns();
	enum blob_status status = blob_cache_get(sandbox->blobs.cache, sandbox->blobs.tenant,
						 digest, sandbox->hooks, fd, sandbox->err);
	sandbox->fetch_ns += clock_ns() - began_ns;
	sandbox->cancelled |= status == BLOB_CANCELLED;
	return statuses[status];
}

enum sandbox_status byte_source_open(struct sandbox_connection *sandbox,
				     const struct job_spec *spec, struct content content,
				     struct byte_source *out)
{
	if (!content_is_blob(content)) {
		*out = (struct byte_source){ .bytes = spec_content(spec, content) };
		return SANDBOX_OK;
	}
	auto_close int fd = -1;
	enum sandbox_status status = fetch(sandbox, content.blob.text, &fd);
	if (status != SANDBOX_OK)
		return status;
	/* Limits were worked out from the spec's figure. */
	struct stat file;
	if (fstat(fd, &file) < 0 || (uint64_t)file.st_size != content.len)
		return sandbox_error(sandbox, SANDBOX_FAILED,
				     "the blob %s does not have the size that the job gives",
				     content.blob.text);
	*out = (struct byte_source){ .fd = take_fd(&fd), .file_len = content.len };
	return SANDBOX_OK;
}

void byte_source_close(struct byte_source *source)
{
	if (source->fd > 0)
		close_fd(&source->fd);
	*source = (struct byte_source){ 0 };
}

enum sandbox_status byte_source_queue(struct sandbox_connection *sandbox,
				      const struct byte_source *source, enum frame_type type,
				      uint64_t offset, size_t len)
{
	if (source->fd <= 0) {
		frame_add_chunks(&sandbox->out, type, slice_at(source->bytes, offset, len));
		return SANDBOX_OK;
	}
	char chunk[FRAME_CHUNK_BYTES];
	for (uint64_t end = offset + len; offset < end;) {
		ssize_t count = TEMP_FAILURE_RETRY(
			pread(source->fd, chunk, MIN(sizeof(chunk), end - offset), (off_t)offset));
		if (count <= 0)
			return sandbox_error(sandbox, SANDBOX_FAILED,
					     "cannot read the job's data: %s",
					     strerror(count < 0 ? errno : ENODATA));
		frame_add(&sandbox->out, type, (struct slice){ chunk, (size_t)count });
		offset += (size_t)count;
	}
	return SANDBOX_OK;
}

enum sandbox_status byte_source_send(struct sandbox_connection *sandbox,
				     const struct byte_source *source, enum frame_type type,
				     uint64_t len)
{
	if (source->fd <= 0)
		return byte_source_queue(sandbox, source, type, 0, len);
	enum sandbox_status status = SANDBOX_OK;
	for (uint64_t at = 0; at < len && status == SANDBOX_OK && !sandbox->send_failed;
	     at += FRAME_CHUNK_BYTES) {
		status = at ? sandbox_flush(sandbox) : SANDBOX_OK;
		if (status == SANDBOX_OK)
			status = byte_source_queue(sandbox, source, type, at,
						   MIN(FRAME_CHUNK_BYTES, len - at));
	}
	return status;
}
