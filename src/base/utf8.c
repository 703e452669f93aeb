#include "base/utf8.h"

#include <stdio.h>
#include <string.h>

#define REPLACEMENT "\xEF\xBF\xBD"
#define EXCERPT_BYTES 64

static size_t len_from_lead_byte(unsigned char lead)
{
	if (lead < 0x80)
		return 1;
	if (lead < 0xC2 || lead > 0xF4)
		return 0;
	if (lead < 0xE0)
		return 2;
	return lead < 0xF0 ? 3 : 4;
}

/* How many bytes at the start of `text` could belong to one valid character. */
static size_t valid_start_len(struct slice text)
{
	const unsigned char *bytes = (const unsigned char *)text.data;
	size_t wanted = len_from_lead_byte(bytes[0]);
	if (wanted < 2)
		return wanted;
	/* The second byte rules out overlong forms, surrogates and what lies past U+10FFFF. */
	unsigned char low = bytes[0] == 0xE0 ? 0xA0 : (bytes[0] == 0xF0 ? 0x90 : 0x80);
	unsigned char high = bytes[0] == 0xED ? 0x9F : (bytes[0] == 0xF4 ? 0x8F : 0xBF);
	size_t len = 1;
	for (; len < wanted && len < text.len && bytes[len] >= low && bytes[len] <= high; len++) {
		low = 0x80;
		high = 0xBF;
	}
	return len;
}

size_t utf8_char_len(struct slice text)
{
	if (!text.len)
		return 0;
	size_t len = valid_start_len(text);
	return len == len_from_lead_byte((unsigned char)text.data[0]) ? len : 0;
}

static size_t valid_prefix_len(struct slice text)
{
	size_t at = 0;
	while (at < text.len) {
		size_t len = (unsigned char)text.data[at] < 0x80
				     ? 1
				     : utf8_char_len(slice_at(text, at, 4));
		if (!len)
			break;
		at += len;
	}
	return at;
}

bool utf8_valid(struct slice text)
{
	return valid_prefix_len(text) == text.len;
}

size_t utf8_boundary(struct slice text)
{
	for (size_t back = 1; back <= 3 && back <= text.len; back++) {
		struct slice tail = slice_at(text, text.len - back, back);
		if (len_from_lead_byte((unsigned char)tail.data[0]) > back &&
		    valid_start_len(tail) == back)
			return text.len - back;
	}
	return text.len;
}

struct slice utf8_cut(struct slice text, size_t max_bytes)
{
	if (text.len <= max_bytes)
		return text;
	return slice_at(text, 0, utf8_boundary(slice_at(text, 0, max_bytes)));
}

void utf8_repair(struct buf *out, struct slice text)
{
	while (text.len) {
		size_t len = valid_prefix_len(text);
		buf_add(out, text.data, len);
		if (len < text.len)
			buf_add_slice(out, SLICE(REPLACEMENT));
		slice_skip(&text, len + 1);
	}
}

/* The C0 and C1 controls and DEL, which a terminal would act on instead of showing. */
static bool is_control(const unsigned char *bytes, size_t len)
{
	if (len == 1)
		return bytes[0] < 0x20 || bytes[0] == 0x7F;
	return bytes[0] == 0xC2 && bytes[1] < 0xA0;
}

void utf8_printable(struct buf *out, struct slice text)
{
	while (text.len) {
		const unsigned char *bytes = (const unsigned char *)text.data;
		size_t len = utf8_char_len(text);
		if (len && !is_control(bytes, len)) {
			buf_add(out, bytes, len);
		} else {
			len = 1;
			buf_printf(out, "\\x%02x", bytes[0]);
		}
		slice_skip(&text, len);
	}
}

bool utf8_is_wide(struct slice file)
{
	if (slice_starts_with(file, "\xFF\xFE") || slice_starts_with(file, "\xFE\xFF"))
		return true;
	return file.len >= 4 &&
	       ((!file.data[0] && !file.data[2]) || (!file.data[1] && !file.data[3]));
}

struct excerpt utf8_excerpt(struct slice text)
{
	struct slice start = utf8_cut(text, EXCERPT_BYTES);
	auto_buf struct buf printable = { 0 };
	utf8_printable(&printable, start);
	struct excerpt excerpt;
	snprintf(excerpt.text, sizeof(excerpt.text), "%s%s", buf_text(&printable),
		 start.len < text.len ? "..." : "");
	return excerpt;
}

struct utf8_locale utf8_locale_enter(void)
{
	locale_t own = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	return (struct utf8_locale){ .own = own, .before = uselocale(own) };
}

void utf8_locale_leave(struct utf8_locale locale)
{
	uselocale(locale.before);
	if (locale.own)
		freelocale(locale.own);
}
