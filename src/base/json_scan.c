#include "base/json_scan.h"

#include <ctype.h>
#include <string.h>

#include "base/utf8.h"

#define UNICODE_ESCAPE_LEN 6
/* cJSON reads no more of a number than this. */
#define NUMBER_MAX_LEN 63

struct scan {
	struct slice text;
	size_t at;
	/* The text up to here is in `packed`. */
	size_t copied;
	struct buf *packed;
	struct error *err;
};

int json_scan_fault(struct slice text, size_t offset, const char *cause, struct error *err)
{
	size_t line = 1;
	size_t column = 1;
	for (size_t i = 0; i < offset && i < text.len; i++) {
		if (text.data[i] == '\n') {
			line++;
			column = 1;
		} else if ((text.data[i] & 0xC0) != 0x80) {
			column++;
		}
	}
	return error_set(err, EINVAL, "invalid JSON at line %zu, column %zu: %s", line, column,
			 cause);
}

static int fault(const struct scan *scan, const char *cause)
{
	return json_scan_fault(scan->text, scan->at, cause, scan->err);
}

static unsigned char peek(const struct scan *scan)
{
	return scan->at < scan->text.len ? (unsigned char)scan->text.data[scan->at] : '\0';
}

/* The code unit of the \uXXXX at `offset`, or -1. */
static int code_unit(const struct scan *scan, size_t offset)
{
	struct slice escape = slice_at(scan->text, offset, UNICODE_ESCAPE_LEN);
	if (escape.len < UNICODE_ESCAPE_LEN || !slice_consume(&escape, "\\u"))
		return -1;
	int unit = 0;
	for (size_t i = 0; i < escape.len; i++) {
		int digit = tolower((unsigned char)escape.data[i]);
		if (!isxdigit(digit))
			return -1;
		unit = unit * 16 + (isdigit(digit) ? digit - '0' : digit - 'a' + 10);
	}
	return unit;
}

static void copy_so_far(struct scan *scan)
{
	buf_add_slice(scan->packed, slice_at(scan->text, scan->copied, scan->at - scan->copied));
	scan->copied = scan->at;
}

static int scan_escape(struct scan *scan)
{
	struct slice letter = slice_at(scan->text, scan->at + 1, 1);
	if (letter.len && slice_contains(SLICE("\"\\/bfnrt"), letter.data[0])) {
		scan->at += 2;
		return 0;
	}
	int unit = code_unit(scan, scan->at);
	if (unit < 0)
		return fault(scan, "an unknown escape in a string (write a backslash as \\\\)");
	if (unit == 0) {
		copy_so_far(scan);
		buf_add_text(scan->packed, JSON_PACKED_NUL);
		scan->copied += UNICODE_ESCAPE_LEN;
	} else if (unit >= 0xD800 && unit <= 0xDFFF) {
		int low = code_unit(scan, scan->at + UNICODE_ESCAPE_LEN);
		if (unit > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
			return fault(scan, "half of a surrogate pair in a string");
		scan->at += UNICODE_ESCAPE_LEN;
	}
	scan->at += UNICODE_ESCAPE_LEN;
	return 0;
}

static int scan_string(struct scan *scan)
{
	size_t start = scan->at++;
	while (scan->at < scan->text.len) {
		unsigned char byte = peek(scan);
		if (byte == '"') {
			scan->at++;
			return 0;
		}
		if (byte < ' ')
			return fault(scan, "a raw line break or control character in a string "
					   "(write it as \\n, \\t or \\uXXXX)");
		if (byte == '\\') {
			if (scan_escape(scan) < 0)
				return -EINVAL;
			continue;
		}
		size_t len = byte < 0x80 ? 1 : utf8_char_len(slice_at(scan->text, scan->at, 4));
		if (!len)
			return fault(scan, "a byte that is not UTF-8 (save the text as UTF-8)");
		scan->at += len;
	}
	scan->at = start;
	return fault(scan, "a string that is never closed");
}

static bool skip_one_of(struct scan *scan, const char *bytes)
{
	bool found = peek(scan) && strchr(bytes, peek(scan));
	scan->at += found;
	return found;
}

static bool skip_digits(struct scan *scan)
{
	size_t start = scan->at;
	while (isdigit(peek(scan)))
		scan->at++;
	return scan->at > start;
}

static int scan_number(struct scan *scan)
{
	size_t start = scan->at;
	skip_one_of(scan, "-");
	bool valid = skip_one_of(scan, "0") ? !isdigit(peek(scan)) : skip_digits(scan);
	if (skip_one_of(scan, "."))
		valid &= skip_digits(scan);
	if (skip_one_of(scan, "eE")) {
		skip_one_of(scan, "+-");
		valid &= skip_digits(scan);
	}
	if (valid && scan->at - start <= NUMBER_MAX_LEN)
		return 0;
	scan->at = start;
	return fault(scan, "a malformed or overlong number");
}

static int scan_word(struct scan *scan)
{
	struct slice rest = slice_at(scan->text, scan->at, SIZE_MAX);
	if (slice_consume(&rest, "true") || slice_consume(&rest, "false") ||
	    slice_consume(&rest, "null")) {
		scan->at = scan->text.len - rest.len;
		return 0;
	}
	if (peek(scan) == '/' || peek(scan) == '#')
		return fault(scan, "JSON has no comments");
	return fault(scan, "unexpected text (names and strings take plain double quotes)");
}

static int scan_scalar(struct scan *scan)
{
	if (peek(scan) == '"')
		return scan_string(scan);
	return peek(scan) == '-' || isdigit(peek(scan)) ? scan_number(scan) : scan_word(scan);
}

int json_scan(struct slice text, long max_values, struct buf *packed, struct error *err)
{
	struct scan scan = { .text = text, .packed = packed, .err = err };
	long depth = 0;
	/* A name counts as a value until its colon, so the count may be one too high on the way. */
	long values = 0;
	bool after_comma = false;
	while (scan.at < text.len && values <= max_values + 1) {
		if (skip_one_of(&scan, " \t\r\n"))
			continue;
		unsigned char byte = peek(&scan);
		if (after_comma && (byte == '}' || byte == ']'))
			return fault(&scan, "a comma before a closing bracket");
		after_comma = byte == ',';
		if (skip_one_of(&scan, "{[")) {
			values++;
			if (++depth > JSON_MAX_DEPTH)
				return error_set(err, E2BIG,
						 "JSON nested deeper than the limit of %d",
						 JSON_MAX_DEPTH);
		} else if (skip_one_of(&scan, "}],:")) {
			depth -= byte == '}' || byte == ']';
			values -= byte == ':';
		} else if (scan_scalar(&scan) < 0) {
			return -EINVAL;
		} else {
			values++;
		}
	}
	if (values > max_values)
		return error_set(err, E2BIG, "more JSON values than the limit of %ld", max_values);
	copy_so_far(&scan);
	return 0;
}
