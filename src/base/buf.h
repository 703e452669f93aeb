/* A growing byte buffer. `{ 0 }` is empty; once allocated, the bytes are followed by a NUL. */
#pragma once

#include "base/cleanup.h"
#include "base/slice.h"

struct buf {
	char *data;
	size_t len;
	size_t capacity;
};

void buf_free(struct buf *buf);
#define auto_buf CLEANUP(buf_free)

void buf_add(struct buf *buf, const void *data, size_t len);
void buf_add_slice(struct buf *buf, struct slice bytes);
void buf_add_text(struct buf *buf, const char *text);
void buf_add_byte(struct buf *buf, char byte);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);

/* For untrusted bytes: adds what fits in a total of `max_bytes`. False if some were dropped. */
bool buf_add_capped(struct buf *buf, struct slice bytes, size_t max_bytes);

/* Returns room for `count` more bytes. Write there, then tell buf_commit() how many. */
char *buf_reserve(struct buf *buf, size_t count);
void buf_commit(struct buf *buf, size_t count);

/* Drops `count` bytes from the front. */
void buf_consume(struct buf *buf, size_t count);
/* Keeps at most `len` bytes. */
void buf_truncate(struct buf *buf, size_t len);

struct slice buf_slice(const struct buf *buf);
/* The bytes as a C string: "" for an empty buffer, never NULL. */
const char *buf_text(const struct buf *buf);
/* Hands the terminated bytes to the caller, and leaves the buffer empty. Never NULL. */
char *buf_take(struct buf *buf);
