#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

#define FIRST_CAPACITY 64

void buf_free(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ 0 };
}

char *buf_reserve(struct buf *buf, size_t count)
{
	if (count > SIZE_MAX / 4)
		abort();
	size_t needed = buf->len + count + 1;
	if (!buf->data || needed > buf->capacity) {
		size_t capacity = buf->capacity ? buf->capacity * 2 : FIRST_CAPACITY;
		buf->capacity = capacity > needed ? capacity : needed;
		buf->data = xreallocarray(buf->data, buf->capacity, 1);
		buf->data[buf->len] = '\0';
	}
	return buf->data + buf->len;
}

void buf_commit(struct buf *buf, size_t count)
{
	buf->len += count;
	buf->data[buf->len] = '\0';
}

void buf_add(struct buf *buf, const void *data, size_t len)
{
	char *end = buf_reserve(buf, len);
	if (len)
		memcpy(end, data, len);
	buf_commit(buf, len);
}

void buf_add_slice(struct buf *buf, struct slice bytes)
{
	buf_add(buf, bytes.data, bytes.len);
}

void buf_add_text(struct buf *buf, const char *text)
{
	buf_add_slice(buf, slice_of(text));
}

void buf_add_byte(struct buf *buf, char byte)
{
	*buf_reserve(buf, 1) = byte;
	buf_commit(buf, 1);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	int len = vsnprintf(NULL, 0, format, args);
	va_end(args);
	if (len < 0)
		abort();
	va_start(args, format);
	vsnprintf(buf_reserve(buf, (size_t)len), (size_t)len + 1, format, args);
	va_end(args);
	buf_commit(buf, (size_t)len);
}

bool buf_add_capped(struct buf *buf, struct slice bytes, size_t max_bytes)
{
	size_t room = buf->len < max_bytes ? max_bytes - buf->len : 0;
	buf_add_slice(buf, slice_at(bytes, 0, room));
	return bytes.len <= room;
}

void buf_consume(struct buf *buf, size_t count)
{
	size_t left = count < buf->len ? buf->len - count : 0;
	if (left && count)
		memmove(buf->data, buf->data + count, left);
	buf_truncate(buf, left);
}

void buf_truncate(struct buf *buf, size_t len)
{
	if (len >= buf->len)
		return;
	buf->len = len;
	buf->data[len] = '\0';
}

const char *buf_text(const struct buf *buf)
{
	return buf->data ? buf->data : "";
}

struct slice buf_slice(const struct buf *buf)
{
	return (struct slice){ buf_text(buf), buf->len };
}

char *buf_take(struct buf *buf)
{
	char *data = buf->data ? buf->data : xstrdup("");
	*buf = (struct buf){ 0 };
	return data;
}
