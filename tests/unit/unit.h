/* cmocka with what it needs first, and the helpers that unit tests share. */
#pragma once

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/buf.h"
#include "base/folder.h"

#define TEST(name) static void name(UNUSED void **state)

static inline void assert_mentions(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("\"%s\" does not mention \"%s\"", text, part);
}

static inline void assert_bytes(const struct buf *got, struct slice want)
{
	assert_int_equal(got->len, want.len);
	assert_memory_equal(buf_text(got), want.data, want.len);
}

/* As rm -rf, for an absolute path. */
static inline int remove_tree(const char *path)
{
	const char *name = strrchr(path, '/') + 1;
	auto_free char *above = slice_dup((struct slice){ path, (size_t)(name - path) });
	auto_close int fd = open(above, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? -errno : folder_remove(fd, name);
}

/* A number below `bound`, the same on every run for one seed. */
static inline size_t pick(unsigned *seed, size_t bound)
{
	return (size_t)rand_r(seed) % bound;
}

/* JSON in tests is written with ' for ". The caller frees the result. */
static inline char *with_double_quotes(const char *text)
{
	char *json = xstrdup(text);
	for (char *quote; (quote = strchr(json, '\''));)
		*quote = '"';
	return json;
}
