#include "job/program/source.h"

#include <string.h>

#include "base/utf8.h"

static bool has_extension(const char *path, const struct strv *extensions)
{
	struct slice name = slice_of(path);
	for (size_t i = 0; i < extensions->count; i++) {
		size_t len = strlen(extensions->items[i]);
		if (name.len > len &&
		    slice_is_nocase(slice_at(name, name.len - len, len), extensions->items[i]))
			return true;
	}
	return false;
}

bool source_can_be_entry(const struct language *language, const char *path)
{
	return has_extension(path, &language->extensions);
}

bool source_is_text(const struct language *language, const char *path)
{
	return strcmp(path, language->filename) == 0 || source_can_be_entry(language, path) ||
	       has_extension(path, &language->header_extensions);
}

/*
 * Where there are LFs, a bare CR is part of the program. A tool may have added one LF at the end.
 */
bool source_has_only_cr(struct slice text)
{
	if (slice_ends_with(text, "\r\n"))
		text.len -= 2;
	return !slice_contains(text, '\n') && slice_contains(text, '\r');
}

static bool is_utf16(struct slice text)
{
	return slice_starts_with(text, "\xFF\xFE") || slice_starts_with(text, "\xFE\xFF");
}

bool source_is_clean(struct slice text)
{
	return !is_utf16(text) && !slice_starts_with(text, UTF8_BOM) && !source_has_only_cr(text) &&
	       !(text.len && memmem(text.data, text.len, "\r\n", 2));
}

int source_clean(struct buf *source, const char *name, struct error *err)
{
	struct slice text = buf_slice(source);
	if (is_utf16(text))
		return error_set(err, EINVAL, "%s is UTF-16: save the source as UTF-8", name);
	slice_consume(&text, UTF8_BOM);
	bool cr_ends_lines = source_has_only_cr(text);
	size_t len = 0;
	for (size_t i = 0; i < text.len; i++) {
		char byte = text.data[i];
		if (byte == '\r' && i + 1 < text.len && text.data[i + 1] == '\n')
			continue;
		source->data[len++] = (char)(byte == '\r' && cr_ends_lines ? '\n' : byte);
	}
	buf_truncate(source, len);
	return 0;
}
