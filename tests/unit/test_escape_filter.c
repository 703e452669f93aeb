/* What `cee run -i` lets a program do to the user's terminal. */
#include <string.h>

#include "base/utf8.h"
#include "client/escape_filter.h"
#include "unit.h"

static void filter_in_pieces(struct buf *out, struct slice bytes, size_t piece_len)
{
	struct escape_filter filter = { 0 };
	for (size_t at = 0; at < bytes.len; at += piece_len)
		escape_filter_add(&filter, out, slice_at(bytes, at, piece_len));
}

static void assert_becomes(const char *printed, const char *expected)
{
	for (size_t piece_len = 1; piece_len <= strlen(printed); piece_len++) {
		auto_buf struct buf out = { 0 };
		filter_in_pieces(&out, slice_of(printed), piece_len);
		assert_string_equal(buf_text(&out), expected);
	}
}

TEST(text_colours_and_movement_pass)
{
	static const char *const harmless[] = {
		"żółw € 🐢\r\n\t\b\a",
		"\033[1;31mred\033[m\033[38:2::1:2:3m",
		"\033[2J\033[10;20H\033[K",
		"\033[?1049h\033[?25l\033(0q\033(B\0337\033M",
	};
	for (size_t i = 0; i < ARRAY_SIZE(harmless); i++)
		assert_becomes(harmless[i], harmless[i]);
}

TEST(titles_the_clipboard_links_and_questions_do_not)
{
	static const char *const hostile[] = {
		"\033]0;title\a",
		"\033]52;c;aGk=\033\\",
		"\033]8;;http://a.test/\033\\",
		"\033P$q\"p\033\\",
		"\033_Ga=T\033\\",
		"\033ktitle\033\\",
		"\033[6n",
		"\033[c",
		"\033[>0c",
		"\033[21t",
		"\033[3J",
		"\033[?1000h",
		"\033[?2004h",
		"\033[>4;2m",
		"\033[?u",
		"\033c",
		"\033Z",
		"\033%G",
		"\005",
		"\016",
		"\xC2\x9B",
		"\033[1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1m",
	};
	for (size_t i = 0; i < ARRAY_SIZE(hostile); i++) {
		auto_buf struct buf printed = { 0 };
		buf_printf(&printed, "a%sb", hostile[i]);
		assert_becomes(buf_text(&printed), "ab");
	}
	assert_becomes("\x9B"
		       "6n\xE2\x82"
		       "a",
		       "\uFFFD6n\uFFFDa");
}

/* So no two dropped pieces can be joined into something that would have been dropped. */
TEST(what_has_passed_passes_again_unchanged)
{
	static const char bytes[] = "\033\033[[]?1;n\\m\a\n\xC2\x9B(a";
	unsigned seed = 1;
	for (int round = 0; round < 50000; round++) {
		struct buf printed = { 0 }, once = { 0 }, twice = { 0 };
		for (size_t count = pick(&seed, 12); count; count--)
			buf_add_byte(&printed, bytes[pick(&seed, sizeof(bytes) - 1)]);
		filter_in_pieces(&once, buf_slice(&printed), 1 + pick(&seed, 4));
		filter_in_pieces(&twice, buf_slice(&once), 64);
		assert_string_equal(buf_text(&twice), buf_text(&once));
		assert_true(utf8_valid(buf_slice(&once)));
		buf_free(&printed);
		buf_free(&once);
		buf_free(&twice);
	}
}

TEST(only_what_was_changed_is_undone)
{
	struct escape_filter filter = { 0 };
	auto_buf struct buf out = { 0 };
	escape_filter_add(&filter, &out, SLICE("plain\033]0;title\a"));
	assert_int_equal(escape_filter_undoing(&filter).len, 0);
	escape_filter_add(&filter, &out, SLICE("\033[?1049h"));
	assert_true(slice_starts_with(escape_filter_undoing(&filter), "\033[?1049l"));
	escape_filter_add(&filter, &out, SLICE("\033[?1049l"));
	assert_true(slice_starts_with(escape_filter_undoing(&filter), "\033[0m"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_colours_and_movement_pass),
		cmocka_unit_test(titles_the_clipboard_links_and_questions_do_not),
		cmocka_unit_test(what_has_passed_passes_again_unchanged),
		cmocka_unit_test(only_what_was_changed_is_undone),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
