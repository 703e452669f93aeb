#include "config/envfile.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/utf8.h"

#define MAX_ASSIGNMENTS 1024

struct line {
	const char *start;
	size_t number;
	/* What has not been read yet. */
	struct slice rest;
};

static int fault(const struct line *line, const char *cause, struct error *err)
{
	return error_set(err, EINVAL, "line %zu, column %zu: %s", line->number,
			 (size_t)(line->rest.data - line->start) + 1, cause);
}

static struct slice read_name(struct line *line)
{
	size_t len = 0;
	while (len < line->rest.len &&
	       (isalnum((unsigned char)line->rest.data[len]) || line->rest.data[len] == '_'))
		len++;
	struct slice name = slice_at(line->rest, 0, len);
	line->rest = slice_trim(slice_at(line->rest, len, SIZE_MAX));
	return name;
}

static int read_quoted(struct line *line, struct buf *value, struct error *err)
{
	struct slice text = line->rest;
	char quote = text.data[0];
	size_t at = 1;
	for (; at < text.len && text.data[at] != quote; at++) {
		if (quote == '"' && text.data[at] == '\\' && at + 1 < text.len &&
		    strchr("\"\\$`", text.data[at + 1]))
			at++;
		buf_add_byte(value, text.data[at]);
	}
	if (at == text.len)
		return fault(line, "the quote is never closed", err);
	line->rest = slice_trim(slice_at(text, at + 1, SIZE_MAX));
	if (line->rest.len && line->rest.data[0] != '#')
		return fault(line, "text after the closing quote", err);
	return 0;
}

static int read_value(struct line *line, struct buf *value, struct error *err)
{
	struct slice text = line->rest;
	line->rest = slice_trim(text);
	if (slice_starts_with(line->rest, "\"") || slice_starts_with(line->rest, "'"))
		return read_quoted(line, value, err);
	if (slice_starts_with(line->rest, "\u201C") || slice_starts_with(line->rest, "\u2018"))
		return fault(line, "a curly quote: use a straight one", err);
	/* As in a shell, # starts a comment only after a space. */
	for (size_t i = 1; i < text.len; i++)
		if (text.data[i] == '#' && isblank((unsigned char)text.data[i - 1]))
			text.len = i;
	buf_add_slice(value, slice_trim(text));
	return 0;
}

static int read_assignment(struct line *line, struct strv *out, struct error *err)
{
	if (slice_contains(line->rest, '\0') || slice_contains(line->rest, '\r'))
		return fault(line, "a NUL or a lone carriage return in the line", err);
	struct slice name = read_name(line);
	if (slice_is(name, "export") && !slice_starts_with(line->rest, "="))
		name = read_name(line);
	if (!name.len || !slice_consume(&line->rest, "="))
		return fault(line, "expected NAME=value", err);

	auto_buf struct buf value = { 0 };
	int r = read_value(line, &value, err);
	if (r < 0)
		return r;
	auto_free char *key = slice_dup(name);
	const char *earlier = envfile_get(out, key);
	if (earlier && strcmp(earlier, buf_text(&value)) != 0)
		return error_set(err, EINVAL, "line %zu: %s is repeated with another value",
				 line->number, key);
	if (out->count == MAX_ASSIGNMENTS)
		return error_set(err, E2BIG, "more than %d settings", MAX_ASSIGNMENTS);
	strv_push(out, xasprintf("%s=%s", key, buf_text(&value)));
	return 0;
}

int envfile_parse(struct slice text, struct strv *out, struct error *err)
{
	if (utf8_is_wide(text))
		return error_set(err, EINVAL, "the file is UTF-16 or UTF-32: save it as UTF-8");
	slice_consume(&text, UTF8_BOM);
	char line_end = slice_contains(text, '\n') ? '\n' : '\r';
	struct line line = { 0 };
	for (struct slice raw; slice_split(&text, line_end, &raw);) {
		line = (struct line){ raw.data, line.number + 1, slice_trim(raw) };
		if (!line.rest.len || line.rest.data[0] == '#' || line.rest.data[0] == ';')
			continue;
		int r = read_assignment(&line, out, err);
		if (r < 0)
			return r;
	}
	return 0;
}

const char *envfile_get(const struct strv *assignments, const char *name)
{
	for (size_t i = 0; i < assignments->count; i++) {
		struct slice rest = slice_of(assignments->items[i]);
		if (slice_consume(&rest, name) && slice_consume(&rest, "="))
			return rest.data;
	}
	return NULL;
}
