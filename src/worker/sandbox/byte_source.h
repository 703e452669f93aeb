/* Bytes on their way to a sandbox or a comparer. They are in memory, or in a file of any size. */
#pragma once

#include "job/spec.h"
#include "worker/sandbox/sandbox_connection.h"

/*
 * All zeroes is empty. One that is made by hand borrows what it names, and needs no closing:
 * `{ .bytes = text }`, or `{ .fd = file, .file_len = size }`.
 */
struct byte_source {
	struct slice bytes;
	/* If above 0: a regular file, read from its start. Its offset is neither used nor moved. */
	int fd;
	uint64_t file_len;
};

static inline uint64_t byte_source_len(const struct byte_source *source)
{
	return source->fd > 0 ? source->file_len : source->bytes.len;
}

/*
 * For any content of `spec`. A blob is fetched now, through the connection's `blobs`, and the time
 * that takes is added to its `fetch_ns`. The connection need not have a sandbox.
 */
enum sandbox_status byte_source_open(struct sandbox_connection *sandbox,
				     const struct job_spec *spec, struct content content,
				     struct byte_source *out);
void byte_source_close(struct byte_source *source);
#define auto_byte_source CLEANUP(byte_source_close)

/* Queues `len` bytes from `offset` on, as frames of that type. It does not wait to send them. */
enum sandbox_status byte_source_queue(struct sandbox_connection *sandbox,
				      const struct byte_source *source, enum frame_type type,
				      uint64_t offset, size_t len);
/* The same for the first `len` bytes, but it sends as it goes, and leaves only a little queued. */
enum sandbox_status byte_source_send(struct sandbox_connection *sandbox,
				     const struct byte_source *source, enum frame_type type,
				     uint64_t len);
