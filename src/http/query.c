#include "http/query.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/utf8.h"

static int hex_value(char digit)
{
	static const char digits[] = "0123456789abcdef";
	const char *at = digit ? strchr(digits, tolower((unsigned char)digit)) : NULL;
	return at ? (int)(at - digits) : -1;
}

void query_decode(struct buf *out, struct slice text)
{
	buf_truncate(out, 0);
	for (size_t i = 0; i < text.len; i++) {
		char byte = text.data[i];
		int high = byte == '%' && i + 2 < text.len ? hex_value(text.data[i + 1]) : -1;
		int low = high >= 0 ? hex_value(text.data[i + 2]) : -1;
		if (low >= 0) {
			byte = (char)(high * 16 + low);
			i += 2;
		} else if (byte == '+') {
			byte = ' ';
		}
		buf_add_byte(out, byte);
	}
}

int query_text(struct slice query, const char *name, char **out, struct error *err)
{
	auto_buf struct buf found = { 0 };
	auto_buf struct buf decoded = { 0 };
	struct slice pair;
	while (slice_split(&query, '&', &pair)) {
		struct slice key;
		if (!slice_split(&pair, '=', &key) || !pair.len)
			continue;
		query_decode(&decoded, key);
		if (!slice_is(buf_slice(&decoded), name))
			continue;
		query_decode(&decoded, pair);
		if (!found.len)
			buf_add_slice(&found, buf_slice(&decoded));
		else if (!slice_equal(buf_slice(&found), buf_slice(&decoded)))
			return error_set(err, EINVAL, "%s is given twice, with different values",
					 name);
	}
	if (!utf8_valid(buf_slice(&found)) || slice_contains(buf_slice(&found), '\0'))
		return error_set(err, EINVAL, "%s must be UTF-8 text without NUL", name);
	*out = found.len ? buf_take(&found) : NULL;
	return 0;
}

int query_int(struct slice query, const char *name, int64_t min, int64_t max, int64_t *out,
	      struct error *err)
{
	auto_free char *text = NULL;
	int r = query_text(query, name, &text, err);
	if (r < 0 || !text || slice_to_int(slice_trim(slice_of(text)), min, max, out) == 0)
		return r;
	if (max == INT64_MAX)
		return error_set(err, EINVAL, "%s must be a whole number, %" PRId64 " or more",
				 name, min);
	return error_set(err, EINVAL, "%s must be a whole number from %" PRId64 " to %" PRId64,
			 name, min, max);
}

int query_choice(struct slice query, const char *name, const char *const choices[],
		 const char **out, struct error *err)
{
	auto_free char *text = NULL;
	int r = query_text(query, name, &text, err);
	if (r < 0 || !text)
		return r;
	auto_buf struct buf listed = { 0 };
	for (size_t i = 0; choices[i]; i++) {
		if (slice_is_nocase(slice_of(text), choices[i])) {
			*out = choices[i];
			return 0;
		}
		buf_printf(&listed, "%s%s", i ? ", " : "", choices[i]);
	}
	return error_set(err, EINVAL, "%s must be one of %s, not \"%s\"", name, buf_text(&listed),
			 utf8_excerpt(slice_of(text)).text);
}

int query_bool(struct slice query, const char *name, bool *out, struct error *err)
{
	static const char *const choices[] = { "true", "false", "1", "0", "yes", "no", NULL };
	const char *choice = NULL;
	int r = query_choice(query, name, choices, &choice, err);
	if (choice)
		*out = choice == choices[0] || choice == choices[2] || choice == choices[4];
	return r;
}

void query_add(struct buf *out, const char *name, struct slice value)
{
	buf_printf(out, "&%s=", name);
	for (size_t i = 0; i < value.len; i++) {
		unsigned char byte = (unsigned char)value.data[i];
		if (byte > ' ' && byte < 0x7f && !strchr("%&+#", byte))
			buf_add_byte(out, (char)byte);
		else
			buf_printf(out, "%%%02X", byte);
	}
}
