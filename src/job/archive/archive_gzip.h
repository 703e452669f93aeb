/*
 * Reads gzip from memory. libarchive's own filter is not used: it ignores the checksum, unpacks
 * gzip within gzip, and cannot be told where to stop.
 */
#pragma once

#define ZLIB_CONST
#include <zlib.h>

#include "base/buf.h"
#include "base/error.h"

/* Starts with `rest` and `bytes_left` set, and all else zero. */
struct gzip_reader {
	struct slice rest;
	/* How much more may be unpacked. */
	uint64_t bytes_left;
	z_stream stream;
	bool in_member;
	struct buf block;
};

void gzip_reader_free(struct gzip_reader *reader);

bool gzip_has_signature(struct slice bytes);

/* The next block, valid until the next call; empty at the end. -E2BIG or -EINVAL. */
int gzip_read(struct gzip_reader *reader, struct slice *block, struct error *err);
