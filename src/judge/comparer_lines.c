/*
 * The mode `lines`: LF, CRLF and CR are alike, and blanks at the end of a line and blank lines at
 * the end of the output do not count.
 *
 * Equal bytes are passed over in bulk, across lines. Where the two sides part, they still match
 * if both have only blanks left on that line.
 */
#include "judge/comparer_state.h"

static bool is_blank(char byte)
{
	return byte == ' ' || byte == '\t';
}

static bool is_line_end(char byte)
{
	return byte == '\n' || byte == '\r';
}

static size_t skip_blanks(struct slice text, size_t at)
{
	while (at < text.len && is_blank(text.data[at]))
		at++;
	return at;
}

/* The end of text[from..to) without its trailing white space. */
static size_t trimmed_end(const char *text, size_t from, size_t to)
{
	while (to > from && (is_blank(text[to - 1]) || is_line_end(text[to - 1])))
		to--;
	return to;
}

static void set_mark(struct comparer *comparer, enum mark_name name, size_t at_in_piece)
{
	comparer->marks.named[name].offset = comparer->marks.end.offset + at_in_piece;
}

static void mark_trimmed_end(struct comparer *comparer, struct slice piece, size_t from, size_t to)
{
	size_t end = trimmed_end(piece.data, from, to);
	if (end > from)
		set_mark(comparer, MARK_TRIMMED_END, end);
}

/* Moves `expected_at`, which is just after a line's CR or LF, past the LF of a CRLF. */
static void finish_expected_line_end(struct comparer *comparer)
{
	const char *next = comparer->expected.data + comparer->expected_at;
	if (comparer->expected_at < comparer->expected.len && next[-1] == '\r' && next[0] == '\n')
		comparer->expected_at++;
}

/* Passes over the bytes from `from` on that equal the expected ones. Returns where it stopped. */
static size_t read_equal_bytes(struct comparer *comparer, struct slice piece, size_t from)
{
	size_t to = from + comparer_common_len(comparer, comparer->expected_at, piece.data + from,
					       piece.len - from);
	comparer->expected_at += to - from;
	size_t line_end = to;
	while (line_end > from && is_blank(piece.data[line_end - 1]))
		line_end--;
	if (line_end > from)
		set_mark(comparer, MARK_TRIMMED_LINE_END, line_end);
	mark_trimmed_end(comparer, piece, from, line_end);

	if (to > from && piece.data[to - 1] == '\r') {
		finish_expected_line_end(comparer);
		comparer->lines.after_cr = true;
	} else if (to < piece.len) {
		set_mark(comparer, MARK_MISMATCH, to);
		comparer->lines.parted = true;
	}
	return to;
}

/* A line that only goes on after the other's end differs from the end of the shorter one. */
static void note_difference(struct comparer *comparer, bool both_go_on)
{
	const struct mark *marks = comparer->marks.named;
	size_t line_end = marks[MARK_TRIMMED_LINE_END].offset;
	comparer->differs = true;
	comparer->lines.place = both_go_on ? MARK_MISMATCH : MARK_TRIMMED_LINE_END;
	comparer->lines.extra_line = comparer->expected_at == comparer->expected.len &&
				     marks[MARK_TRIMMED_END].offset < line_end;
	if (!both_go_on)
		comparer->expected_at -= marks[MARK_MISMATCH].offset - line_end;
}

/* Reads the rest of a line on which the two sides have parted. Returns where it stopped. */
static size_t read_rest_of_line(struct comparer *comparer, struct slice piece, size_t from)
{
	size_t at = skip_blanks(piece, from);
	if (at == piece.len)
		return at;
	struct slice expected = comparer->expected;
	size_t expected_at = comparer_skip_expected(comparer, comparer->expected_at, skip_blanks);
	bool expected_goes_on =
		expected_at < expected.len && !is_line_end(expected.data[expected_at]);
	bool output_goes_on = !is_line_end(piece.data[at]);
	if (expected_goes_on || output_goes_on) {
		note_difference(comparer, expected_goes_on && output_goes_on);
		return at;
	}
	comparer->expected_at = MIN(expected_at + 1, expected.len);
	finish_expected_line_end(comparer);
	comparer->lines.parted = false;
	comparer->lines.after_cr = piece.data[at] == '\r';
	set_mark(comparer, MARK_TRIMMED_LINE_END, at + 1);
	return at + 1;
}

static void lines_start(struct comparer *comparer)
{
	struct slice *expected = &comparer->expected;
	size_t from;
	do {
		from = expected->len - MIN(expected->len, SCAN_STEP_BYTES);
		expected->len = trimmed_end(expected->data, from, expected->len);
		comparer_note_reading(comparer, expected->len);
	} while (from > 0 && expected->len == from);
}

static void lines_read(struct comparer *comparer, struct slice piece)
{
	struct lines_state *lines = &comparer->lines;
	size_t at = 0;
	while (at < piece.len && !comparer->differs) {
		if (lines->after_cr) {
			lines->after_cr = false;
			at += piece.data[at] == '\n';
			set_mark(comparer, MARK_TRIMMED_LINE_END, at);
		} else if (lines->parted) {
			at = read_rest_of_line(comparer, piece, at);
		} else {
			at = read_equal_bytes(comparer, piece, at);
		}
	}
	if (!comparer->differs)
		return;
	/*
	 * The excerpt and the message depend on whether anything but white space is still to come.
	 */
	mark_trimmed_end(comparer, piece, at, piece.len);
	comparer->settled =
		comparer_fills_excerpt(comparer, comparer->marks.named[MARK_TRIMMED_END].offset);
}

/* The output has ended, and the next expected line that is not blank is the difference. */
static void describe_missing_line(struct comparer *comparer, struct difference *difference)
{
	struct slice expected = comparer->expected;
	for (size_t at = comparer_skip_expected(comparer, comparer->expected_at, skip_blanks);
	     is_line_end(expected.data[at]);
	     at = comparer_skip_expected(comparer, at + 1, skip_blanks))
		comparer->expected_at = at + 1;
	const struct mark *end = &comparer->marks.named[MARK_TRIMMED_END];
	comparer_describe(comparer, end, end->offset, difference);
	difference->line += end->offset > 0;
	difference->column = 1;
	buf_truncate(&difference->actual, 0);
}

static bool lines_finish(struct comparer *comparer, struct difference *difference)
{
	/* The last line may lack its line end, and one more changes nothing. */
	if (!comparer->differs) {
		lines_read(comparer, SLICE("\n"));
		marks_record(&comparer->marks, SLICE("\n"));
	}
	if (!comparer->differs && comparer->expected_at == comparer->expected.len)
		return true;

	const struct mark *place = &comparer->marks.named[comparer->lines.place];
	size_t output_len = comparer->marks.named[MARK_TRIMMED_END].offset;
	if (!comparer->differs || output_len < place->offset) {
		describe_missing_line(comparer, difference);
		return false;
	}
	comparer_describe(comparer, place, output_len, difference);
	if (comparer->lines.extra_line)
		buf_truncate(&difference->expected, 0);
	return false;
}

const struct matcher lines_matcher = {
	.start = lines_start,
	.read = lines_read,
	.finish = lines_finish,
};
