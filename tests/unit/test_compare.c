/* The comparisons, against versions that are simple enough to be right at a glance. */
#include <malloc.h>

#include "base/strv.h"
#include "compare_reference.h"
#include "unit.h"

#define auto_difference CLEANUP(difference_free)
#define ROUNDS 40000
#define TOLERANCE 0.25

static bool compare_output(enum compare_mode mode, double tolerance, struct slice expected,
			   struct slice actual, struct difference *difference)
{
	struct comparison how = { mode, tolerance };
	return compare_in_pieces(&how, expected, actual, actual.len, difference);
}

static void trim_end(struct buf *text, const char *bytes)
{
	while (text->len && strchr(bytes, text->data[text->len - 1]))
		buf_truncate(text, text->len - 1);
}

static char *plain_lines(const char *text)
{
	struct buf out = { 0 };
	for (; *text; text++) {
		if (text[0] == '\r' && text[1] == '\n')
			continue;
		bool line_end = *text == '\r' || *text == '\n';
		if (line_end)
			trim_end(&out, " \t");
		buf_add(&out, line_end ? "\n" : text, 1);
	}
	trim_end(&out, " \t\n");
	return buf_take(&out);
}

static bool same_lines(const char *expected, const char *actual)
{
	auto_free char *want = plain_lines(expected);
	auto_free char *got = plain_lines(actual);
	return strcmp(want, got) == 0;
}

static bool close_numbers(const char *expected, const char *actual)
{
	char *want_end;
	char *got_end;
	double want = strtod(expected, &want_end);
	double error = __builtin_fabs(strtod(actual, &got_end) - want);
	return !*want_end && !*got_end &&
	       (error <= TOLERANCE + 1e-12 || error <= TOLERANCE * __builtin_fabs(want) + 1e-12);
}

static void split(struct strv *tokens, const char *text)
{
	while (*(text += strspn(text, " \t\r\n"))) {
		size_t len = strcspn(text, " \t\r\n");
		strv_add_slice(tokens, (struct slice){ text, len });
		text += len;
	}
}

static bool same_tokens(const char *expected, const char *actual, bool numbers)
{
	auto_strv struct strv want = { 0 };
	auto_strv struct strv got = { 0 };
	split(&want, expected);
	split(&got, actual);
	bool same = want.count == got.count;
	for (size_t i = 0; same && i < want.count; i++)
		same = strcmp(want.items[i], got.items[i]) == 0 ||
		       (numbers && close_numbers(want.items[i], got.items[i]));
	return same;
}

static bool reference(enum compare_mode mode, const char *expected, const char *actual)
{
	if (mode == COMPARE_EXACT)
		return strcmp(expected, actual) == 0;
	if (mode == COMPARE_LINES)
		return same_lines(expected, actual);
	return same_tokens(expected, actual, mode == COMPARE_FLOAT);
}

/* Two texts that are mostly made of the same pieces. */
static void make_pair(unsigned *seed, struct buf *expected, struct buf *actual)
{
	static const char *const pieces[] = { "",  " ", "\t", "\n", "\r\n", "\r", "a",
					      "ż", "1", "4",  "5",  ".2",   "-" };
	for (size_t count = pick(seed, 9); count; count--) {
		const char *piece = pieces[pick(seed, ARRAY_SIZE(pieces))];
		buf_add_text(expected, piece);
		buf_add_text(actual,
			     pick(seed, 4) ? piece : pieces[pick(seed, ARRAY_SIZE(pieces))]);
	}
}

TEST(each_mode_agrees_with_its_reference)
{
	unsigned seed = 5;
	for (enum compare_mode mode = COMPARE_LINES; mode <= COMPARE_FLOAT; mode++) {
		int matches = 0;
		for (int round = 0; round < ROUNDS; round++) {
			auto_buf struct buf want = { 0 };
			auto_buf struct buf got = { 0 };
			auto_difference struct difference difference = { 0 };
			make_pair(&seed, &want, &got);
			bool same = compare_output(mode, TOLERANCE, buf_slice(&want),
						   buf_slice(&got), &difference);
			if (same != reference(mode, buf_text(&want), buf_text(&got)))
				fail_msg("mode %d: [%s] and [%s]", mode, buf_text(&want),
					 buf_text(&got));
			assert_int_equal(difference.line > 0, !same);
			matches += same;
		}
		assert_in_range(matches, ROUNDS / 10, ROUNDS * 9 / 10);
	}
}

TEST(a_difference_says_where_and_what)
{
	static const struct {
		enum compare_mode mode;
		const char *expected, *actual;
		size_t line, column;
		const char *want, *got, *message;
	} cases[] = {
		{ COMPARE_LINES, "a\nż 2\n", "a \r\nż 3\r\n", 2, 3, "ż 2", "ż 3", "differs" },
		{ COMPARE_LINES, "a\nb\n", "a\n", 2, 1, "b", "", "too early" },
		{ COMPARE_LINES, "a\n", "a\nb\n", 2, 1, "", "b", "goes on" },
		{ COMPARE_LINES, "a\n", "", 1, 1, "a", "", "too early" },
		{ COMPARE_EXACT, "a\n", "a", 1, 2, "a\n", "a", "too early" },
		{ COMPARE_EXACT, "ż", "ź", 1, 1, "ż", "ź", "differs" },
		{ COMPARE_TOKENS, "1 2 3", "1\n2  4", 2, 4, "1 2 3", "2  4", "differs" },
		{ COMPARE_FLOAT, "1", "nan", 1, 1, "1", "nan", "differs" },
		{ COMPARE_FLOAT, "inf", "-inf", 1, 1, "inf", "-inf", "differs" },
		{ COMPARE_FLOAT, "inf", "1e999", 1, 1, "inf", "1e999", "differs" },
		{ COMPARE_FLOAT, "nan", "inf", 1, 1, "nan", "inf", "differs" },
		{ COMPARE_FLOAT, "nan", "0", 1, 1, "nan", "0", "differs" },
		{ COMPARE_FLOAT, "16", "0x10", 1, 1, "16", "0x10", "differs" },
		{ COMPARE_FLOAT, "1e999", "2e999", 1, 1, "1e999", "2e999", "differs" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_difference struct difference found = { 0 };
		assert_false(compare_output(cases[i].mode, 1e-6, slice_of(cases[i].expected),
					    slice_of(cases[i].actual), &found));
		assert_int_equal(found.line, cases[i].line);
		assert_int_equal(found.column, cases[i].column);
		assert_string_equal(buf_text(&found.expected), cases[i].want);
		assert_string_equal(buf_text(&found.actual), cases[i].got);
		assert_mentions(difference_message(found.kind), cases[i].message);
	}
}

TEST(an_error_of_just_the_tolerance_passes)
{
	auto_difference struct difference found = { 0 };
	assert_true(compare_output(COMPARE_FLOAT, 0.01, SLICE("0.07"), SLICE("0.06"), &found));
	assert_true(compare_output(COMPARE_FLOAT, 0, SLICE("inf -inf nan nan"),
				   SLICE("+Infinity -INF NaN -nan"), &found));
	assert_true(compare_output(COMPARE_FLOAT, 1e-6, SLICE("1e9"), SLICE("1000001000"), &found));
	assert_false(
		compare_output(COMPARE_FLOAT, 1e-6, SLICE("1e9"), SLICE("1000001001"), &found));
}

TEST(ignore_case_folds_ascii_letters_and_nothing_else)
{
	for (enum compare_mode mode = COMPARE_LINES; mode <= COMPARE_FLOAT; mode++) {
		struct comparison how = { .mode = mode, .ignore_case = true };
		for (int byte = '!'; byte <= 0xFF; byte++) {
			/* Long enough to be compared both a word and a byte at a time. */
			char expected[11];
			char actual[11];
			memset(expected, byte, sizeof(expected));
			memset(actual, byte ^ 0x20, sizeof(actual));
			auto_difference struct difference found = { 0 };
			bool same = compare_in_pieces(&how, (struct slice){ expected, 11 },
						      (struct slice){ actual, 11 }, 11, &found);
			assert_int_equal(same, isalpha(byte) != 0);
		}
		auto_difference struct difference found = { 0 };
		assert_false(compare_in_pieces(&how, SLICE("Yes 1"), SLICE("YES 2"), 2, &found));
		assert_int_equal(found.column, 5);
		assert_string_equal(buf_text(&found.expected), "Yes 1");
		assert_string_equal(buf_text(&found.actual), "YES 2");
	}
}

/* Mostly one short piece; now and then a run that outgrows an excerpt, or a number's limit. */
static void add_run(unsigned *seed, struct buf *text)
{
	static const struct slice pieces[] = {
		SLICE(" "),    SLICE(" "),	SLICE("\t"),   SLICE("\n"), SLICE("\n"),
		SLICE("\r\n"), SLICE("\r"),	SLICE("\f"),   SLICE("a"),  SLICE("A"),
		SLICE("ż"),    SLICE("😀"),	SLICE("\0"),   SLICE("0"),  SLICE("1"),
		SLICE(".1"),   SLICE("e"),	SLICE("\x80"), SLICE(""),   SLICE("-"),
		SLICE("\xE2"), SLICE(UTF8_BOM),
	};
	static const size_t longest[] = { 1, 1, 1, 1, 1, 1, 1, 1, 1, 3, 3, 40, 100, 450 };
	struct slice piece = pieces[pick(seed, ARRAY_SIZE(pieces))];
	for (size_t n = 1 + pick(seed, longest[pick(seed, ARRAY_SIZE(longest))]); n; n--)
		buf_add_slice(text, piece);
}

static void make_long_pair(unsigned *seed, struct buf *expected, struct buf *actual)
{
	for (size_t count = pick(seed, 12); count; count--) {
		auto_buf struct buf run = { 0 };
		add_run(seed, &run);
		size_t sides = pick(seed, 10);
		if (sides != 0)
			buf_add_slice(expected, buf_slice(&run));
		if (sides != 1)
			buf_add_slice(actual, buf_slice(&run));
	}
}

TEST(the_answer_is_that_of_the_whole_output_however_it_is_cut)
{
	unsigned seed = 15;
	for (int round = 0; round < ROUNDS * 2; round++) {
		auto_buf struct buf want = { 0 };
		auto_buf struct buf got = { 0 };
		(pick(&seed, 3) ? make_long_pair : make_pair)(&seed, &want, &got);
		struct comparison how = { (enum compare_mode)pick(&seed, 4), TOLERANCE,
					  pick(&seed, 2) };
		size_t piece_lens[] = { 1, 2 + pick(&seed, 7), 1 + pick(&seed, 200), got.len };
		for (size_t i = 0; i < ARRAY_SIZE(piece_lens); i++)
			if (!comparer_agrees(&how, buf_slice(&want), buf_slice(&got),
					     piece_lens[i]))
				fail_msg("round %d, mode %d, pieces of %zu: [%s] and [%s]", round,
					 how.mode, piece_lens[i], buf_text(&want), buf_text(&got));
	}
}

#ifdef __SANITIZE_ADDRESS__
/* mallinfo2() does not see what AddressSanitizer allocates. */
size_t heap_bytes(void) __asm__("__sanitizer_get_current_allocated_bytes");
#else
static size_t heap_bytes(void)
{
	struct mallinfo2 heap = mallinfo2();
	return heap.uordblks + heap.hblkhd;
}
#endif

TEST(a_long_line_token_or_run_of_blanks_is_not_kept)
{
	static const struct {
		enum compare_mode mode;
		char filler;
		size_t line, column;
	} cases[] = {
		{ COMPARE_LINES, ' ', 1, 2 },
		{ COMPARE_LINES, '\n', 1 + 8 * MIB, 1 },
		{ COMPARE_TOKENS, ' ', 1, 2 + 8 * MIB },
		{ COMPARE_FLOAT, '0', 1, 1 },
		{ COMPARE_EXACT, 'x', 1, 2 },
	};
	size_t heap_at_first = heap_bytes();
	auto_free char *control = xcalloc(1, MIB);
	assert_true(control && heap_bytes() >= heap_at_first + MIB);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char filler[4 * KIB];
		memset(filler, cases[i].filler, sizeof(filler));
		struct comparison how = { .mode = cases[i].mode };
		auto_comparer struct comparer *comparer = comparer_new(&how, SLICE("1"));
		size_t heap_before = heap_bytes();
		comparer_feed(comparer, SLICE("1"));
		for (size_t fed = 0; fed < 8 * MIB; fed += sizeof(filler))
			comparer_feed(comparer, (struct slice){ filler, sizeof(filler) });
		comparer_feed(comparer, SLICE("2"));
		assert_int_equal(heap_bytes(), heap_before);

		auto_difference struct difference found = { 0 };
		assert_false(comparer_finish(comparer, &found));
		assert_int_equal(found.line, cases[i].line);
		assert_int_equal(found.column, cases[i].column);
	}
}

static struct comparison kattis_with(const char *flags)
{
	auto_strv struct strv list = { 0 };
	strv_split(&list, slice_of(flags), ' ');
	struct comparison how = { COMPARE_KATTIS };
	assert_int_equal(comparison_apply_flags(&how, &list, NULL), 0);
	return how;
}

TEST(kattis_follows_its_flags)
{
	static const struct {
		const char *flags, *expected, *actual;
		bool passes;
	} cases[] = {
		{ "", "Yes 1\n", "\n yES\t\v1", true },
		{ "", "1.0", "1", false },
		{ "", "1 2", "1 2 3", false },
		{ "case_sensitive", "Yes", "yes", false },
		{ "space_change_sensitive", "A b\n", "a B\n", true },
		{ "space_change_sensitive", "a b\n", "a b", false },
		{ "space_change_sensitive", "a b\n", "a\tb\n", false },
		{ "space_change_sensitive", "a\n", " a\n", false },
		{ "space_change_sensitive float_tolerance 0", "1 2\n", "1.00 2e0\n", true },
		{ "float_absolute_tolerance 0.5", "100", "100.5", true },
		{ "float_absolute_tolerance 0.5", "100", "101", false },
		{ "float_relative_tolerance 0.5", "100", "150", true },
		{ "float_relative_tolerance 0.5", "0", "0.1", false },
		{ "float_relative_tolerance 0.5", "1", "2", false },
		{ "float_tolerance 0.5", "0 100", "0.5 50", true },
		{ "float_tolerance 0.5", "1", "nan", false },
		{ "float_tolerance 0.5", "1", "1x", false },
		{ "float_tolerance 0.5", "inf", "INF", true },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct comparison how = kattis_with(cases[i].flags);
		auto_difference struct difference found = { 0 };
		if (compare_in_pieces(&how, slice_of(cases[i].expected), slice_of(cases[i].actual),
				      2, &found) != cases[i].passes)
			fail_msg("case %zu", i);
	}
}

TEST(kattis_reads_a_fraction_of_any_length)
{
	struct comparison how = kattis_with("float_tolerance 1e-9");
	auto_free char *third = xasprintf("3.333333333333%05000de-1", 7);
	auto_difference struct difference found = { 0 };
	assert_true(compare_in_pieces(&how, SLICE("0.3333333333"), slice_of(third), 7, &found));
	assert_true(compare_in_pieces(&how, slice_of(third), SLICE("0.3333333333"), 7, &found));
	assert_false(compare_in_pieces(&how, SLICE("3.3333333333"), slice_of(third), 7, &found));
}

TEST(kattis_agrees_with_its_reference_however_the_output_is_cut)
{
	static const char *const parts[] = {
		" ", " ", "\n", "\r\n", "1", "1.2", "0", "e", "E", "-"
	};
	unsigned seed = 1;
	for (int round = 0; round < ROUNDS; round++) {
		struct comparison how = { COMPARE_KATTIS,
					  0,
					  pick(&seed, 2),
					  pick(&seed, 2),
					  pick(&seed, 2) ? TOLERANCE : -1,
					  pick(&seed, 2) ? TOLERANCE : -1 };
		auto_buf struct buf expected = { 0 };
		auto_buf struct buf actual = { 0 };
		for (size_t left = pick(&seed, 12); left; left--) {
			const char *part = parts[pick(&seed, ARRAY_SIZE(parts))];
			buf_add_text(&expected, pick(&seed, 16) ? part : "");
			buf_add_text(&actual,
				     pick(&seed, 8) ? part : parts[pick(&seed, ARRAY_SIZE(parts))]);
		}
		if (!comparer_agrees(&how, buf_slice(&expected), buf_slice(&actual),
				     1 + pick(&seed, 9)))
			fail_msg("\"%s\" against \"%s\"", buf_text(&actual), buf_text(&expected));
	}
}

static void count_call(void *calls)
{
	++*(size_t *)calls;
}

/* However far the comparer looks ahead in one go, a mapped file's pages can be dropped meanwhile.
 */
static void progress_is_told_through_any_long_run_of_expected_output(UNUSED void **state)
{
	static const struct {
		enum compare_mode mode;
		char filler;
		const char *end, *output;
		bool matches;
	} cases[] = {
		{ COMPARE_LINES, '\n', "", "a", true },
		{ COMPARE_LINES, ' ', "\nb", "a\nb", true },
		{ COMPARE_LINES, '\n', "b", "a", false },
		{ COMPARE_TOKENS, ' ', "b", "a b", true },
		{ COMPARE_TOKENS, ' ', "", "a", true },
		{ COMPARE_TOKENS, 'a', "", "a", false },
		{ COMPARE_EXACT, 'a', "", NULL, true },
	};
	const size_t run_bytes = 13 * MIB;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_buf struct buf expected = { 0 };
		buf_add_text(&expected, "a");
		memset(buf_reserve(&expected, run_bytes), cases[i].filler, run_bytes);
		buf_commit(&expected, run_bytes);
		buf_add_text(&expected, cases[i].end);
		auto_comparer struct comparer *comparer =
			comparer_new(&(struct comparison){ cases[i].mode }, buf_slice(&expected));
		size_t calls = 0;
		comparer_on_progress(comparer, count_call, &calls);
		struct slice output =
			cases[i].output ? slice_of(cases[i].output) : buf_slice(&expected);
		for (size_t at = 0; at < output.len; at += 64 * KIB)
			comparer_feed(comparer, slice_at(output, at, 64 * KIB));
		struct difference difference = { 0 };
		assert_int_equal(comparer_finish(comparer, &difference), cases[i].matches);
		assert_in_range(calls, 3, 8);
		buf_free(&difference.expected);
		buf_free(&difference.actual);
	}
}

static void add_lf_lines(struct buf *out, struct slice text)
{
	for (struct slice line; slice_split(&text, '\n', &line); buf_add_byte(out, '\n')) {
		while (line.len && memchr(" \t\r\v\f", line.data[line.len - 1], 6))
			line.len--;
		buf_add_slice(out, line);
	}
	while (slice_ends_with(buf_slice(out), "\n"))
		buf_truncate(out, out->len - 1);
}

TEST(where_only_lf_ends_lines_other_control_bytes_are_trailing_blanks)
{
	static const struct slice parts[] = { { "a", 1 },	    { "\n", 1 }, { "\n", 1 },
					      { " ", 1 },	    { "\r", 1 }, { "\v", 1 },
					      { "\f", 1 },	    { "\t", 1 }, { "", 1 },
					      { "\xEF\xBB\xBF", 3 } };
	const struct comparison how = { .only_lf_ends_lines = true };
	unsigned seed = 1;
	size_t matches = 0;
	for (int round = 0; round < ROUNDS; round++) {
		struct buf texts[2] = { 0 }, plain[2] = { 0 };
		for (size_t side = 0; side < 2; side++) {
			for (size_t count = pick(&seed, 7); count; count--)
				buf_add_slice(&texts[side], parts[pick(&seed, ARRAY_SIZE(parts))]);
			add_lf_lines(&plain[side], buf_slice(&texts[side]));
		}
		auto_difference struct difference difference = { 0 };
		bool same = compare_in_pieces(&how, buf_slice(&texts[0]), buf_slice(&texts[1]),
					      1 + pick(&seed, 8), &difference);
		assert_int_equal(same, slice_equal(buf_slice(&plain[0]), buf_slice(&plain[1])));
		assert_true(same || difference.line);
		matches += same && plain[0].len;
		for (size_t side = 0; side < 2; side++) {
			buf_free(&texts[side]);
			buf_free(&plain[side]);
		}
	}
	assert_true(matches > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_mode_agrees_with_its_reference),
		cmocka_unit_test(a_difference_says_where_and_what),
		cmocka_unit_test(an_error_of_just_the_tolerance_passes),
		cmocka_unit_test(ignore_case_folds_ascii_letters_and_nothing_else),
		cmocka_unit_test(the_answer_is_that_of_the_whole_output_however_it_is_cut),
		cmocka_unit_test(a_long_line_token_or_run_of_blanks_is_not_kept),
		cmocka_unit_test(progress_is_told_through_any_long_run_of_expected_output),
		cmocka_unit_test(where_only_lf_ends_lines_other_control_bytes_are_trailing_blanks),
		cmocka_unit_test(kattis_follows_its_flags),
		cmocka_unit_test(kattis_reads_a_fraction_of_any_length),
		cmocka_unit_test(kattis_agrees_with_its_reference_however_the_output_is_cut),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
