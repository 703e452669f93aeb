#include "base/relative_path.h"

#include <ctype.h>

#include "base/utf8.h"

static int check_path_bytes(struct slice path, struct error *err)
{
	if (path.len > RELATIVE_PATH_MAX_BYTES)
		return error_set(err, E2BIG, "the path has %zu bytes; the limit is %d", path.len,
				 RELATIVE_PATH_MAX_BYTES);
	for (size_t i = 0; i < path.len; i++)
		if (iscntrl((unsigned char)path.data[i]))
			return error_set(err, EINVAL, "the path holds a control character");
	if (!utf8_valid(path))
		return error_set(err, EINVAL, "the path is not UTF-8");
	if (slice_starts_with(path, "/"))
		return error_set(err, EINVAL,
				 "the path is absolute; it must be relative to the work folder");
	if (slice_contains(path, '\\'))
		return error_set(err, EINVAL,
				 "the path holds a backslash; separate folders with /");
	return 0;
}

int relative_path_clean(struct slice path, struct buf *out, struct error *err)
{
	int r = check_path_bytes(path, err);
	if (r < 0)
		return r;
	auto_buf struct buf clean = { 0 };
	struct slice rest = path;
	struct slice component = { 0 };
	while (slice_split(&rest, '/', &component)) {
		if (slice_is(component, ".."))
			return error_set(err, EINVAL,
					 "the path climbs out of the work folder with \"..\"");
		if (component.len && !slice_is(component, "."))
			buf_printf(&clean, "%s%.*s", clean.len ? "/" : "", SLICE_ARGS(component));
	}
	if (!clean.len || slice_is(component, ".") || slice_ends_with(path, "/"))
		return error_set(err, EINVAL, "the path names no file");
	buf_add_slice(out, buf_slice(&clean));
	return 0;
}
