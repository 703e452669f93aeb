#include "base/slice.h"

#include <string.h>

#include "base/alloc.h"

struct slice slice_of(const char *text)
{
	return text ? (struct slice){ text, strlen(text) } : SLICE("");
}

struct slice slice_at(struct slice from, size_t offset, size_t len)
{
	if (!from.data)
		return SLICE("");
	if (offset > from.len)
		offset = from.len;
	size_t left = from.len - offset;
	return (struct slice){ from.data + offset, len < left ? len : left };
}

void slice_skip(struct slice *from, size_t count)
{
	*from = slice_at(*from, count, SIZE_MAX);
}

static bool is_space(char byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

struct slice slice_trim(struct slice from)
{
	while (from.len && is_space(from.data[from.len - 1]))
		from.len--;
	size_t start = 0;
	while (start < from.len && is_space(from.data[start]))
		start++;
	return slice_at(from, start, SIZE_MAX);
}

bool slice_equal(struct slice a, struct slice b)
{
	return a.len == b.len && (!a.len || memcmp(a.data, b.data, a.len) == 0);
}

bool slice_equal_nocase(struct slice a, struct slice b)
{
	return a.len == b.len && (!a.len || strncasecmp(a.data, b.data, a.len) == 0);
}

bool slice_is(struct slice a, const char *text)
{
	return slice_equal(a, slice_of(text));
}

bool slice_is_nocase(struct slice a, const char *text)
{
	return slice_equal_nocase(a, slice_of(text));
}

bool slice_starts_with(struct slice from, const char *prefix)
{
	return slice_is(slice_at(from, 0, strlen(prefix)), prefix);
}

bool slice_ends_with(struct slice from, const char *suffix)
{
	size_t len = strlen(suffix);
	return from.len >= len && slice_is(slice_at(from, from.len - len, len), suffix);
}

bool slice_contains(struct slice from, char byte)
{
	return from.len && memchr(from.data, byte, from.len);
}

bool slice_consume(struct slice *from, const char *prefix)
{
	if (!slice_starts_with(*from, prefix))
		return false;
	slice_skip(from, strlen(prefix));
	return true;
}

bool slice_split(struct slice *rest, char separator, struct slice *piece)
{
	if (!rest->len)
		return false;
	const char *end = memchr(rest->data, separator, rest->len);
	*piece = (struct slice){ rest->data, end ? (size_t)(end - rest->data) : rest->len };
	slice_skip(rest, piece->len + 1);
	return true;
}

int slice_to_int(struct slice text, int64_t min, int64_t max, int64_t *out)
{
	int sign = slice_consume(&text, "-") ? -1 : 1;
	if (!text.len)
		return -EINVAL;
	int64_t value = 0;
	bool overflow = false;
	for (size_t i = 0; i < text.len; i++) {
		if (text.data[i] < '0' || text.data[i] > '9')
			return -EINVAL;
		overflow |= __builtin_mul_overflow(value, 10, &value);
		overflow |= __builtin_add_overflow(value, sign * (text.data[i] - '0'), &value);
	}
	if (overflow || value < min || value > max)
		return -ERANGE;
	*out = value;
	return 0;
}

char *slice_dup(struct slice from)
{
	char *copy = xcalloc(from.len + 1, 1);
	if (from.len)
		memcpy(copy, from.data, from.len);
	return copy;
}
