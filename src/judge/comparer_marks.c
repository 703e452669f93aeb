#include "judge/comparer_marks.h"

#include <string.h>
#include <sys/param.h>

#include "base/utf8.h"

/* Compilers turn a loop of this fixed length into vector instructions. Its count fits a byte. */
#define BLOCK_BYTES 128

static bool is_continuation(char byte)
{
	return (byte & 0xC0) == 0x80;
}

static bool ends_line(char byte, char next)
{
	return (byte == '\n') | ((byte == '\r') & (next != '\n'));
}

/* A CR in the last byte is not counted, as an LF may follow. `text` is not empty. */
static size_t count_line_ends(struct slice text)
{
	size_t count = 0;
	size_t at = 0;
	for (; at + BLOCK_BYTES < text.len; at += BLOCK_BYTES) {
		const char *block = text.data + at;
		unsigned char in_block = 0;
		for (size_t i = 0; i < BLOCK_BYTES; i++)
			in_block += ends_line(block[i], block[i + 1]);
		count += in_block;
	}
	for (; at + 1 < text.len; at++)
		count += ends_line(text.data[at], text.data[at + 1]);
	return count + (text.data[at] == '\n');
}

static size_t count_characters(struct slice text)
{
	size_t count = 0;
	size_t at = 0;
	for (; at + BLOCK_BYTES <= text.len; at += BLOCK_BYTES) {
		const char *block = text.data + at;
		unsigned char in_block = 0;
		for (size_t i = 0; i < BLOCK_BYTES; i++)
			in_block += !is_continuation(block[i]);
		count += in_block;
	}
	for (; at < text.len; at++)
		count += !is_continuation(text.data[at]);
	return count;
}

/* What follows the last line end that count_line_ends() counts. */
static struct slice last_line(struct slice text)
{
	const char *end = memrchr(text.data, '\n', text.len);
	if (end)
		slice_skip(&text, (size_t)(end + 1 - text.data));
	end = text.len ? memrchr(text.data, '\r', text.len - 1) : NULL;
	if (end)
		slice_skip(&text, (size_t)(end + 1 - text.data));
	return text;
}

static bool follows_cr(const struct mark *mark)
{
	return mark->before_len && mark->nearby[mark->before_len - 1] == '\r';
}

static void move_past(struct mark *end, struct slice text)
{
	if (!text.len)
		return;
	size_t line_ends = count_line_ends(text) + (follows_cr(end) && text.data[0] != '\n');
	end->offset += text.len;
	end->line += line_ends;
	end->column = (line_ends ? 0 : end->column) + count_characters(last_line(text));

	size_t added = MIN(text.len, MARK_BYTES_BEFORE);
	size_t kept = MIN(end->before_len, MARK_BYTES_BEFORE - added);
	memmove(end->nearby, end->nearby + end->before_len - kept, kept);
	memcpy(end->nearby + kept, text.data + text.len - added, added);
	end->len = end->before_len = kept + added;
}

static void add_bytes_after(struct mark *mark, struct slice text)
{
	size_t added = MIN(text.len, mark->before_len + MARK_BYTES_AFTER - mark->len);
	if (added)
		memcpy(mark->nearby + mark->len, text.data, added);
	mark->len += added;
}

static void sort_by_offset(struct mark **marks, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		for (size_t k = i; k && marks[k]->offset < marks[k - 1]->offset; k--) {
			struct mark *earlier = marks[k];
			marks[k] = marks[k - 1];
			marks[k - 1] = earlier;
		}
	}
}

void marks_record(struct marks *marks, struct slice piece)
{
	struct mark *in_order[MARK_COUNT];
	for (size_t i = 0; i < MARK_COUNT; i++)
		in_order[i] = &marks->named[i];
	sort_by_offset(in_order, MARK_COUNT);

	for (size_t i = 0; i < MARK_COUNT; i++) {
		struct mark *mark = in_order[i];
		if (mark->offset >= marks->end.offset) {
			size_t distance = mark->offset - marks->end.offset;
			move_past(&marks->end, slice_at(piece, 0, distance));
			slice_skip(&piece, distance);
			*mark = marks->end;
		}
		add_bytes_after(mark, piece);
	}
	move_past(&marks->end, piece);
}

void mark_locate(const struct mark *mark, struct difference *difference)
{
	struct slice before = { mark->nearby, mark->before_len };
	bool at_lf = mark->len > before.len && mark->nearby[before.len] == '\n';
	bool inside_character = utf8_boundary(before) < before.len;
	bool starts_line = follows_cr(mark) && !at_lf;
	difference->line = 1 + mark->line + starts_line;
	difference->column = starts_line ? 1 : 1 + mark->column - inside_character;
}

void mark_add_excerpt(struct buf *out, struct slice text, size_t at, bool with_line_end)
{
	const char *data = text.data;
	size_t start = at;
	while (start && at - start < MARK_BYTES_BEFORE && data[start - 1] != '\n' &&
	       data[start - 1] != '\r')
		start--;
	while (start < at && is_continuation(data[start]))
		start++;
	size_t limit = MIN(text.len, at + MARK_BYTES_AFTER);
	size_t end = at;
	while (end < limit && data[end] != '\n' && (with_line_end || data[end] != '\r'))
		end++;
	struct slice line = slice_at(text, start, end + with_line_end - start);
	buf_add_slice(out, utf8_cut(line, COMPARE_EXCERPT_BYTES));
}
