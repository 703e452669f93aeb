/*
 * The modes `tokens`, `float` and `kattis`: words between white space, which the last two may read
 * as numbers.
 */
#include <float.h>
#include <math.h>

#include "judge/comparer_state.h"

static bool is_space(char byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static size_t skip_space(struct slice text, size_t at)
{
	while (at < text.len && is_space(text.data[at]))
		at++;
	return at;
}

static size_t skip_token(struct slice text, size_t at)
{
	while (at < text.len && !is_space(text.data[at]))
		at++;
	return at;
}

/* Decimal and finite only: "0x10" and "1e999" are words, and match only themselves. */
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

/* Languages spell these in their own ways, and C gives NaN a sign. 0 for any other token. */
static double read_non_finite(struct slice token)
{
	bool negative = slice_consume(&token, "-");
	if (!negative)
		slice_consume(&token, "+");
	if (slice_is_nocase(token, "inf") || slice_is_nocase(token, "infinity"))
		return negative ? -INFINITY : INFINITY;
	return slice_is_nocase(token, "nan") ? NAN : 0;
}

static bool numbers_agree(struct slice expected, struct slice actual, double tolerance)
{
	double want = read_non_finite(expected);
	double got = read_non_finite(actual);
	if (!isfinite(want))
		return isnan(want) ? isnan(got) : want == got;
	if (!read_number(expected, &want) || !read_number(actual, &got))
		return false;
	/* The slack is for an error that equals the tolerance in decimal, but not in binary. */
	double slack = tolerance > 0 ? 2 * DBL_EPSILON * fmax(fabs(want), fabs(got)) : 0;
	return fabs(want - got) <= tolerance * fmax(1, fabs(want)) + slack;
}

static bool may_be_number(const struct comparer *comparer)
{
	const struct comparison *how = &comparer->how;
	if (how->mode == COMPARE_KATTIS)
		return (how->absolute_tolerance >= 0 || how->relative_tolerance >= 0) &&
		       !comparer->tokens.number.too_long;
	return how->mode == COMPARE_FLOAT && comparer->tokens.len <= NUMBER_MAX_LEN;
}

/* `len` already counts the part. */
static void keep_part(struct comparer *comparer, struct slice part)
{
	struct tokens_state *token = &comparer->tokens;
	if (comparer->how.mode == COMPARE_KATTIS)
		kattis_number_add(&token->number, part);
	else
		memcpy(token->text + token->len - part.len, part.data, part.len);
}

static bool is_near_enough(const struct comparer *comparer)
{
	const struct tokens_state *token = &comparer->tokens;
	if (comparer->how.mode == COMPARE_KATTIS)
		return kattis_numbers_agree(&comparer->how, token->expected, &token->number);
	return numbers_agree(token->expected, (struct slice){ token->text, token->len },
			     comparer->how.tolerance);
}

static void end_token(struct comparer *comparer)
{
	struct tokens_state *token = &comparer->tokens;
	if ((!token->text_differs && token->len == token->expected.len) ||
	    (may_be_number(comparer) && is_near_enough(comparer)))
		comparer->expected_at += token->expected.len;
	else
		comparer->differs = true;
	token->len = 0;
}

/* Reads the part of a token that is in this piece. Returns where it stopped. */
static size_t read_token(struct comparer *comparer, struct slice piece, size_t from)
{
	struct tokens_state *token = &comparer->tokens;
	size_t to = skip_token(piece, from);
	size_t len = to - from;
	if (!token->text_differs)
		token->text_differs =
			comparer_common_len(comparer, comparer->expected_at + token->len,
					    piece.data + from, len) < len;
	token->len += len;
	if (may_be_number(comparer))
		keep_part(comparer, slice_at(piece, from, len));
	else if (token->text_differs)
		comparer->differs = true;
	if (to < piece.len && !comparer->differs)
		end_token(comparer);
	return to;
}

/*
 * Between tokens: passes over white space, and over the whole tokens that equal the expected ones.
 * Returns the start of a token that needs a closer look, or the end of the piece.
 */
static size_t skip_equal_tokens(struct comparer *comparer, struct slice piece, size_t at)
{
	struct slice expected = comparer->expected;
	size_t expected_at = comparer->expected_at;
	for (;;) {
		at = skip_space(piece, at);
		expected_at = comparer_skip_expected(comparer, expected_at, skip_space);
		size_t same =
			comparer_common_len(comparer, expected_at, piece.data + at, piece.len - at);
		bool both_tokens_end = at + same < piece.len && is_space(piece.data[at + same]) &&
				       expected_at + same < expected.len &&
				       is_space(expected.data[expected_at + same]);
		while (!both_tokens_end && same && !is_space(piece.data[at + same - 1]))
			same--;
		if (!same)
			break;
		at += same;
		expected_at += same;
	}
	comparer->expected_at = expected_at;
	return at;
}

/* The same where white space must be equal too. If it is not, sets `differs`. */
static size_t skip_equal_text(struct comparer *comparer, struct slice piece, size_t at)
{
	size_t same = comparer_common_len(comparer, comparer->expected_at, piece.data + at,
					  piece.len - at);
	while (same && !is_space(piece.data[at + same - 1]))
		same--;
	at += same;
	comparer->expected_at += same;
	struct slice next = slice_at(comparer->expected, comparer->expected_at, 1);
	if (at < piece.len && (is_space(piece.data[at]) || (next.len && is_space(*next.data)))) {
		comparer->marks.named[MARK_MISMATCH].offset = comparer->marks.end.offset + at;
		comparer->differs = true;
	}
	return at;
}

static void start_token(struct comparer *comparer, size_t at_in_piece)
{
	size_t start = comparer->expected_at;
	size_t end = comparer_skip_expected(comparer, start, skip_token);
	comparer->tokens.expected = (struct slice){ comparer->expected.data + start, end - start };
	comparer->tokens.text_differs = false;
	kattis_number_clear(&comparer->tokens.number);
	comparer->marks.named[MARK_MISMATCH].offset = comparer->marks.end.offset + at_in_piece;
}

static void tokens_read(struct comparer *comparer, struct slice piece)
{
	size_t at = 0;
	while (at < piece.len && !comparer->differs) {
		if (!comparer->tokens.len) {
			at = comparer->how.space_change_sensitive
				     ? skip_equal_text(comparer, piece, at)
				     : skip_equal_tokens(comparer, piece, at);
			if (at == piece.len || comparer->differs)
				break;
			start_token(comparer, at);
		}
		at = read_token(comparer, piece, at);
	}
	comparer->settled =
		comparer->differs &&
		comparer_fills_excerpt(comparer, comparer->marks.end.offset + piece.len);
}

static bool tokens_finish(struct comparer *comparer, struct difference *difference)
{
	if (!comparer->differs && comparer->tokens.len)
		end_token(comparer);
	if (!comparer->how.space_change_sensitive)
		comparer->expected_at =
			comparer_skip_expected(comparer, comparer->expected_at, skip_space);
	if (!comparer->differs && comparer->expected_at == comparer->expected.len)
		return true;
	const struct marks *marks = &comparer->marks;
	const struct mark *place = comparer->differs ? &marks->named[MARK_MISMATCH] : &marks->end;
	comparer_describe(comparer, place, marks->end.offset, difference);
	return false;
}

const struct matcher tokens_matcher = { .read = tokens_read, .finish = tokens_finish };
