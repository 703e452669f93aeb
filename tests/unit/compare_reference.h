/*
 * What the comparer must answer, worked out the plain way with both outputs whole in memory.
 * The unit tests and the fuzzer hold the comparer to it.
 */
#pragma once

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/utf8.h"
#include "judge/comparer.h"

/* How much of an excerpt comes before the difference. */
#define CONTEXT_BYTES 30
#define NUMBER_MAX_LEN 400

/* One of the two outputs, and how far it has been read. */
struct side {
	struct slice text;
	size_t at;
};

static bool at_end(const struct side *side)
{
	return side->at == side->text.len;
}

static bool is_line_end(char byte)
{
	return byte == '\n' || byte == '\r';
}

static bool is_continuation(char byte)
{
	return (byte & 0xC0) == 0x80;
}

/* The line around the reading point; `exact` shows its line end too, since that may differ. */
static void add_excerpt(struct buf *out, const struct side *side, bool exact)
{
	const char *data = side->text.data;
	size_t start = side->at;
	while (start && side->at - start < CONTEXT_BYTES && !is_line_end(data[start - 1]))
		start--;
	while (start < side->at && is_continuation(data[start]))
		start++;
	size_t end = side->at;
	while (end < side->text.len && data[end] != '\n' && (exact || data[end] != '\r'))
		end++;
	buf_add_slice(out, utf8_cut(slice_at(side->text, start, end + exact - start),
				    COMPARE_EXCERPT_BYTES));
}

static bool differ(const struct side *expected, const struct side *actual, bool exact,
		   struct difference *difference)
{
	difference->line = difference->column = 1;
	struct slice before = slice_at(actual->text, 0, actual->at);
	before.len = utf8_boundary(before);
	for (size_t i = 0; i < before.len; i++) {
		char byte = before.data[i];
		if (byte == '\n' ||
		    (byte == '\r' && !slice_is(slice_at(actual->text, i, 2), "\r\n"))) {
			difference->line++;
			difference->column = 1;
		} else if (!is_continuation(byte)) {
			difference->column++;
		}
	}
	add_excerpt(&difference->expected, expected, exact);
	add_excerpt(&difference->actual, actual, exact);
	difference->kind = DIFFERENCE_CONTENT;
	if (at_end(actual) || at_end(expected))
		difference->kind = at_end(actual) ? DIFFERENCE_TOO_SHORT : DIFFERENCE_TOO_LONG;
	return false;
}

static int folded(const struct comparison *how, char byte)
{
	return how->ignore_case ? tolower((unsigned char)byte) : (unsigned char)byte;
}

static size_t common_prefix_len(const struct comparison *how, struct slice a, struct slice b)
{
	size_t len = 0;
	while (len < a.len && len < b.len && folded(how, a.data[len]) == folded(how, b.data[len]))
		len++;
	return len;
}

static bool same_text(const struct comparison *how, struct slice a, struct slice b)
{
	return a.len == b.len && common_prefix_len(how, a, b) == a.len;
}

static bool match_exact(const struct comparison *how, struct side expected, struct side actual,
			struct difference *difference)
{
	expected.at = actual.at = common_prefix_len(how, expected.text, actual.text);
	return (at_end(&expected) && at_end(&actual)) ||
	       differ(&expected, &actual, true, difference);
}

static struct slice without_trailing(struct slice text, struct slice bytes)
{
	while (text.len && slice_contains(bytes, text.data[text.len - 1]))
		text.len--;
	return text;
}

/* Reads a line that ends in LF, CRLF or CR, and returns it without its trailing blanks. */
static struct slice next_line(struct side *side)
{
	size_t start = side->at;
	while (!at_end(side) && !is_line_end(side->text.data[side->at]))
		side->at++;
	struct slice line = slice_at(side->text, start, side->at - start);
	if (!at_end(side))
		side->at += slice_is(slice_at(side->text, side->at, 2), "\r\n") ? 2 : 1;
	return without_trailing(line, SLICE(" \t"));
}

static bool match_lines(const struct comparison *how, struct side expected, struct side actual,
			struct difference *difference)
{
	/* Editors put a byte-order mark before expected output; few programs print one. */
	if (!slice_starts_with(actual.text, UTF8_BOM))
		slice_consume(&expected.text, UTF8_BOM);
	struct side want = { without_trailing(expected.text, SLICE(" \t\r\n")), 0 };
	struct side got = { without_trailing(actual.text, SLICE(" \t\r\n")), 0 };
	while (!at_end(&want) || !at_end(&got)) {
		struct side want_start = want;
		struct side got_start = got;
		struct slice want_line = next_line(&want);
		struct slice got_line = next_line(&got);
		if (same_text(how, want_line, got_line))
			continue;
		size_t same = common_prefix_len(how, want_line, got_line);
		bool missing_line = at_end(&got_start);
		bool extra_line = at_end(&want_start);
		want_start.at += same;
		got_start.at += same;
		differ(&want_start, &got_start, false, difference);
		if (missing_line && got.text.len) {
			difference->line++;
			difference->column = 1;
			buf_truncate(&difference->actual, 0);
		} else if (extra_line) {
			buf_truncate(&difference->expected, 0);
		}
		return false;
	}
	return true;
}

/* Moves to the next token and returns it, still unread. It is empty at the end. */
static struct slice peek_token(struct side *side)
{
	while (!at_end(side) && isspace((unsigned char)side->text.data[side->at]))
		side->at++;
	size_t end = side->at;
	while (end < side->text.len && !isspace((unsigned char)side->text.data[end]))
		end++;
	return slice_at(side->text, side->at, end - side->at);
}

/* Decimal and finite only: "nan", "inf" and "0x10" are words, and match only themselves. */
static bool read_number(struct slice token, double *out)
{
	char text[NUMBER_MAX_LEN + 1];
	if (!token.len || token.len > NUMBER_MAX_LEN)
		return false;
	memcpy(text, token.data, token.len);
	text[token.len] = '\0';
	char *end = NULL;
	*out = strtod(text, &end);
	return strspn(text, "0123456789+-.eE") == token.len && !*end && isfinite(*out);
}

/* The same number for all spellings of one value that is not finite; 0 for any other token. */
static int non_finite_kind(struct slice token)
{
	static const char *const spellings[][4] = { { "inf", "+inf", "infinity", "+infinity" },
						    { "-inf", "-infinity" },
						    { "nan", "+nan", "-nan" } };
	for (size_t kind = 0; kind < ARRAY_SIZE(spellings); kind++)
		for (size_t i = 0; i < ARRAY_SIZE(*spellings) && spellings[kind][i]; i++)
			if (slice_is_nocase(token, spellings[kind][i]))
				return (int)kind + 1;
	return 0;
}

static bool numbers_agree(struct slice expected, struct slice actual, double tolerance)
{
	if (non_finite_kind(expected))
		return non_finite_kind(expected) == non_finite_kind(actual);
	double want = 0;
	double got = 0;
	if (!read_number(expected, &want) || !read_number(actual, &got))
		return false;
	/* The slack is for an error that equals the tolerance in decimal, but not in binary. */
	double slack = tolerance > 0 ? 2 * DBL_EPSILON * fmax(fabs(want), fabs(got)) : 0;
	return fabs(want - got) <= tolerance * fmax(1, fabs(want)) + slack;
}

static bool match_tokens(const struct comparison *how, struct side expected, struct side actual,
			 struct difference *difference)
{
	if (!slice_starts_with(actual.text, UTF8_BOM))
		slice_consume(&expected.text, UTF8_BOM);
	for (;;) {
		struct slice want = peek_token(&expected);
		struct slice got = peek_token(&actual);
		if (!want.len && !got.len)
			return true;
		if (!same_text(how, want, got) &&
		    (how->mode != COMPARE_FLOAT || !numbers_agree(want, got, how->tolerance)))
			return differ(&expected, &actual, false, difference);
		expected.at += want.len;
		actual.at += got.len;
	}
}

static bool read_any_number(struct slice token, double *out)
{
	auto_free char *text = xcalloc(token.len + 1, 1);
	if (token.len)
		memcpy(text, token.data, token.len);
	char *end = NULL;
	*out = strtod(text, &end);
	return token.len && end == text + token.len && isfinite(*out);
}

static bool within_tolerances(const struct comparison *how, struct slice expected,
			      struct slice actual)
{
	double want = 0;
	double got = 0;
	return (how->absolute_tolerance >= 0 || how->relative_tolerance >= 0) &&
	       read_any_number(expected, &want) && read_any_number(actual, &got) &&
	       (fabs(want - got) <= how->absolute_tolerance ||
		fabs(want - got) <= how->relative_tolerance * fabs(want));
}

static bool at_space(const struct side *side)
{
	return !at_end(side) && isspace((unsigned char)side->text.data[side->at]);
}

static bool match_kattis(const struct comparison *how, struct side expected, struct side actual,
			 struct difference *difference)
{
	bool with_space = how->space_change_sensitive;
	if (!slice_starts_with(actual.text, UTF8_BOM))
		slice_consume(&expected.text, UTF8_BOM);
	for (;;) {
		for (; with_space && (at_space(&expected) || at_space(&actual));
		     expected.at++, actual.at++)
			if (!slice_equal(slice_at(expected.text, expected.at, 1),
					 slice_at(actual.text, actual.at, 1)))
				return differ(&expected, &actual, true, difference);
		struct slice want = peek_token(&expected);
		struct slice got = peek_token(&actual);
		if (!want.len && !got.len)
			return true;
		if (!same_text(how, want, got) && !within_tolerances(how, want, got))
			return differ(&expected, &actual, with_space, difference);
		expected.at += want.len;
		actual.at += got.len;
	}
}

static bool compare_whole(const struct comparison *how, struct slice expected, struct slice actual,
			  struct difference *difference)
{
	struct side want = { expected, 0 };
	struct side got = { actual, 0 };
	if (how->mode == COMPARE_EXACT)
		return match_exact(how, want, got, difference);
	if (how->mode == COMPARE_LINES)
		return match_lines(how, want, got, difference);
	if (how->mode == COMPARE_KATTIS)
		return match_kattis(how, want, got, difference);
	return match_tokens(how, want, got, difference);
}

/* Each piece is a copy of its own, so that a sanitizer sees a read outside it. */
static bool compare_in_pieces(const struct comparison *how, struct slice expected,
			      struct slice actual, size_t piece_len, struct difference *difference)
{
	auto_comparer struct comparer *comparer = comparer_new(how, expected);
	for (size_t at = 0; at < actual.len; at += piece_len) {
		struct slice piece = slice_at(actual, at, piece_len);
		auto_free char *copy = xcalloc(piece.len, 1);
		memcpy(copy, piece.data, piece.len);
		comparer_feed(comparer, (struct slice){ copy, piece.len });
	}
	return comparer_finish(comparer, difference);
}

static bool comparer_agrees(const struct comparison *how, struct slice expected,
			    struct slice actual, size_t piece_len)
{
	CLEANUP(difference_free) struct difference want = { 0 };
	CLEANUP(difference_free) struct difference got = { 0 };
	return compare_whole(how, expected, actual, &want) ==
		       compare_in_pieces(how, expected, actual, piece_len, &got) &&
	       want.line == got.line && want.column == got.column && want.kind == got.kind &&
	       slice_equal(buf_slice(&want.expected), buf_slice(&got.expected)) &&
	       slice_equal(buf_slice(&want.actual), buf_slice(&got.actual));
}
