/* Reads a file of JSON Lines as people save them, holding one line at a time. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define LINE_READER_MAX_BYTES (256 * MIB)

/* Set the first two members, and leave the rest zeroed. It does not own `fd`. */
struct line_reader {
	int fd;
	/* For messages. */
	const char *path;

	/* The last line, without a byte-order mark or the white space around it. */
	struct slice text;
	/* Counted from 1. */
	int64_t number;
	/* It had more than LINE_READER_MAX_BYTES, and `text` is only its start. */
	bool is_cut;
	bool has_newline;
	/* The bytes of the file up to the last newline that was passed. */
	int64_t whole_bytes;

	struct buf line;
	struct buf chunk;
	size_t chunk_used;
};

void line_reader_free(struct line_reader *reader);
#define auto_line_reader CLEANUP(line_reader_free)

/* 1 for a line, 0 at the end. -EILSEQ for a file whose first line shows another format. */
int line_reader_next(struct line_reader *reader, struct error *err);
