/*
 * The mode `lines` with `only_lf_ends_lines`: blanks before an LF, and blank lines at the end of
 * the output, do not count.
 */
#include "judge/comparer_state.h"

static bool is_blank(char byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\v' || byte == '\f' || !byte;
}

static size_t skip_blanks(struct slice text, size_t at)
{
	while (at < text.len && is_blank(text.data[at]))
		at++;
	return at;
}

static void lf_lines_start(struct comparer *comparer)
{
	struct slice *expected = &comparer->expected;
	while (expected->len && (is_blank(expected->data[expected->len - 1]) ||
				 expected->data[expected->len - 1] == '\n'))
		comparer_note_reading(comparer, --expected->len);
}

/* The output's line has ended. False if the expected one goes on. */
static bool end_line(struct comparer *comparer)
{
	size_t at = comparer_skip_expected(comparer, comparer->expected_at, skip_blanks);
	if (at < comparer->expected.len && comparer->expected.data[at] != '\n')
		return false;
	comparer->expected_at = MIN(at + 1, comparer->expected.len);
	comparer->lines.parted = false;
	return true;
}

static void lf_lines_read(struct comparer *comparer, struct slice piece)
{
	size_t at = 0;
	while (at < piece.len && !comparer->differs) {
		if (!comparer->lines.parted) {
			size_t same = comparer_common_len(comparer, comparer->expected_at,
							  piece.data + at, piece.len - at);
			comparer->expected_at += same;
			at += same;
			comparer->lines.parted = at < piece.len;
		}
		at = skip_blanks(piece, at);
		if (at < piece.len && piece.data[at] == '\n' && end_line(comparer))
			at++;
		else
			comparer->differs = at < piece.len;
		comparer->marks.named[MARK_MISMATCH].offset = comparer->marks.end.offset + at;
	}
	comparer->settled =
		comparer->differs &&
		comparer_fills_excerpt(comparer, comparer->marks.end.offset + piece.len);
}

const struct matcher lf_lines_matcher = {
	.start = lf_lines_start,
	.read = lf_lines_read,
	.finish = comparer_finish_at_mismatch,
};
